import type { Storage } from "../persistence/storage.ts";
import type { Checkpoint } from "../../arena/save/checkpoint.ts";
import type { Frame } from "../../arena/save/journal.ts";
import { accountsOf, type Game } from "../../arena/game/game.ts";
import type { Refusal } from "../../wire/protocol/connection.ts";
import type { RoomPersister } from "../persistence/room_persister.ts";
import type { RoomSpec } from "./room_types.ts";
import { lastCheckpointed, lastGoodOf, rebuildLastGood } from "../persistence/recover.ts";

/** A room that has just ended. */
export interface EndedRoom {
  readonly game: Game;
  readonly creation: RoomSpec;
  readonly instance: string;
  readonly tick: number;
  /** The tick in which its game threw, if it did. */
  readonly failedFrame: () => Frame | undefined;
}

/**
 * Stores a room's end, with its event. `halt` stops the room, and for one that has failed is given a
 * promise of the end being on its way to the store: its last good state has to be rebuilt first.
 */
export function storeEnd(
  { game, creation: { id, host }, instance, tick, failedFrame }: EndedRoom,
  why: Refusal | undefined,
  persister: RoomPersister,
  { outbox, recovery }: Storage,
  halt: (failing?: Promise<void>) => void,
): void {
  const failed = why?.code !== "room_closed";
  const event = {
    type: failed ? "room_failed" : "room_closed",
    id: `${instance}:end`,
    host,
    game: game.schema.name,
    room: id,
    tick,
    result: why?.extra.result ?? null,
  } as const;
  const finish = (saved?: Checkpoint): void => {
    const lastGood = saved && lastGoodOf(saved), frame = failedFrame();
    if (frame) persister.frame(frame);
    persister.end("finished", saved);
    persister.event({ ...event, ...lastGood && { lastGood } });
  };
  if (failed && host === "server" && (outbox.listens || accountsOf(game))) {
    const pieces = persister.failing();
    return halt(
      recovery.run(rebuildLastGood(game, pieces)).catch(() => lastCheckpointed(pieces)).then(
        finish,
      ),
    );
  }
  halt();
  finish();
}
