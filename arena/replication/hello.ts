import type { BacklogLimits, Hello, Viewer } from "./viewer.ts";
import { type HelloEvent, PROTOCOL, type RoomInfo } from "../../wire/protocol/sim_events.ts";
import type { InterestGroup } from "./interest_group.ts";
import type { JsonObject } from "../../wire/json.ts";
import type { WorldState } from "../sim/world_state.ts";
import { chunksToJson } from "../../wire/encoding/grid_chunks.ts";
import { helloEntities } from "./plain_encoder.ts";

/** Once a broadcast has spent this much on `hello`s, the rest wait for the next. */
const HELLO_BYTES_PER_BROADCAST = 4 << 20;
/** A room whose `hello` is larger sends none while the server is congested. */
const SMALL_HELLO_BYTES = 64 << 10;
/** About what an entity takes of a compact keyframe. */
export const KEYFRAME_BYTES_PER_ENTITY = 16;

/** What viewers are told runs the game. */
export type HostInfo = Pick<RoomInfo, "host" | "hostPlayer">;

/** Makes a room's `hello`s, shares spectators', and rations them. */
export class Hellos {
  readonly #room: RoomInfo;
  /** By all that can differ between them: spectators' `hello`, once this broadcast has made it. */
  readonly #shared = new Map<string, Hello>();
  #spentBytes = 0;
  #lastBytes = 0;

  constructor(
    private readonly worldState: WorldState,
    host: HostInfo,
    private readonly limits: BacklogLimits,
  ) {
    const { settings: { id, variation, levelSeed }, layout: { name: game, tickRate }, options } =
      worldState;
    this.#room = {
      game,
      id,
      variation,
      tickRate,
      ...host,
      options: options as JsonObject,
      levelSeed,
    };
  }

  /** Ends a broadcast. */
  clear(): void {
    this.#spentBytes = 0;
    if (this.#shared.size > 0) this.#shared.clear();
  }

  /** Whether one must wait for a later broadcast. A crowd of spectators must not keep the players out. */
  mustWait(isPlayer: boolean): boolean {
    return this.#spentBytes >= HELLO_BYTES_PER_BROADCAST * (isPlayer ? 2 : 1) ||
      !isPlayer && this.#lastBytes > SMALL_HELLO_BYTES && this.limits.isCongested?.() === true;
  }

  make(
    { compact, revision, identity: { you, why, brief } }: Viewer,
    group: InterestGroup,
    player: number | null,
    state: JsonObject,
    timeMs: number,
  ): Hello {
    // The snapshot that follows has every entity too, in a fifth of the bytes.
    const listsEntities = !compact || !brief && revision === 1;
    const key = why && `${why} ${compact} ${listsEntities} ${revision}`;
    const { tick, layout } = this.worldState;
    const hello = key && this.#shared.get(key) || {
      state,
      text: JSON.stringify(
        {
          type: "hello",
          protocol: PROTOCOL,
          room: this.#room,
          schema: layout.description,
          tick,
          timeMs,
          you,
          why,
          state,
          entities: listsEntities ? helloEntities(group, player) : [],
          revision: revision > 1 ? revision : undefined,
          chunks: compact || group.grids.length === 0
            ? undefined
            : chunksToJson(group.grids.flatMap((it) => it.keyframe)),
        } satisfies HelloEvent,
      ),
    };
    if (key) this.#shared.set(key, hello);
    this.#spentBytes += this.#lastBytes = hello.text.length +
      group.size * KEYFRAME_BYTES_PER_ENTITY;
    return hello;
  }
}
