import type { FromHost, HostStart } from "../../wire/protocol/tunnel.ts";
import type { HostConfig } from "./host_runtime.ts";
import { HostStore } from "./host_store.ts";
import { LocalArena } from "./local_arena.ts";
import { badHostState, fresher, openHostState, sealHostState } from "./saved_state.ts";
import type { HostTunnel } from "./host_tunnel.ts";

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

  /** Starts the charter's game, or restores it. Throws a `Refusal` if it cannot. */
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

  /** Whether a charter is for this same game, rather than for one that another host has run since. */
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
