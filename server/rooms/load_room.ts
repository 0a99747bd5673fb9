import type { Storage } from "../persistence/storage.ts";
import { FormatError } from "../../wire/storage/envelope.ts";
import type { Game } from "../../arena/game/game.ts";
import { Interruption } from "../base/watchdog.ts";
import type { RecoveredWorld } from "../../arena/save/migration.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { RestoredRoom, RoomContext, RoomSpec } from "./room_types.ts";
import { RoomPersister } from "../persistence/room_persister.ts";
import type { StoredRoom } from "../store/store.ts";
import { decodeRecord, encodeRecord, type RoomRecord } from "../persistence/formats.ts";
import { hostKindsOf } from "../relay/open_relay.ts";
import { isSuspect } from "../persistence/probation.ts";
import { isTransient, restarting, unavailable } from "../base/refusals.ts";
import { lastCheckpointed, lastGoodOf, recover } from "../persistence/recover.ts";
import { sameJson } from "../../wire/json.ts";
import { RoomLedger } from "../persistence/room_ledger.ts";

/** What becomes of a stored room. */
export interface LoadListener {
  /** False if this server may no longer run it. */
  open(creation: RoomSpec, restored: RestoredRoom): boolean;
  /** It could not be opened. `written` resolves when the store has freed its id. */
  setAside(written: Promise<void>): void;
}

/** Takes over the stored room with this id, if there is one, and opens it or sets it aside. */
export async function loadRoom(
  game: Game,
  id: string,
  context: RoomContext,
  listener: LoadListener,
): Promise<void> {
  const { storage, storage: { store }, log } = context;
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
    const restored = await restore(game, stored, storage);
    const options = restored.record.relay?.options;
    if (!listener.open({ id, variation, options, private: hidden, host }, restored)) {
      return restored.world?.simulation.worldState.free();
    }
    const lostTicks = tick - restored.meta.tick;
    if (lostTicks === 0) return;
    log.warn("A room resumes from its checkpoint, as other code wrote its journal", {
      ...where,
      lostTicks,
    });
  } catch (error) {
    if (isTransient(error) || error instanceof Interruption && error.frozen) throw restarting();
    if (error instanceof FormatError && error.fault === "newer") {
      log.error("A room was stored by a newer release, and is left", {
        ...where,
        why: error.message,
      });
      throw new Refusal("room_failed", "This room needs a newer release of the server");
    }
    const ours = error instanceof FormatError || error instanceof Unrestorable;
    log.error("A stored room cannot be restored, and is set aside", {
      ...where,
      ...ours ? { why: error.message } : { error },
    });
    context.meters.game(name).totals.roomsSetAside++;
    const saved = lastCheckpointed(stored.pieces);
    if (game.schema["~layout"].profile || saved?.seats.some(({ profile }) => profile?.epoch)) {
      await markReleased(stored, storage);
    }
    const persister = new RoomPersister(game, host, storage);
    persister.follow(stored.meta, new RoomLedger(game.schema["~layout"], instance));
    persister.end("set_aside", saved);
    const ending = { id: `${instance}:aside`, game: name, room: id, host, tick, result: null };
    const lastGood = saved && lastGoodOf(saved);
    persister.event({ type: "room_failed", ...ending, ...lastGood && { lastGood } });
    listener.setAside(persister.finished);
  }
}

class Unrestorable extends Error {}

/** Marks a room whose profiles are about to go to other rooms: reviving it would duplicate them. */
async function markReleased(
  { meta, record: bytes }: StoredRoom,
  { store }: Storage,
): Promise<void> {
  let record: RoomRecord;
  try {
    record = decodeRecord(bytes);
  } catch {
    return; // Nor can such a room be revived.
  }
  const marked = encodeRecord({ ...record, onTrial: undefined, profilesReleased: true });
  await store.write([{ meta, record: marked, pieces: [], events: [] }]).catch(() => {});
}

async function restore(
  game: Game,
  { meta, record: bytes, pieces }: StoredRoom,
  storage: Storage,
): Promise<RestoredRoom> {
  const { onTrial, ...saved } = decodeRecord(bytes);
  if (!hostKindsOf(game).includes(meta.host)) {
    throw new Error(`The game no longer has rooms that a ${meta.host} hosts`);
  }
  if (meta.host === "player") return { meta, record: saved };
  if (saved.profilesReleased) {
    throw new Unrestorable("It let go of its profiles when it was first set aside");
  }
  const record = { ...saved, provenEpoch: saved.provenEpoch ?? meta.epoch - 1 };
  const mark = (onTrial: boolean): Promise<unknown> => {
    const marked = encodeRecord({ ...record, ...onTrial && { onTrial } });
    return storage.store.write([{ meta, record: marked, pieces: [], events: [] }]).catch(() => {});
  };
  // Unmarked, so that an operator who revives the room gives it a fresh trial.
  if (onTrial || saved.provenEpoch === undefined) await mark(false);
  if (onTrial) {
    throw new Unrestorable(
      "It was loaded twice with no progress, and its process died while running it",
    );
  }
  // A record without `admitted` is from a release that stored no checkpoint with an event for the
  // server, and whose build hash covered Tickwire's own source. Dropping its journal could pay twice.
  const anyBuild = saved.admitted === undefined;
  const rebuild = (): Promise<RecoveredWorld> =>
    storage.recovery.run(recover(game, pieces, anyBuild));
  const world =
    await (isSuspect(record, meta.epoch) ? storage.trials.run(mark, rebuild) : rebuild());
  const { worldState, worldState: { tick } } = world.simulation;
  if (tick >= meta.tick) return { meta: { ...meta, tick }, record, world };
  // Where a record has no occupants, only the data tells a namesake from an earlier holder of a seat.
  const claims = record.claims.map((claim) =>
    record.admitted !== undefined ||
      sameJson(claim.data, worldState.seat(claim.player)?.player.data ?? claim.data)
      ? claim
      : { ...claim, seated: false }
  );
  const lostTick = Math.max(record.lostTick, meta.tick);
  return { meta: { ...meta, tick }, record: { ...record, claims, lostTick }, world };
}
