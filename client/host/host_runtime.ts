import type { Game } from "../../arena/game/game.ts";
import type { Entropy } from "../../arena/room/open_room.ts";
import type { Clock } from "../../wire/clock.ts";
import type { Dial, TokenStorage } from "../session_types.ts";

/** What it takes to run a game in this program. */
export interface HostConfig {
  readonly game: Game;
  readonly clock: Clock;
  readonly storage: TokenStorage | null;
  readonly entropy: Entropy;
  /** A checkpoint to resume from, in place of any in `storage`. */
  readonly hostState: Uint8Array | undefined;
}

/** Stands between a session and its socket, and runs the game when that falls to this program. */
export interface HostRuntime {
  readonly dial: Dial;
  /** The room as it is now, if it runs here. */
  hostState(): Uint8Array | undefined;
  /** Ends the room, if it runs here. */
  closeRoom(): void;
  /** The session has ended. */
  stop(): void;
}
