import type { Game } from "../../arena/game/game.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { FormatError } from "../../wire/storage/envelope.ts";
import { homesOf } from "../relay/open_relay.ts";
import { unavailable } from "../base/refusals.ts";
import { decodeRecord } from "../persistence/formats.ts";
import { recover } from "../persistence/recover.ts";
import type { Store, StoredRoom } from "../store/store.ts";
import type { Creation, Restoration } from "./hosted_room.ts";
import { Scribe, type ScribeServices } from "../persistence/room_persister.ts";

/** What becomes of a stored room. */
export interface Destination {
  open(creation: Creation, restoration: Restoration): void;
  /** It could not be opened. `written` resolves when the store has freed its id. */
  setAside(written: Promise<void>): void;
}

/** Takes over the stored room with this id, if there is one, and opens it or sets it aside. */
export async function loadRoom(
  game: Game,
  id: string,
  services: ScribeServices & { readonly store: Store },
  destination: Destination,
): Promise<void> {
  const { store, log } = services;
  const { name } = game.schema;
  const stored = await store.takeOver(name, id).catch((error) => {
    // A server that is alone plays on where nothing can be written, at the epoch as it is.
    if (!services.custody) return store.find(name, id);
    log.warn("A room cannot be taken over", { game: name, room: id, why: error.message });
    throw unavailable();
  });
  if (!stored) return;
  const { instance, variation, private: hidden, host, tick } = stored.facts;
  const where = { game: name, room: id, instance };
  try {
    const restoration = restore(game, stored);
    const options = restoration.record.relay?.options;
    destination.open({ id, variation, options, private: hidden, host }, restoration);
    const lostTicks = tick - restoration.facts.tick;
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
    const scribe = new Scribe(game, host, services);
    scribe.follow(stored.facts);
    scribe.end("set_aside");
    const ending = { id: `${instance}:aside`, game: name, room: id, host, tick, result: null };
    scribe.event({ type: "room_failed", ...ending });
    destination.setAside(scribe.finished);
  }
}

function restore(game: Game, { facts, record: bytes, pieces }: StoredRoom): Restoration {
  const record = decodeRecord(bytes);
  if (!homesOf(game).includes(facts.host)) {
    throw new Error(`The game no longer has rooms that a ${facts.host} hosts`);
  }
  if (facts.host === "player") return { facts, record };
  const world = recover(game, pieces);
  const { tick } = world.simulation.stage;
  const lostTick = Math.max(record.lostTick, tick < facts.tick ? facts.tick : 0);
  return { facts: { ...facts, tick }, record: { ...record, lostTick }, world };
}
