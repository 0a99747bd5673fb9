import type { FinalEvent } from "../../arena/arena.ts";
import type { Creation } from "../../arena/room/open_room.ts";

/** What a relay knows of its game, which is little. */
export interface RelayState {
  /** Tells this room from earlier and later ones with the same id. */
  readonly instance: string;
  readonly fingerprint: string | undefined;
  readonly hostPlayer: number;
  /** Rises each time that the room passes to another host. */
  readonly term: number;
  readonly tick: number;
  readonly locked: boolean;
  /** The host's latest, in a game that migrates. The relay never opens it. */
  readonly checkpoint?: Uint8Array;
}

export interface RelayOptions {
  readonly game: string;
  readonly creation: Creation;
  readonly seats: number;
  readonly migration: boolean;
  readonly hostWaitMs?: number;
  readonly state: RelayState;
  /** Checks a command against the schema, where the server has it. Throws a `ValueError`. */
  acceptCommand?(name: string, data: unknown): unknown;
  onStateChanged?(): void;
  /** An event that the host says its game emitted. */
  onEvent?(event: FinalEvent): void;
}

/** A game that the server relays and has no code for. Its rooms are always player-hosted. */
export interface RelayGame {
  /** The name in its schema. */
  name: string;
  /** How many may play in one room. */
  seats: number;
  /** Whether a guest takes over when the host is gone for good. */
  migration?: boolean;
}
