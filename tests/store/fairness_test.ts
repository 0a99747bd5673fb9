/** What one client can make the store do, and keep it from doing for others. */
import { createLogger } from "../../server/base/log.ts";
import { HookRunner } from "../../server/hooks/hook_runner.ts";
import type { RoomEvent } from "../../server/hooks/hooks.ts";
import { EventOutbox, EVENTS_IN_FLIGHT_MAX } from "../../server/persistence/event_outbox.ts";
import { decodeRecord } from "../../server/persistence/formats.ts";
import { REPLAY_LIMITS } from "../../server/replay/repository.ts";
import { encodeFromHost, type FromHost } from "../../wire/protocol/tunnel.ts";
import { ManualClock } from "../server/fixtures.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { type Loose, RawClient } from "../support/server.ts";
import { counter } from "./games/counter.ts";
import { boot, newStore } from "./rig.ts";
import { LIMITS } from "../../server/base/limits.ts";
import { Forwards } from "../../server/persistence/forwards.ts";

testWith("permissions", "player hosts' events leave room for the server's own", async () => {
  const heard = new Set<string>();
  const onEvent = ({ id }: RoomEvent) => new Promise(() => heard.add(id));
  const log = createLogger();
  const store = newStore();
  const outbox = new EventOutbox(
    store,
    new HookRunner({ onEvent }, new ManualClock(), log),
    log,
    LIMITS.storedEvents,
    new Forwards(store, {} as never),
  );
  const event = { type: "room_closed", game: "g", room: "r", tick: 1, result: null } as const;
  for (let i = 0; i < EVENTS_IN_FLIGHT_MAX; i++) {
    outbox.deliver({ ...event, id: `${i}`, host: "player" });
  }
  outbox.deliver({ ...event, id: "result", host: "server" });
  await store.close();
  assertEquals([heard.has("result"), heard.size], [true, EVENTS_IN_FLIGHT_MAX / 2 + 1]);
});

testWith("permissions", "a large relay record is paced, and a stop loses none of it", async () => {
  const store = newStore();
  const stored = async () => decodeRecord((await store.find("turns", "r"))!.record).relay!.state;
  await using rig = await boot(store, counter(0, { playerHosting: { migration: true } }));
  const { client } = await rig.enter({ host: "player" });
  const say = (item: FromHost) => client.socket.send(encodeFromHost([item]) as Loose);
  async function report(tick: number) {
    say(["status", tick, false]);
    await until(async () => (await rig.get("/api/rooms")).rooms[0].tick === tick);
  }
  say(["checkpoint", new Uint8Array(1 << 20)]);
  await report(1);
  await rig.tickUntil(async () => (await stored()).checkpoint, 200);
  const writtenAtMs = rig.clock.now();
  await report(2);
  await rig.tickUntil(async () => (await stored()).tick === 2, 200);
  assert(rig.clock.now() - writtenAtMs > 3000);
  await report(3);
  await rig.stop();
  assertEquals((await stored()).tick, 3);
});

testWith("permissions", "a replay that is given up counts until it has been read", async () => {
  const store = newStore();
  await using rig = await boot(store, counter(0, { publishRecordings: true }));
  (await rig.enter()).client.send({ type: "action", name: "finish" });
  const { id } = await rig.tickUntil(async () => (await rig.get("/api/recordings")).recordings[0]);
  const url = `${rig.server.url}/replay/play/turns/${id}`;
  const history = await store.history(id);
  const disk = Promise.withResolvers<typeof history>();
  let reads = 0;
  store.history = () => (reads++, disk.promise);
  for (let i = 1; i <= REPLAY_LIMITS.open; i++) {
    const client = await RawClient.join(url);
    await until(() => reads === i);
    await client.close();
  }
  using refused = await RawClient.join(url);
  await until(() => refused.messages.length > 0 || reads > REPLAY_LIMITS.open);
  assertEquals(refused.messages[0]?.code, "rate_limited");
  disk.resolve(history);
  await rig.tickUntil(async () => {
    using client = await RawClient.join(url);
    return (await rig.tickUntil(() => client.messages[0])).type !== "error";
  });
});

testWith("permissions", "watching a standing room's match reads no history again", async () => {
  const store = newStore();
  const publishRecordings = { matchOver: (state: Loose) => state.count > 0 };
  await using rig = await boot(store, counter(0, { publishRecordings, standingRooms: ["r"] }));
  await (await rig.enter()).act("add");
  let listing: Loose;
  rig.get("/api/recordings").then((answer) => listing = answer);
  const { id } = (await rig.tickUntil(() => listing)).recordings[0];
  store.history = () => Promise.reject(new Error("It was read again"));
  using client = await RawClient.join(`${rig.server.url}/replay/play/turns/${id}`);
  assertEquals((await rig.tickUntil(() => client.messages[0])).type, "playback");
});
