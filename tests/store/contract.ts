/** What every Store must do. */
import type { Piece, RoomMeta, RoomWrite, Store } from "../../server/store/store.ts";
import { assertEquals } from "../support/assert.ts";

const KEEP_ALL = { ageMs: 1e12, totalBytes: 1e12, rooms: 1e9, roomBytes: 1e12 };
const bytes = (length: number, fill = 1) => new Uint8Array(length).fill(fill);

export function piece(kind: Piece["kind"], tick: number, length = 10): Piece {
  return { kind, tick, build: "b1", bytes: bytes(length, tick) };
}

export function write(changes: Partial<RoomMeta> = {}, rest: Partial<RoomWrite> = {}): RoomWrite {
  const meta: RoomMeta = {
    ...{ instance: "a", epoch: 1, game: "g", room: "r", variation: 2, private: false },
    ...{ startedAtMs: 1.8e12, updatedAtMs: 1.8e12, tick: 0, players: 1, freeSeats: 3 },
    host: "server",
    phase: "live",
    ...changes,
  };
  return { meta, pieces: [], events: [], ...rest };
}

const outline = (pieces: readonly Piece[]) => pieces.map(({ kind, tick }) => `${kind} ${tick}`);
const instances = async (store: Store, filter = {}) =>
  (await store.list(filter)).map((it) => it.instance);

const CASES: Record<string, (store: Store) => Promise<void>> = {
  async "a room comes back with its record, newest checkpoint and the journal since"(store) {
    const early = [piece("checkpoint", 0), piece("journal", 5), piece("latest", 5)];
    const late = [piece("journal", 9), piece("latest", 9, 3 << 20), piece("journal", 12)];
    await store.write([write({}, { record: bytes(4), pieces: early })]);
    await store.write([write({ tick: 12 }, { pieces: late })]);
    assertEquals(await store.find("g", "r"), {
      meta: { ...write({ tick: 12 }).meta, bytes: 40 + (3 << 20) },
      record: bytes(4),
      pieces: late.slice(1),
    });
    assertEquals(await store.history("a"), [...early.slice(0, 2), ...late]);
    assertEquals([await store.find("h", "r"), await store.takeOver("g", "x")], [
      undefined,
      undefined,
    ]);
  },

  async "a takeover fences out the last owner, and only that room's write"(store) {
    await store.write([write()]);
    const taken = await Promise.all([store.takeOver("g", "r"), store.takeOver("g", "r")]);
    assertEquals(taken.map((it) => it?.meta.epoch).sort(), [2, 3]);
    const rest = { pieces: [piece("checkpoint", 1)], events: [{ id: "e", bytes: bytes(1) }] };
    for (const epoch of [1, 2, 4]) {
      const other = write({ instance: "b", room: "s" });
      assertEquals(await store.write([write({ epoch, phase: "finished" }, rest), other]), ["a"]);
    }
    assertEquals([await store.history("a"), await store.pendingEvents(9)], [[], []]);
    assertEquals(await store.write([write({ epoch: 3 }, rest)]), []);
  },

  async "an id has one live room, and is free again after its end"(store) {
    assertEquals(await store.write([write(), write({ instance: "b" })]), ["b"]);
    assertEquals(await store.write([write({ phase: "finished" }), write({ instance: "b" })]), []);
    assertEquals(await store.write([write()]), ["a"]);
    assertEquals((await store.find("g", "r"))?.meta.instance, "b");
  },

  async "a checkpoint discards the journal of later ticks"(store) {
    const pieces = [piece("checkpoint", 0), piece("journal", 4), piece("latest", 4)];
    await store.write([write({}, { pieces: [...pieces, piece("journal", 8)] })]);
    await store.write([write({}, { pieces: [piece("checkpoint", 4), piece("journal", 6)] })]);
    const kept = ["checkpoint 0", "journal 4", "checkpoint 4", "journal 6"];
    assertEquals([outline(await store.history("a")), (await store.list())[0].bytes], [kept, 40]);
  },

  async "rooms are listed newest first, and by filter"(store) {
    await store.write([
      write({ phase: "finished", startedAtMs: 1 }),
      write({ instance: "b", private: true, startedAtMs: 3 }),
      write({ instance: "c", game: "h", room: "s", startedAtMs: 2 }),
    ]);
    const filters = [
      {},
      { limit: 1 },
      { phase: "live" },
      { phase: "finished" },
      { private: false },
      { game: "h" },
      { room: "r" },
      { instance: "c" },
    ];
    const found = await Promise.all(filters.map((it) => instances(store, it)));
    assertEquals(found.map((it) => it.join("")), ["bca", "b", "bc", "a", "ca", "c", "ba", "c"]);
  },

  async "events wait in order until acknowledged, and outlive their room"(store) {
    const events = ["z", "y", "x"].map((id) => ({ id, bytes: bytes(2) }));
    await store.write([write({}, { events }), write({ phase: "finished" }, { events })]);
    await store.prune({ ...KEEP_ALL, ageMs: 0 }, 2e12);
    assertEquals([await store.list(), await pending(store, 2)], [[], events.slice(0, 2)]);
    const [{ seq }] = await store.pendingEvents(1);
    assertEquals((await store.pendingEvents(9, seq)).map(({ id }) => id), ["y", "x"]);
    await store.acknowledge(["z", "x", "unknown"]);
    assertEquals(await pending(store), [events[1]]);
  },

  async "only the newest rooms that were set aside are kept, at any age"(store) {
    for (const [at, instance] of ["a", "b", "c"].entries()) {
      await store.write([
        write({ instance }),
        write({ instance, phase: "set_aside", updatedAtMs: 1000 + at }),
      ]);
    }
    await store.prune({ ...KEEP_ALL, ageMs: 0, setAsideRooms: 2 }, 2e12);
    assertEquals((await store.list()).map(({ instance }) => instance).sort(), ["b", "c"]);
  },

  async "the first secret of a name is the one that stays"(store) {
    const both = await Promise.all([
      store.secret("k", bytes(8, 1)),
      store.secret("k", bytes(8, 2)),
    ]);
    assertEquals([both[0], await store.secret("k", bytes(8, 3))], [both[1], both[1]]);
    assertEquals(await store.secret("other", bytes(8, 4)), bytes(8, 4));
  },

  async "retention takes finished rooms by age, size and number, and no others"(store) {
    const phases = ["live", "set_aside", "finished", "finished", "finished"] as const;
    await store.write(
      phases.map((phase, at) =>
        write({ instance: `${at}`, room: `${at}`, phase, startedAtMs: -at, updatedAtMs: at }, {
          pieces: [piece("checkpoint", 0)],
        })
      ),
    );
    await store.prune({ ...KEEP_ALL, ageMs: 7 }, 10);
    assertEquals([await instances(store), await store.history("2")], [["0", "1", "3", "4"], []]);
    await store.prune({ ...KEEP_ALL, totalBytes: 15 }, 10);
    assertEquals(await instances(store), ["0", "1", "4"]);
    await store.prune({ ...KEEP_ALL, rooms: 1 }, 10);
    assertEquals(await instances(store), ["0", "1", "4"]);
    await store.prune({ ...KEEP_ALL, rooms: 0 }, 10);
    assertEquals(await instances(store), ["0", "1"]);
  },

  async "a long history is cut to start at a checkpoint"(store) {
    const pieces = [0, 1, 2].flatMap((at) => [piece("checkpoint", at), piece("journal", at + 1)]);
    await store.write([write({}, { pieces })]);
    await store.prune({ ...KEEP_ALL, roomBytes: 55 }, 0);
    assertEquals([await store.history("a"), (await store.list())[0].bytes], [pieces.slice(2), 40]);
    await store.prune({ ...KEEP_ALL, roomBytes: 1 }, 0);
    assertEquals(await store.history("a"), pieces.slice(4));
  },
};

/** Runs each case as a step, on an empty store of its own. */
export async function checkStore(t: Deno.TestContext, open: () => Store | Promise<Store>) {
  for (const [name, check] of Object.entries(CASES)) {
    await t.step(name, async () => {
      const store = await open();
      await check(store).finally(() => store.close());
    });
  }
}

/** The events that wait in a store, without their places. */
export async function pending(store: Store, limit = 9) {
  return (await store.pendingEvents(limit)).map(({ id, bytes }) => ({ id, bytes }));
}
