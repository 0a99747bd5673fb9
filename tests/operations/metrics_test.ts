import { createLogger } from "../../server/base/log.ts";
import { TickLagMonitor } from "../../server/metrics/tick_lag.ts";
import { act, ManualClock, pawns, rig } from "../server/fixtures.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";

/** Every sample by its name and labels. Each must belong to a family that was declared. */
async function scrape(url: string) {
  const text = await (await fetch(`${url}/metrics`)).text();
  const values: Record<string, number> = {};
  for (const line of text.trimEnd().split("\n").filter((it) => !it.startsWith("#"))) {
    const [, series, name, value] = /^((\w+)(?:\{(?:\w+="[\w.+-]+",?)+\})?) ([\d.e+-]+)$/.exec(
      line,
    )!;
    assert(text.includes(`# TYPE ${name.replace(/_(bucket|sum|count)$/, "")} `), line);
    assert(!(series in values), line);
    values[series] = Number(value);
  }
  return values;
}

const ofPawns = (values: Record<string, number>, ...names: string[]) =>
  names.map((name) => values[`tickwire_${name}{game="pawns"}`]);

testWith("permissions", "metrics count what happened, and outlast the room", async () => {
  await using it = await rig();
  const { client } = await it.enter("secret-room", { name: "Ada", private: true });
  const { client: watcher } = await it.enter("secret-room", { role: "watch" });
  await (await it.open("/play/made-up-game/r")).first();
  await it.call("/made-up-path");
  client.send({ type: "resync" });
  await it.tickUntil(() => client.events("hello").length === 2);
  const during = await scrape(it.server.url);
  assertEquals(ofPawns(during, "seats", "spectators", "resyncs_total"), [1, 1, 1]);
  assertEquals(during['tickwire_rooms{game="pawns",host="server"}'], 1);
  assertEquals(during.tickwire_connections, 2);
  assertEquals(during['tickwire_refusals_total{code="unknown_game"}'], 1);
  assertEquals(during['tickwire_refusals_total{code="not_found"}'], 1);
  assertEquals(during.tickwire_received_messages_total, 3);
  assert(during.tickwire_sent_bytes_total > JSON.stringify(watcher.messages[0]).length);
  assert(during.process_cpu_seconds_total > 0 && during.process_resident_memory_bytes > 1e6);
  assert(!/secret|made-up|Ada/.test(Object.keys(during).join()));

  client.send({ type: "resync" });
  await it.tickUntil(() => client.events("hello").length === 3);
  act(client, "crash");
  await it.tickUntil(() => client.closed);
  const names = ["seats", "resyncs_total", "rooms_opened_total", "rooms_failed_total"];
  assertEquals(ofPawns(await scrape(it.server.url), ...names), [0, 2, 1, 1]);
});

testWith(
  "permissions",
  "slow ticks fill the histogram, and /healthz says so until they end",
  async () => {
    let costMs = 3;
    const step = (): void => void (it.clock.nowMs += costMs);
    await using it = await rig({ games: [pawns({ step }).game] });
    const run = (ticks: number) => {
      const { clock } = it;
      for (const endMs = clock.nowMs + ticks * Math.max(20, costMs); clock.nowMs < endMs;) {
        clock
          .fire();
      }
    };
    await it.enter("r");
    run(50);
    const quick = await scrape(it.server.url);
    const [{ tick }] = await it.rooms();
    const bucket = (le: string) => quick[`tickwire_tick_seconds_bucket{game="pawns",le="${le}"}`];
    assertEquals([bucket("0.002"), bucket("0.004"), bucket("+Inf")], [0, tick, tick]);
    assertEquals(ofPawns(quick, "tick_seconds_count", "tick_overruns_total"), [tick, 0]);
    assertEquals(Math.round(1000 * ofPawns(quick, "tick_seconds_sum")[0]), 3 * tick);
    assertEquals((await it.health()).status, "ok");

    costMs = 40;
    run(200);
    const { status, body } = await it.call("/healthz");
    assertEquals([status, body.status, body.ticks.ok], [200, "overloaded", false]);
    const slow = await scrape(it.server.url);
    assertEquals(ofPawns(slow, "tick_overruns_total"), [(await it.rooms())[0].tick - tick]);
    assertEquals(slow['tickwire_status{status="overloaded"}'], 1);

    costMs = 1;
    run(600);
    assertEquals((await it.health()).status, "ok");
    assertEquals(it.logs.map(({ message }) => message).filter((text) => text.startsWith("Ticks")), [
      "Ticks are falling behind",
      "Ticks are on time again",
    ]);
  },
);

Deno.test("a short stall is not overload, a long one is, and idleness heals it", () => {
  const tickLag = new TickLagMonitor(createLogger({ log() {} }));
  tickLag.note(0, 0);
  tickLag.note(2500, 2480);
  assertEquals(tickLag.read(3000), { ok: true, lateSeconds: 2 });
  tickLag.note(9000, 6000);
  assertEquals(tickLag.read(9000).ok, false);
  assertEquals(tickLag.read(1e9), { ok: true, lateSeconds: 0 });
});

testWith("permissions", "/healthz is a 503 while the server stops", async () => {
  const { serveOn } = await import("../../server/start_server.ts");
  const { openStore } = await import("../../server/store/sqlite/open_store.ts");
  const opened = openStore(":memory:", createLogger());
  const { promise: released, resolve: release } = Promise.withResolvers<void>();
  const write = opened.store.write.bind(opened.store);
  let writing = false;
  opened.store.write = (writes) => (writing = true, released.then(() => write(writes)));
  await using server = await serveOn(
    { clock: new ManualClock(), store: { ...opened, durable: true } },
    { games: [pawns().game], port: 0 },
  );
  await (await fetch(`${server.url}/api/games/pawns/match`, { method: "POST" })).json();
  await until(() => writing);
  server.close();
  const response = await fetch(`${server.url}/healthz`);
  const { status } = await response.json();
  release();
  assertEquals([response.status, status], [503, "stopping"]);
});
