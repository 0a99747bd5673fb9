import type { Game } from "../../arena/game/game.ts";
import type { Entropy } from "../../arena/room/open_room.ts";
import type { Clock } from "../../wire/clock.ts";
import type { FromHost, HostStart } from "../../wire/protocol/tunnel.ts";
import type { Dial, TokenStorage } from "../session_types.ts";
import { HostStore } from "./host_store.ts";
import type { HostTunnel } from "./host_tunnel.ts";
import { LocalArena } from "./local_arena.ts";
import { badHostState, fresher, openHostState, sealHostState } from "./saved_state.ts";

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

/** What a hosted game needs of the program's connection. */
export interface HostedListener {
  /** The tunnel to the relay, while there is one. */
  tunnel(): HostTunnel | undefined;
  flush(): void;
}

/** One term of hosting a room. It outlives the sockets that carry it, and keeps its checkpoint. */
export class HostedGame {
  readonly local: LocalArena;
  /** How the game ended, kept in case the socket that was told of it was already dead. */
  ending: FromHost | undefined;
  readonly #label: string;
  readonly #term: number;
  readonly #store: HostStore;

  /** Starts the game that a start message names, or restores it. Throws a `Refusal` if it cannot. */
  constructor(config: HostConfig, start: HostStart, hostPlayer: number, runtime: HostedListener) {
    const { game, clock, entropy, storage, hostState } = config;
    const { id, instance, term, begun, migration } = start;
    const label = this.#label = labelOf(start);
    const store = this.#store = new HostStore(storage, game.schema.name, id);
    this.#term = term;
    const own = hostState ? openHostState(hostState, term) : store.load(label);
    const checkpoint = own ? fresher(own, start.checkpoint) : start.checkpoint;
    if (begun && !checkpoint) throw badHostState("None was found in storage or given as hostState");
    const origin = { creation: start, instance, checkpoint, hostPlayer };
    try {
      this.local = new LocalArena(game, origin, clock, entropy, {
        saved: (bytes) => {
          store.save(label, bytes);
          if (migration) runtime.tunnel()?.pushCheckpoint(bytes);
        },
        event: ({ id, name, data, tick }) =>
          runtime.tunnel()?.push(["event", id.slice(instance.length + 1), name, data, tick]),
        kicked: (player, reason) => runtime.tunnel()?.kicked(player, reason),
        ended: ({ code, extra: { result } }) => {
          const failed = code === "room_failed";
          store.clear();
          this.ending = result === undefined ? ["ended", failed] : ["ended", failed, result];
          runtime.tunnel()?.push(this.ending);
        },
        flush: runtime.flush,
      });
    } catch (error) {
      // The next try can then use the relay's. An only copy stays: other code may yet read it.
      if (own && !hostState && start.checkpoint) store.setAside();
      throw error;
    }
    if (checkpoint) store.save(label, checkpoint);
  }

  /** Whether a start message is for this same game, rather than for one that another host has run since. */
  continues(start: HostStart): boolean {
    return labelOf(start) === this.#label;
  }

  hostState(): Uint8Array | undefined {
    return sealHostState(this.#term, this.local.settle());
  }

  /** Stops the game, and deletes what was kept of it. */
  forget(): void {
    this.#store.clear();
    this.local.stop();
  }
}

function labelOf({ instance, term }: HostStart): string {
  return `${instance}:${term}`;
}
