/** What the contract cannot see: races between connections, lost answers, and what is left behind. */
import * as fc from "fast-check";
import { NatsClient } from "../../../server/store/nats/jetstream/client.ts";
import { NatsStore } from "../../../server/store/nats/nats_store.ts";
import { natsSettings } from "../../../server/store/nats/jetstream/options.ts";
import { provision } from "../../../server/store/nats/jetstream/provision.ts";
import { Stream } from "../../../server/store/nats/jetstream/stream.ts";
import { createLogger } from "../../../server/base/log.ts";
import { IN_MEMORY, SqliteStore } from "../../../server/store/sqlite/sqlite_store.ts";
import type { Piece } from "../../../server/store/store.ts";
import { pending, piece, write } from "../../store/contract.ts";
import { assert, assertEquals, assertRejects } from "../../support/assert.ts";
import { startNats } from "../../support/nats.ts";
import { testWith, until } from "../../support/needs.ts";

const log = createLogger({ logLevel: "error" });
const KEEP_ALL = { ageMs: 1e12, totalBytes: 1e12, rooms: 1e9, roomBytes: 1e12 };
const event = (id: string, length = 2) => ({ id, bytes: new Uint8Array(length).fill(7) });
const ticks = (pieces: readonly Piece[]) => pieces.map(({ tick }) => tick);

async function open(servers: string, name: string) {
  const settings = natsSettings({ servers, name });
  const client = await NatsClient.open(settings, log);
  await provision(client, settings, log, true);
  const store = new NatsStore(client, () => client.close());
  const { retry, jetstream } = client;
  const { publish } = jetstream;
  return Object.assign(store, {
    client,
    subjects: async (stream: "index" | "history") =>
      [...(await new Stream(client, stream).survey(">")).subjects].sort(),
    messages: async () =>
      (await client.manager.streams.info(`${name.toUpperCase()}_HISTORY`)).state.messages,
    /** As if the process died after this many more requests. */
    dieAfter(requests: number) {
      client.retry = (request) =>
        requests-- > 0 ? retry.call(client, request) as never : Promise.reject(new Error("dead"));
    },
    /** The next commit is stored, but its answer never comes. */
    loseAnswer() {
      jetstream.publish = async (subject, ...rest) => {
        const answer = await publish.call(jetstream, subject, ...rest);
        if (!subject.endsWith(".log")) return answer;
        jetstream.publish = publish;
        throw new Error("timeout");
      };
    },
    [Symbol.asyncDispose]: () => store.close(),
  });
}

testWith("nats-server", "the store on JetStream", async (t) => {
  await using nats = await startNats();

  await t.step(
    "refuses an old owner that has read nothing since, and keeps none of it",
    async () => {
      await using old = await open(nats.url, "fence");
      await using successor = await open(nats.url, "fence");
      await old.write([write({}, { pieces: [piece("checkpoint", 0)] })]);
      await successor.takeOver("g", "r");
      const before = await successor.messages();
      const late = { pieces: [piece("latest", 3, 1 << 20)], events: [event("e")] };
      assertEquals(await old.write([write({}, late)]), ["a"]);
      await until(async () => await successor.messages() === before, "its chunks to be deleted");
      assertEquals([ticks(await successor.history("a")), await pending(successor)], [
        [0],
        [],
      ]);
    },
  );

  await t.step("has a write whole or not at all, wherever its writer dies", async () => {
    await using successor = await open(nats.url, "death");
    const outcomes = new Set();
    for (const phase of ["live", "finished"] as const) {
      for (let requests = 0, done = false; !done; requests++) {
        const ids = { instance: `${phase}${requests}`, room: `${phase}${requests}` };
        await using dying = await open(nats.url, "death");
        dying.dieAfter(requests);
        const pieces = [piece("checkpoint", 0, 300_000), piece("journal", 1)];
        const all = { record: new Uint8Array(3), pieces, events: [event("e")] };
        done = await dying.write([write({ ...ids, phase }, all)]).then(() => true, () => false);
        const taken = await successor.takeOver("g", ids.room);
        const found = [await successor.history(ids.instance), await pending(successor)];
        const stored = found[0].length > 0;
        outcomes.add(`${phase} ${stored} ${done}`);
        assertEquals(found, stored ? [pieces, all.events] : [[], []]);
        assertEquals(taken?.record, stored && phase === "live" ? all.record : undefined);
        const next = write({ ...ids, instance: `next-${ids.instance}` });
        assertEquals((await successor.write([next])).length, taken ? 1 : 0);
        await successor.acknowledge(["e"]);
      }
    }
    assertEquals(outcomes.size, 6, "some died before the commit, some after it, and some did not");
  });

  await t.step("stores once what is written twice because an answer was lost", async () => {
    await using store = await open(nats.url, "twice");
    await store.write([write({}, { pieces: [piece("checkpoint", 0)] })]);
    store.loseAnswer();
    assertEquals((await store.takeOver("g", "r"))?.meta.epoch, 2);
    const pieces = [piece("journal", 4), piece("latest", 4), piece("journal", 8)];
    store.loseAnswer();
    await store.write([write({ epoch: 2 }, { pieces })]);
    const last = write({ epoch: 2, phase: "finished" }, {
      pieces: [...pieces, piece("journal", 9)],
    });
    assertEquals([await store.write([last]), await store.write([last])], [[], []]);
    assertEquals(ticks(await store.history("a")), [0, 4, 4, 8, 9]);
    assertEquals((await store.list())[0].bytes, 50);
  });

  await t.step("loads a room without reading its history", async () => {
    await using store = await open(nats.url, "long");
    for (let tick = 0; tick < 300; tick++) {
      await store.write([
        write({}, { pieces: [piece(tick % 99 ? "journal" : "checkpoint", tick)] }),
      ]);
    }
    const before = store.client.connection.stats().outMsgs;
    assertEquals(ticks((await store.takeOver("g", "r"))!.pieces), [297, 298, 299]);
    assert(store.client.connection.stats().outMsgs - before < 10);
    assertEquals((await store.history("a")).length, 300);
    await store.prune({ ...KEEP_ALL, roomBytes: 1500 }, 0);
    assertEquals(ticks(await store.history("a"))[0], 198);
    assert(await store.messages() < 110);
  });

  await t.step("leaves nothing of a room past retention, nor of a large event", async () => {
    await using store = await open(nats.url, "tidy");
    const events = [event("odd id.*>", 2 << 20)];
    const record = new Uint8Array(5);
    await store.write([write({}, { record, pieces: [piece("latest", 0, 600_000)], events })]);
    await store.write([write({ phase: "finished" })]);
    await until(async () => !(await store.subjects("history")).includes("a.record"));
    await store.prune({ ...KEEP_ALL, rooms: 0 }, 0);
    assertEquals(await pending(store), events);
    await store.acknowledge([events[0].id]);
    await until(async () => await store.messages() === 0);
    assertEquals(await store.subjects("index"), []);
  });

  await t.step("leaves a room alone whose last commit is a newer release's", async () => {
    await using store = await open(nats.url, "newer");
    await store.write([write()]);
    const history = new Stream(store.client, "history");
    const { bytes } = (await history.last("a.log"))!;
    await history.add("a.log", bytes.with(4, 2));
    await assertRejects(() => store.takeOver("g", "r"), Error, "has format 2");
    assertEquals(await store.messages(), 2);
  });

  await t.step("agrees with SQLite on any run of writes, takeovers and cuts", async () => {
    await using a = await open(nats.url, "model");
    await using b = await open(nats.url, "model");
    await using model = Object.assign(new SqliteStore(IN_MEMORY), {
      [Symbol.asyncDispose]: () => model.close(),
    });
    const kinds = fc.constantFrom("journal", "journal", "latest", "checkpoint");
    const step = fc.record({
      kinds: fc.array(kinds, { maxLength: 3 }),
      then: fc.constantFrom("play", "play", "move", "go back", "cut"),
    });
    let runs = 0;
    const property = fc.asyncProperty(fc.array(step, { maxLength: 12 }), async (steps) => {
      const ids = { instance: `i${runs}`, room: `r${runs++}` };
      let [store, epoch, tick, savedTick] = [a, 1, 0, 0];
      for (const { kinds, then } of [{ kinds: ["checkpoint"], then: "play" }, ...steps]) {
        const pieces = kinds.map((kind) =>
          piece(kind as Piece["kind"], kind === "journal" ? ++tick : savedTick = tick)
        );
        if (then === "go back") pieces.push(piece("checkpoint", tick = savedTick));
        for (const it of [store, model]) {
          assertEquals(await it.write([write({ ...ids, epoch, tick }, { pieces })]), []);
          if (then === "cut") await it.prune({ ...KEEP_ALL, roomBytes: 1 }, 0);
        }
        if (then !== "move") continue;
        [store, epoch] = [store === a ? b : a, epoch + 1];
        assertEquals(await store.takeOver("g", ids.room), await model.takeOver("g", ids.room));
      }
      assertEquals(await b.history(ids.instance), await model.history(ids.instance));
      assertEquals(await b.find("g", ids.room), await model.find("g", ids.room));
      for (const it of [store, model]) {
        await it.write([write({ ...ids, epoch, phase: "finished" })]);
        await it.prune({ ...KEEP_ALL, rooms: 0 }, 0);
      }
    });
    await fc.assert(property, { seed: 9, numRuns: 40 });
  });
});
