/**
 * The line between rooms and whatever keeps them. A store deals in sealed bytes and never opens
 * them. Every method is asynchronous, and any may reject when the disk or the network fails.
 * tests/store/contract.ts holds each implementation to what is said here.
 *
 * @module
 */

/** A room that is `"set_aside"` could not be restored. It is kept, and its id is free again. */
export type RoomPhase = "live" | "finished" | "set_aside";

/** What a room's owner says of it on each write. */
export interface RoomMeta {
  /** Tells this room from earlier and later ones with the same id. */
  readonly instance: string;
  /** 1 for a new room, and one more on each {@link Store.takeOver}. */
  readonly epoch: number;
  readonly game: string;
  readonly room: string;
  readonly variation: number;
  readonly private: boolean;
  /** A player-hosted room has no history here. */
  readonly host: "server" | "player";
  readonly phase: RoomPhase;
  /** Unix time. */
  readonly startedAtMs: number;
  /** Unix time of the last write: for a room that is not live, its end. */
  readonly updatedAtMs: number;
  /** The last tick that is stored. */
  readonly tick: number;
  readonly players: number;
  readonly freeSeats: number;
}

/** One room instance, as it is listed. */
export interface RoomSummary extends RoomMeta {
  /** The size of its retained history. */
  readonly bytes: number;
}

/**
 * A part of a room's history: a checkpoint (arena/save/checkpoint_format.ts) or consecutive frames
 * (arena/save/journal_format.ts).
 */
export interface Piece {
  /** A `"checkpoint"` is retained. A `"latest"` is one too, which the next checkpoint replaces. */
  readonly kind: "checkpoint" | "latest" | "journal";
  /** The checkpoint's tick, or the last frame's. */
  readonly tick: number;
  /** The hash of the code that made it: see build.ts. */
  readonly build: string;
  readonly bytes: Uint8Array;
}

/** An event that the `onEvent` hook has yet to finish with. */
export interface StoredEvent {
  readonly id: string;
  readonly bytes: Uint8Array;
}

/** A stored event, and its place among them. */
export interface QueuedEvent extends StoredEvent {
  readonly seq: number;
}

/** All that has happened to one room since its last write. The first, at epoch 1, makes the room. */
export interface RoomWrite {
  readonly meta: RoomMeta;
  /** Its seats and tokens, if they have changed. A finished room's are erased. */
  readonly record?: Uint8Array;
  /** Appended in order. A checkpoint discards any pieces of later ticks: play went back to it. */
  readonly pieces: readonly Piece[];
  /** One whose id is already waiting is ignored. */
  readonly events: readonly StoredEvent[];
}

/** What it takes to carry a live room on. */
export interface StoredRoom {
  readonly meta: RoomSummary;
  readonly record: Uint8Array;
  /** The newest checkpoint, and the journal after it. */
  readonly pieces: readonly Piece[];
}

/** Which rooms to list. What is left out matches all. */
export interface RoomFilter {
  readonly instance?: string;
  readonly game?: string;
  readonly room?: string;
  readonly phase?: RoomPhase;
  readonly private?: boolean;
  readonly limit?: number;
}

/** How much history is kept. */
export interface Retention {
  /** Finished rooms go this long after their end. */
  readonly ageMs: number;
  /** Past this much in finished rooms, the oldest go. */
  readonly totalBytes: number;
  /** Likewise past this many finished rooms. */
  readonly rooms: number;
  /** Past this much in one room, its history is cut to start at a later checkpoint. */
  readonly roomBytes: number;
  /** Past this many rooms that were set aside, or `totalBytes` of them, the oldest go. */
  readonly setAsideRooms?: number;
}

/** How much history is kept where it is not in memory. */
export const ON_DISK: Retention = {
  ageMs: 7 * 86_400_000,
  totalBytes: 1 << 30,
  rooms: 10_000,
  roomBytes: 32 << 20,
  setAsideRooms: 1000,
};

/** Keeps rooms, their histories, undelivered events and the server's keys. */
export interface Store {
  /**
   * Applies each write whole or not at all, in order, and resolves once they would survive this
   * process. Gives the instances whose writes it refused as stale: the epoch is not the room's
   * present one, the room is no longer live, or a new room's id belongs to a live one. A store that finds it
   * has lost part of a room rejects its writes until one has a record and a checkpoint.
   */
  write(writes: readonly RoomWrite[]): Promise<string[]>;
  /** The live room with this id, if there is one. */
  find(game: string, room: string): Promise<StoredRoom | undefined>;
  /** As `find`, having first raised the room's epoch, so that its last owner can write no more. */
  takeOver(game: string, room: string): Promise<StoredRoom | undefined>;
  /** Room instances, the latest started first. */
  list(filter?: RoomFilter): Promise<RoomSummary[]>;
  /**
   * All that is retained of an instance, oldest first, starting with a checkpoint. Frames carry on
   * from the piece before them. A checkpoint follows from what is before it only if it has the
   * same tick and build: otherwise the code changed there, or the disk failed for a while.
   */
  history(instance: string): Promise<Piece[]>;
  /** The oldest events that have not been acknowledged, of those whose `seq` is above `after`. */
  pendingEvents(limit: number, after?: number): Promise<QueuedEvent[]>;
  /** The event with this id, if it is waiting. */
  pendingEvent(id: string): Promise<StoredEvent | undefined>;
  acknowledge(eventIds: readonly string[]): Promise<void>;
  /** The key with this name. The first caller's `fresh` becomes it. */
  secret(name: string, fresh: Uint8Array): Promise<Uint8Array>;
  /** Deletes what is past retention at Unix time `nowMs`, or as much of it as is quick to. */
  prune(retention: Retention, nowMs: number): Promise<void>;
  close(): Promise<void>;
}

/** A store, as one server has it open. */
export interface OpenStore {
  readonly store: Store;
  readonly retention: Retention;
  /** Whether rooms outlive the process. */
  readonly durable: boolean;
  /** Why the store is in memory, if it should have been on disk. */
  readonly fault?: string;
  /** Has `listener` called whenever the store may have lost writes that it acknowledged. */
  onPossibleLoss?(listener: () => void): void;
  close(): Promise<void>;
}
