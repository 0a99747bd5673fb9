import type { Row } from "../../wire/row.ts";
import { collectSeen, seesEverything } from "../sight.ts";
import type { Simulation } from "../simulation.ts";
import type { SeatHolder } from "../stage.ts";
import { byId } from "../table.ts";
import type { Replica } from "./replica.ts";
import { replicaOf, type Replicas } from "./replicas.ts";
import type { Viewer } from "./viewer.ts";

/** An entity that left a list from `index`, where the list's last entity then took its place. */
export interface Departure {
  readonly replica: Replica;
  readonly index: number;
  readonly destroyed: boolean;
}

const seen: Row[] = [];
const entering: Replica[] = [];

/**
 * Viewers who see the same entities, and so are sent the same bits: all the spectators, all the
 * players of a game without `sight`, or else one player. Its lists mirror the clients' own.
 */
export class Audience {
  readonly viewers = new Set<Viewer>();
  /** The known entities with a position, in `index` order, and then those without. */
  readonly lists: readonly [Replica[], Replica[]] = [[], []];
  /** What this broadcast took from each list, in order. */
  readonly departed: readonly [Departure[], Departure[]] = [[], []];
  /** How many at the start of each list were known before this broadcast; the rest are new. */
  readonly stayed: [number, number] = [0, 0];
  readonly #simulation: Simulation;
  readonly #replicas: Replicas;
  readonly #player: number | null;
  readonly #everything: boolean;
  #updatedAt = -1;
  #mark = 0;
  /** Entities that were destroyed in view, with the tick until which events may still name them. */
  readonly #mourned = new Map<number, number>();

  /** For one player's sight, or with `null` for what spectators see. */
  constructor(simulation: Simulation, replicas: Replicas, player: number | null) {
    this.#simulation = simulation;
    this.#replicas = replicas;
    this.#player = player;
    this.#everything = seesEverything(simulation, player === null);
  }

  get size(): number {
    return this.lists[0].length + this.lists[1].length;
  }

  /** Whether this broadcast adds or removes anything. */
  get membersChanged(): boolean {
    const { departed, stayed } = this;
    return departed[0].length + departed[1].length > 0 || stayed[0] + stayed[1] < this.size;
  }

  /** The player whose eyes these are; `null` for spectators, or if the seat has just been emptied. */
  get holder(): SeatHolder | null {
    return this.#player === null ? null : this.#simulation.stage.seat(this.#player)?.player ?? null;
  }

  /** Works out what comes into view and what goes. Events may lag the world by `lagTicks`. */
  update(lagTicks: number): void {
    const { serial, membersChangedAt } = this.#replicas;
    const { tick } = this.#simulation.stage;
    if (this.#mourned.size > 0) {
      for (const [id, until] of this.#mourned) if (tick > until) this.#mourned.delete(id);
    }
    const unchanged = this.#everything && membersChangedAt <= this.#updatedAt;
    this.#updatedAt = serial;
    for (let list = 0; list < 2; list++) {
      if (this.departed[list].length > 0) this.departed[list].length = 0;
      this.stayed[list] = this.lists[list].length;
    }
    if (unchanged) return;

    const visible = this.#mark = this.#replicas.nextMark += 2;
    const known = visible - 1;
    let missing = this.size;
    for (const members of this.lists) for (const replica of members) replica.mark = known;
    // A `sight` that threw in another room may have left its rows behind.
    if (seen.length > 0) seen.length = 0;
    collectSeen(this.#simulation, this.holder, seen);
    // Popping keeps an array's memory for the next audience, where setting its length would not.
    while (seen.length > 0) {
      const replica = replicaOf(seen.pop()!);
      if (replica.mark === known) missing--;
      else if (replica.mark !== visible) entering.push(replica);
      replica.mark = visible;
    }
    for (let list = 0; list < 2; list++) {
      const members = this.lists[list];
      for (let index = members.length - 1; missing > 0 && index >= 0; index--) {
        if (members[index].mark === visible) continue;
        this.#drop(list, index, members[index].aliveAt !== serial, tick + lagTicks);
        missing--;
      }
      this.stayed[list] = members.length;
    }
    // The spatial index's order depends on hidden entities too, so it must not reach the wire.
    if (entering.length > 1) entering.sort(byId).reverse();
    while (entering.length > 0) {
      const replica = entering.pop()!;
      this.lists[replica.kind.placed ? 0 : 1].push(replica);
    }
  }

  /** Whether an event may name this entity. Valid from {@link update} until another audience's. */
  sees(id: number): boolean {
    return this.#everything || this.#replicas.get(id)?.mark === this.#mark || this.#mourned.has(id);
  }

  #drop(list: number, index: number, destroyed: boolean, mournUntil: number): void {
    const members = this.lists[list];
    const replica = members[index];
    members[index] = members[members.length - 1];
    members.pop();
    this.departed[list].push({ replica, index, destroyed });
    if (destroyed && !this.#everything) this.#mourned.set(replica.id, mournUntil);
  }
}
