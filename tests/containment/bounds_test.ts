/** What a stalled hook, clients who never read and greedy addresses can take. */
import { defineGame, defineSchema, t } from "tickwire";
import { simulate } from "tickwire/testing";
import galaxy from "../../games/galaxy/game.ts";
import { VERSION } from "../../server/base/installation.ts";
import { encodeEvent } from "../../server/persistence/formats.ts";
import { readSources } from "../../server/store/sources.ts";
import { buildOf } from "../../server/store/build.ts";
import { Quotas } from "../../server/gateway/quotas.ts";
import { VirtualClock } from "../../testing/virtual_clock.ts";
import { folderOf } from "../server/fixtures.ts";
import { write } from "../store/contract.ts";
import { CrashingRig } from "../store/crashing_rig.ts";
import { assert, assertEquals, assertStringIncludes, assertThrows } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { faulty } from "./faulty.ts";

const read = async (rig: CrashingRig, path: string) => await (await rig.request(path)).json();

testWith("permissions", "a result passes 10,500 events that the hook never finishes", async () => {
  await using rig = new CrashingRig(faulty());
  const [results, logs]: Loose[][] = [[], []];
  const onEvent = (event: Loose) => event.name ? new Promise(() => {}) : results.push(event.result);
  await rig.restart({
    onEvent,
    log: ({ message }: Loose) => logs.push(message),
    limits: { eventMs: 20_000 },
  });
  const ann = await rig.join();
  for (let half = 0; half < 2; half++) {
    await rig.act(ann, "flood", { events: 5250 });
    await rig.run(500);
  }
  await rig.act(ann, "finish");
  await rig.run(12_000);
  const { status, events } = await read(rig, "/healthz");
  assertEquals([results, status, events.ok, events.pending], [[0], "degraded", false, 10_000]);
  assertEquals(logs, [
    "The onEvent hook is behind, so events wait in the store",
    "The onEvent hook has stalled",
  ]);
  await rig.run(10_000);
  const metrics = await (await rig.request("/metrics")).text();
  for (const line of ["tickwire_events_ok 0", "tickwire_event_timeouts_total 10000"]) {
    assertStringIncludes(metrics, line);
  }
});

testWith(
  "permissions",
  "events of a game that is not served block none, and have a bound",
  async () => {
    await using rig = new CrashingRig(faulty());
    const event = (game: string, id: string, type = "game_event") =>
      encodeEvent({ type, id, game, room: "r", host: "server", tick: 1 } as Loose);
    const old = Array.from({ length: 11_000 }, (_, at) => event("gone", `old ${at}`));
    await rig.store.write([
      write({}, {
        events: [event("gone", "result", "room_closed"), ...old, event("faulty", "new")],
      }),
    ]);
    await rig.restart({ limits: { storedEvents: 500 } });
    await rig.run(1000);
    const left = (await rig.store.pendingEvents(1000)).map(({ id }) => id);
    assertEquals([rig.events.map(({ id }) => id), left[0], left.at(-1), left.length], [
      ["new"],
      "result",
      "old 10999",
      499,
    ]);
    assertEquals((await read(rig, "/healthz")).events.dropped, 10_502);
  },
);

testWith(
  "permissions",
  "spectators who never read share a bound, and players play on",
  async () => {
    await using rig = new CrashingRig(faulty());
    const unsentBytes = 8 << 20;
    await rig.restart({ limits: { unsentBytes } });
    const ann = await rig.join({ variation: 3 });
    const links = Array.from({ length: 150 }, () => rig.device());
    for (const link of links) {
      link.set({ roundTripMs: 10, bytesPerSecond: 100 });
      link.dial("", { open() {}, message() {}, close() {} });
      link.inject('{"type":"join","role":"watch"}');
    }
    let most = 0;
    for (let look = 0; look < 20; look++) {
      await rig.run(200);
      most = Math.max(most, links.reduce((sum, link) => sum + link.down!.backlog, 0));
    }
    assert(most > unsentBytes / 2 && most <= unsentBytes, `${most} bytes were unsent`);
    assertEquals((await read(rig, "/healthz")).status, "overloaded");
    assertEquals([await rig.act(ann, "earn"), (await rig.join()).session.player], [
      { ok: true },
      1,
    ]);
  },
);

Deno.test("galaxy rations the rooms that clients make", () => {
  const quotas = new Quotas({}, new VirtualClock());
  const open = (network: string) => quotas.room({ network, loopback: false }, galaxy as Loose);
  const [release] = [open("a"), open("a")];
  assertThrows(() => open("a"), Error, "from your address: the limit is 2 (clientRooms)");
  for (const network of "bcdefg") open(network);
  assertThrows(() => open("h"), Error, "on this server: the limit is 8");
  quotas.room(undefined, galaxy as Loose);
  release();
  open("h");
  assertEquals(quotas.counts.rooms, 9);
});

testWith("permissions", "a long list of rooms is cached, and can be paged", async () => {
  await using rig = new CrashingRig(faulty());
  const ids = Array.from({ length: 250 }, (_, at) => `room-${at}`);
  await rig.store.write(ids.map((room) => write({ game: "faulty", room, instance: room })));
  await rig.restart();
  const whole = await rig.request("/api/rooms");
  assertEquals((await whole.json()).rooms.length, 250);
  const headers = { "if-none-match": whole.headers.get("etag")! };
  assertEquals((await rig.request("/api/rooms", { headers })).status, 304);
  const paged = [];
  for (let next = ""; next !== null;) {
    const page = await read(rig, `/api/rooms?game=faulty&limit=100&after=${next}`);
    paged.push(...page.rooms.map(({ room }: Loose) => room));
    next = page.next;
  }
  assertEquals(paged, ids.toSorted());
  assertEquals([
    (await read(rig, "/api/rooms?game=other")).rooms,
    (await rig.request("/api/rooms?limit=0")).status,
  ], [[], 400]);
});

testWith("permissions", "one address cannot hold both places for downloads", async () => {
  await using rig = new CrashingRig(faulty({ publishRecordings: true }));
  await rig.restart();
  await rig.act(await rig.join(), "finish");
  await rig.run(500);
  const [{ id }] = (await read(rig, "/api/recordings")).recordings;
  const asked = ["192.0.2.1", "192.0.2.1", "192.0.2.2"].map((from) =>
    rig.request(`/api/recordings/${id}`, {}, from)
  );
  assertEquals((await Promise.all(asked)).map(({ status }) => status), [200, 429, 200]);
});

testWith(
  "permissions",
  "the build hash covers what a game imports, and not Tickwire's source",
  async () => {
    const game = `import { defineGame, defineSchema } from "tickwire";
    import { speed } from "./speed.ts";
    export default defineGame(defineSchema({ name: "g", tickRate: 0 }), { seats: 1, step: () => void speed });`;
    const builds = [];
    for (const speed of [1, 1, 2]) {
      await using folder = await folderOf({
        "game.ts": game,
        "speed.ts": `export const speed = ${speed};`,
      });
      const url = new URL(`file://${folder.path}/game.ts`);
      assertEquals(readSources(url).size, 2);
      builds.push(buildOf((await import(url.href)).default));
    }
    assertEquals([builds[0] === builds[1], builds[1] === builds[2]], [true, false]);
    assertEquals(
      VERSION,
      JSON.parse(await Deno.readTextFile(new URL("../../deno.json", import.meta.url))).version,
    );
  },
);

Deno.test("one owner's many entities are listed in order, through spawns and removals", () => {
  const schema = defineSchema({ name: "many", tickRate: 20, entities: { dot: t.position() } });
  const match = simulate(defineGame(schema, {
    seats: 1,
    join(world, owner) {
      const dots = Array.from({ length: 4000 }, () => world.spawn("dot", {}, { owner }));
      for (const dot of dots) if (dot.id % 2) world.remove(dot);
    },
  }));
  const session = match.join();
  const ids = Array.from({ length: 2000 }, (_, at) => 2 * at + 2);
  for (const dots of [match.world.owned(0, "dot"), session.owned("dot")]) {
    assertEquals(dots.map(({ id }) => id), ids);
  }
});
