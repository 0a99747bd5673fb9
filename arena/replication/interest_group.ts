import { collectSeen, seesEverything } from "./sight.ts";
import type { Simulation } from "../sim/simulation.ts";
import { SlotList } from "../sim/slot_list.ts";
import type { SeatHolder } from "../sim/occupants.ts";
import type { Replica, Replicas } from "./replicas.ts";
import type { Viewer } from "./viewer.ts";
import type { RemovedRows } from "./removed_rows.ts";
import { ViewerTracks } from "./viewer_tracks.ts";

/** An entity that left a list from `index`, where the list's last entity then took its place. */
export interface Departure {
  readonly id: number;
  readonly index: number;
  readonly destroyed: boolean;
}

// Groups are served one at a time, so they can share these scratch arrays.
const seen = new SlotList();
const entering: number[] = [];
const departed: readonly [Departure[], Departure[]] = [[], []];
const stayed: [number, number] = [0, 0];

/**
 * Viewers who see the same entities, and so are sent the same bits: all the spectators, all the
 * players of a game without `sight`, or else one player. Its lists mirror the clients' own.
 */
export class InterestGroup {
  /** A change makes a new list, so a viewer may leave while it is walked. */
  viewers: readonly Viewer[] = [];
  readonly replicas: Replicas;
  /** The replica indexes of the known entities with a position, and then of those without. */
  readonly lists: readonly [number[], number[]] = [[], []];
  /** What {@link update} took from each list, in order. Valid until another group's. */
  readonly departed = departed;
  /** How many of each list were there before that update. The entities after them are new. */
  readonly stayed = stayed;
  /** For one player's sight: tracks for the entities of the first list. */
  readonly tracks: ViewerTracks | undefined;
  readonly #simulation: Simulation;
  readonly #removed: RemovedRows;
  readonly #viewer: Viewer | null;
  readonly #everything: boolean;
  #updatedAt = -1;
  #mark = 0;
  /** Entities that were destroyed in view, with the tick until which events may still name them. */
  #tombstones: Map<number, number> | undefined;

  /** For one player's sight, or with `null` for what spectators see. */
  constructor(
    simulation: Simulation,
    replicas: Replicas,
    removed: RemovedRows,
    viewer: Viewer | null,
  ) {
    this.#simulation = simulation;
    this.replicas = replicas;
    this.#removed = removed;
    this.#viewer = viewer;
    this.tracks = viewer ? new ViewerTracks() : undefined;
    this.#everything = seesEverything(simulation, viewer === null);
  }

  get size(): number {
    return this.lists[0].length + this.lists[1].length;
  }

  /** Whether this broadcast adds or removes anything. */
  get membersChanged(): boolean {
    return departed[0].length + departed[1].length > 0 || stayed[0] + stayed[1] < this.size;
  }

  /** The player whose eyes these are; `null` for spectators, or if they have just been kicked. */
  get holder(): SeatHolder | null {
    return this.#viewer && this.#viewer.holderIn(this.#simulation.worldState);
  }

  /** Works out what comes into view and what goes. Events may lag the world by `lagTicks`. */
  update(lagTicks: number): void {
    const { serial, membersChangedAt } = this.replicas;
    const { tick } = this.#simulation.worldState;
    if (this.#tombstones) {
      for (const [id, until] of this.#tombstones) if (tick > until) this.#tombstones.delete(id);
      if (this.#tombstones.size === 0) this.#tombstones = undefined;
    }
    const unchanged = this.#everything && membersChangedAt <= this.#updatedAt;
    this.#updatedAt = serial;
    for (let list = 0; list < 2; list++) {
      // Popping keeps an array's memory, where setting its length would not.
      while (departed[list].length > 0) departed[list].pop();
      stayed[list] = this.lists[list].length;
    }
    if (unchanged) return;

    const { replicas, replicas: { marks } } = this;
    // A room that was stopped in the middle of this leaves its scratch behind.
    while (entering.length > 0) entering.pop();
    const visible = this.#mark = replicas.nextMark += 2;
    const known = visible - 1;
    let missing = this.size;
    for (const members of this.lists) {
      for (let index = 0; index < members.length; index++) marks[members[index]] = known;
    }
    collectSeen(this.#simulation, this.holder, seen.reset());
    for (let i = 0, { slots, length } = seen; i < length; i++) {
      const replicaIndex = replicas.indexOf(slots[i]);
      if (marks[replicaIndex] === known) missing--;
      else if (marks[replicaIndex] !== visible) entering.push(replicaIndex);
      marks[replicaIndex] = visible;
    }
    for (let list = 0; list < 2; list++) {
      const members = this.lists[list];
      for (let index = members.length - 1; missing > 0 && index >= 0; index--) {
        if (marks[members[index]] === visible) continue;
        this.#drop(list, index, tick + lagTicks);
        missing--;
      }
      stayed[list] = members.length;
    }
    // The spatial index's order depends on hidden entities too, so it must not reach the wire.
    if (entering.length > 1) entering.sort((a, b) => replicas.at(b).id - replicas.at(a).id);
    while (entering.length > 0) {
      const replicaIndex = entering.pop()!;
      this.lists[replicas.at(replicaIndex).kind.placed ? 0 : 1].push(replicaIndex);
    }
  }

  /** Whether an event may name this entity. Valid from {@link update} until another group's. */
  sees(id: number): boolean {
    if (this.#everything || this.#tombstones?.has(id)) return true;
    const replica = this.replicas.get(id);
    return replica ? this.shows(replica) : this.#removed.wouldBeSeen(id, this.holder);
  }

  /** Whether a living entity is in the lists. Valid as long as {@link sees} is. */
  shows({ index }: Replica): boolean {
    return this.#everything || this.replicas.marks[index] === this.#mark;
  }

  #drop(list: number, index: number, untilTick: number): void {
    const members = this.lists[list];
    const { id, row: { removed: destroyed } } = this.replicas.at(members[index]);
    members[index] = members[members.length - 1];
    members.pop();
    if (list === 0) this.tracks?.remove(index, members.length);
    departed[list].push({ id, index, destroyed });
    if (destroyed && !this.#everything) (this.#tombstones ??= new Map()).set(id, untilTick);
  }
}
