import type { Game } from "../../arena/game/game.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { FormatError } from "../../wire/storage/envelope.ts";
import { unavailable } from "../base/refusals.ts";
import { decodeRecord } from "../persistence/formats.ts";
import { recover } from "../persistence/recover.ts";
import { RoomPersister } from "../persistence/room_persister.ts";
import { hostKindsOf } from "../relay/open_relay.ts";
import type { StoredRoom } from "../store/store.ts";
import type { RestoredRoom, RoomContext, RoomSpec } from "./hosted_room.ts";

/** What becomes of a stored room. */
export interface LoadListener {
  open(creation: RoomSpec, restored: RestoredRoom): void;
  /** It could not be opened. `written` resolves when the store has freed its id. */
  setAside(written: Promise<void>): void;
}

/** Takes over the stored room with this id, if there is one, and opens it or sets it aside. */
export async function loadRoom(
  game: Game,
  id: string,
  { storage, log }: RoomContext,
  listener: LoadListener,
): Promise<void> {
  const { store } = storage;
  const { name } = game.schema;
  const stored = await store.takeOver(name, id).catch((error) => {
    // A server that is alone plays on where nothing can be written, at the epoch as it is.
    if (!storage.shared) return store.find(name, id);
    log.warn("A room cannot be taken over", { game: name, room: id, why: error.message });
    throw unavailable();
  });
  if (!stored) return;
  const { instance, variation, private: hidden, host, tick } = stored.meta;
  const where = { game: name, room: id, instance };
  try {
    const restored = restore(game, stored);
    const options = restored.record.relay?.options;
    listener.open({ id, variation, options, private: hidden, host }, restored);
    const lostTicks = tick - restored.meta.tick;
    if (lostTicks === 0) return;
    log.warn("A room resumes from its checkpoint, as other code wrote its journal", {
      ...where,
      lostTicks,
    });
  } catch (error) {
    if (error instanceof FormatError && error.fault === "newer") {
      log.error("A room was stored by a newer release, and is left", {
        ...where,
        why: error.message,
      });
      throw new Refusal("room_failed", "This room needs a newer release of the server");
    }
    const cause = error instanceof FormatError ? { why: error.message } : { error };
    log.error("A stored room cannot be restored, and is set aside", { ...where, ...cause });
    const persister = new RoomPersister(game, host, storage);
    persister.follow(stored.meta);
    persister.end("set_aside");
    const ending = { id: `${instance}:aside`, game: name, room: id, host, tick, result: null };
    persister.event({ type: "room_failed", ...ending });
    listener.setAside(persister.finished);
  }
}

function restore(game: Game, { meta, record: bytes, pieces }: StoredRoom): RestoredRoom {
  const record = decodeRecord(bytes);
  if (!hostKindsOf(game).includes(meta.host)) {
    throw new Error(`The game no longer has rooms that a ${meta.host} hosts`);
  }
  if (meta.host === "player") return { meta, record };
  const world = recover(game, pieces);
  const { tick } = world.simulation.worldState;
  const lostTick = Math.max(record.lostTick, tick < meta.tick ? meta.tick : 0);
  return { meta: { ...meta, tick }, record: { ...record, lostTick }, world };
}
