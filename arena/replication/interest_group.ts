import { chunksSeen, collectSeen, seesEverything } from "./sight.ts";
import type { Simulation } from "../sim/simulation.ts";
import { SlotList } from "../sim/entities/slot_list.ts";
import type { SeatHolder } from "../sim/occupants.ts";
import type { Replica, Replicas } from "./entities/replicas.ts";
import type { Viewer } from "./viewer.ts";
import type { RemovedRows } from "./entities/removed_rows.ts";
import { ViewerTracks } from "./entities/viewer_tracks.ts";
import { KnownChunks } from "./streaming/known_chunks.ts";
import type { Vec3 } from "../../wire/schema/fields.ts";
import { takeNearest } from "./streaming/nearest_first.ts";

/** What limits how much of a world one viewer is newly sent in a broadcast. */
export interface Pace {
  readonly budgetBytes: number;
  /** The seat whose surroundings come first. */
  readonly player: number | null;
  /** An entity that an event names cannot wait. */
  readonly pending: { readonly named: ReadonlySet<number> };
}

/** An entity that left a list from `index`, where the list's last entity then took its place. */
export interface Departure {
  readonly id: number;
  readonly index: number;
  readonly destroyed: boolean;
}

// Groups are served one at a time, so they can share these scratch arrays.
const seen = new SlotList();
const entering: number[] = [];
const ORIGIN = { x: 0, y: 0, z: 0 };
/** So few newcomers are sent as they come, unless a world is still streaming in. */
const UNPACED_ENTITIES = 64;
const departed: readonly [Departure[], Departure[]] = [[], []];
const stayed: [number, number] = [0, 0];

/**
 * Viewers who see the same entities, and so are sent the same bits: all the spectators, all the
 * players of a game without `sight`, or else one player. Its lists mirror the clients' own.
 * A viewer to whom a large world is still streaming has a group of their own until they have it all.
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
  tracks: ViewerTracks | undefined;
  grids: readonly KnownChunks[] = [];
  /** Entities in sight that they have yet to be sent. */
  missingEntities = 0;
  /** Whether the last update sent a part of a world that did not all fit. */
  streamed = false;
  /** Whether the last update began by sorting the lists. */
  sorted = false;
  #sortIsDue = false;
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

    this.#everything = seesEverything(simulation, viewer === null);
    this.restart();
  }

  /** Entities and chunks in sight that they have yet to be sent. */
  get missing(): number {
    return this.grids.reduce((sum, { missing }) => sum + missing, this.missingEntities);
  }

  /** Forgets what its viewers know. */
  restart(): void {
    const { grids, layout } = this.#simulation.worldState;
    this.lists[0].length = this.lists[1].length = this.missingEntities = 0;
    this.#updatedAt = -1;
    this.tracks = this.#viewer ? new ViewerTracks() : undefined;
    this.grids = layout.sentGrids.map(({ name }) => new KnownChunks(grids.require(name)));
  }

  /** Takes in a viewer who knows all that these do, in another order. The next update has everyone sort. */
  absorb(viewer: Viewer): void {
    this.viewers = [...this.viewers, viewer];
    this.#sortIsDue = true;
  }

  get size(): number {
    return this.lists[0].length + this.lists[1].length;
  }

  /** Whether this broadcast adds or removes anything. */
  get membersChanged(): boolean {
    return this.sorted || departed[0].length + departed[1].length > 0 ||
      stayed[0] + stayed[1] < this.size;
  }

  /** The player whose eyes these are; `null` for spectators, or if they have just been kicked. */
  get holder(): SeatHolder | null {
    return this.#viewer && this.#viewer.holderIn(this.#simulation.worldState);
  }

  /** Works out what comes into view and what goes. Events may lag the world by `lagTicks`. */
  update(lagTicks: number, pace?: Pace): void {
    const wasStreaming = this.missing > 0, budgetBytes = pace?.budgetBytes ?? Infinity;
    const body = pace?.player === null || !pace
      ? undefined
      : this.#simulation.worldState.entities.ownedBy(pace.player).find(({ kind }) => kind.placed);
    const focus = body
      ? { x: body.cells[body.base], y: body.cells[body.base + 1], z: body.cells[body.base + 2] }
      : ORIGIN;
    let spentBytes = 0;
    for (const known of this.grids) {
      const { layout } = known.grid;
      // Only the order depends on this guess: that a cell is one unit, and a flat grid is the ground.
      const centre = layout.axes === 3
        ? focus
        : { x: focus.x, y: body?.kind.axes === 3 ? focus.z : focus.y, z: 0 };
      spentBytes += known.update(
        chunksSeen(this.#simulation, this.holder, layout),
        budgetBytes / 2 - spentBytes,
        centre,
      );
    }
    spentBytes += this.#updateEntities(
      lagTicks,
      budgetBytes - spentBytes,
      pace,
      focus,
    );
    this.streamed = wasStreaming ? spentBytes > 0 || this.missing === 0 : this.missing > 0;
  }

  /** Gives about how many bytes it paced. */
  #updateEntities(
    lagTicks: number,
    budgetBytes: number,
    pace: Pace | undefined,
    focus: Vec3,
  ): number {
    const { serial, membersChangedAt } = this.replicas;
    const { tick } = this.#simulation.worldState;
    if (this.#tombstones) {
      for (const [id, until] of this.#tombstones) if (tick > until) this.#tombstones.delete(id);
      if (this.#tombstones.size === 0) this.#tombstones = undefined;
    }
    const unchanged = this.#everything && membersChangedAt <= this.#updatedAt &&
      (this.missingEntities === 0 || budgetBytes <= 0 && !pace?.pending.named.size);
    this.#updatedAt = serial;
    this.sorted = this.#sortIsDue;
    this.#sortIsDue = false;
    if (this.sorted) {
      for (const list of this.lists) {
        list.sort((a, b) => this.replicas.at(a).id - this.replicas.at(b).id);
      }
    }
    for (let list = 0; list < 2; list++) {
      // Popping keeps an array's memory, where setting its length would not.
      while (departed[list].length > 0) departed[list].pop();
      stayed[list] = this.lists[list].length;
    }
    if (unchanged) return 0;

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
    if (entering.length > 1) entering.sort((a, b) => replicas.at(a).id - replicas.at(b).id);
    if (
      budgetBytes === Infinity || this.missingEntities === 0 && entering.length <= UNPACED_ENTITIES
    ) {
      for (let i = 0; i < entering.length; i++) this.#enter(entering[i]);
      return this.missingEntities = 0;
    }
    return this.#enterNearest(budgetBytes, pace!, focus);
  }

  #enter(replicaIndex: number): void {
    this.lists[this.replicas.at(replicaIndex).kind.placed ? 0 : 1].push(replicaIndex);
  }

  /** The viewer's own and those that events name come whatever the budget, and then those with no position, and then the nearest. */
  #enterNearest(
    budgetBytes: number,
    { player, pending: { named } }: Pace,
    { x, y, z }: Vec3,
  ): number {
    const { replicas } = this;
    const others = entering.filter((index) => {
      const { id, owner } = replicas.at(index).row;
      if ((player === null || owner !== player) && !named.has(id)) return true;
      this.#enter(index);
    });
    const distanceOf = (index: number): number => {
      const { kind, cells, base } = replicas.at(index).row;
      return kind.placed
        ? (cells[base] - x) ** 2 + (cells[base + 1] - y) ** 2 + (cells[base + 2] - z) ** 2
        : -1;
    };
    const { spentBytes, left } = takeNearest(
      others,
      distanceOf,
      (index) => (this.#enter(index), replicas.entryBytes(index)),
      budgetBytes,
    );
    this.missingEntities = left;
    // A client gets entities oldest first, as it would with no pacing.
    for (const [list, members] of this.lists.entries()) {
      for (
        const index of members.splice(stayed[list]).sort((a, b) =>
          replicas.at(a).id - replicas.at(b).id
        )
      ) members.push(index);
    }
    return spentBytes;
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
