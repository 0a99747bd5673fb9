import { setImmediate } from "node:timers";
import type { Dial } from "tickwire/client";
import { connect } from "tickwire/host";
import { MAINTENANCE_MS, RETURN_MS } from "../../server/rooms/maintenance.ts";
import { VirtualClock } from "../../testing/virtual_clock.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { counter, TICK_RATE } from "../store/games/counter.ts";
import { getJson, play } from "../store/processes.ts";
import { localCluster } from "./rig.ts";
import { follow } from "./scenarios.ts";

const leaseMs = 1000;
const roomsOn = async ({ url }: { url: string }) => (await getJson(`${url}/healthz`)).rooms;

testWith(
  "permissions",
  "an outage longer than the lease stops a room, and loses none of it",
  async () => {
    await using cluster = await localCluster({ games: [counter(TICK_RATE)], leaseMs });
    const node = await cluster.add();
    using player = await play(node.url, "ticks");
    node.cutOff = true;
    await player.act("add", {});
    await until(() => player.status === "reconnecting");
    assertEquals(await roomsOn(node), 0);
    const { tick } = player;
    node.cutOff = false;
    await until(() => player.status === "connected");
    assert(player.tick >= tick);
    assertEquals(player.state.count, 1);
  },
);

testWith(
  "permissions",
  "a node that is cut off stops its room before another starts it",
  async () => {
    await using cluster = await localCluster({ games: [counter(TICK_RATE)], leaseMs });
    const owner = await cluster.add();
    using player = await play(owner.url, "ticks");
    await player.act("add", {});
    const successor = await cluster.add();
    const { tick } = player;
    await until(() => player.tick > tick + TICK_RATE * 0.6, "the count to be stored");
    owner.cutOff = true;
    await player.act("add", {});
    await until(async () => await roomsOn(successor) === 1, "the room to resume unasked");
    assertEquals(await roomsOn(owner), 0);

    // What it had not stored is now never written, and it serves again as a new node.
    owner.cutOff = false;
    const { first, url } = await follow(`${owner.url}/play/ticks/r`, { role: "watch" });
    assertEquals([cluster.at(url), first.state.count], [successor, 1]);
    await until(async () =>
      cluster.at((await follow(`${owner.url}/play/ticks/${crypto.randomUUID()}`)).url) === owner
    );
  },
);

testWith("permissions", "an event is delivered again only when its node is gone", async () => {
  // A node that starts looks for undelivered events if it is in charge, which is an even chance.
  for (let looked = false, tries = 0; !looked; tries++) {
    assert(tries < 40, "No node ever looked");
    const heard: string[] = [];
    await using cluster = await localCluster({ games: [counter(0)], limits: { closeMs: 100 } });
    const owner = await cluster.add({ onEvent: () => new Promise(() => heard.push("owner")) });
    using player = await play(owner.url, "turns");
    await player.act("add", {});
    const { calls } = await cluster.add({ onEvent: () => void heard.push("heir") });
    const looks = () => calls.filter((name) => name === "pendingEvents").length;
    await roomsOn(owner);
    looked = looks() > 0;
    if (!looked) continue;
    await until(
      () => calls.lastIndexOf("ask") > calls.indexOf("pendingEvents"),
      "it to ask the owner",
    );
    await roomsOn(owner);
    assertEquals(heard, ["owner"]);
    await owner.close();
    await until(() => heard.includes("heir"));
  }
});

testWith("permissions", "a room that moves goes to the game's newest version", async () => {
  const versioned = (version: number) => ({ games: [counter(0, { version, migrate() {} })] });
  await using cluster = await localCluster(versioned(2));
  const [busy, owner] = [await cluster.add(), await cluster.add()];
  const rooms = await Promise.all([..."abcd"].map((id) => follow(`${busy.url}/play/turns/${id}`)));
  await cluster.add(versioned(1));
  await owner.close();
  const { client } = rooms.find(({ url }) => cluster.at(url) === owner)!;
  assertEquals(cluster.at((await client.next("error")).url), busy);
});

testWith("permissions", "a player-hosted room moves with its host and guests", async () => {
  const game: Loose = counter(0, { playerHosting: true });
  await using cluster = await localCluster({ games: [game] });
  const owner = await cluster.add();
  const host: Loose = await connect(game, { url: owner.url, room: "r", host: "player" });
  await cluster.add();
  using guest = await play(owner.url, "turns");
  try {
    await guest.act("add", {});
    await owner.close();
    await until(async () => (await guest.act("add", {})).ok, "the guest to play again");
    assertEquals([host.isHost, guest.state.count], [true, 2]);
  } finally {
    host.disconnect();
  }
});

testWith("permissions", "a room between two nodes is not closed as abandoned", async () => {
  await using cluster = await localCluster({ games: [counter(0)], leaseMs: 300_000 });
  const clock = new VirtualClock();
  const heard: string[] = [];
  const maintenance = await cluster.add({ onEvent: ({ type }) => void heard.push(type) }, {
    clock,
  });
  async function pass(durationMs: number) {
    for (let passedMs = 0; passedMs < durationMs; passedMs += 1000) {
      clock.run(1000);
      await new Promise((resolve) => setImmediate(resolve));
    }
  }
  await pass(RETURN_MS);

  // It sees nothing of the other node, so nobody has taken the room on by its next round.
  maintenance.cutOff = true;
  const owner = await cluster.add({}, { handsOver: () => false });
  const { client, first } = await follow(`${owner.url}/play/turns/r`);
  using _ = client;
  assertEquals(first.type, "hello");
  await owner.close();
  maintenance.cutOff = false;
  await pass(2 * MAINTENANCE_MS);
  assertEquals(heard, []);
  await pass(RETURN_MS);
  await until(
    async () => heard.includes("room_closed") || void await pass(1),
    "a room that nobody came back to to close",
  );
});

testWith(
  "permissions",
  "a node that is cut off keeps neither its players nor an event's id",
  async () => {
    const heard: Loose[] = [];
    const onEvent = (event: Loose) => void heard.push(event);
    await using cluster = await localCluster({ games: [counter(0)], leaseMs: 2000, onEvent });
    const owner = await cluster.add();
    const dialled: unknown[] = [];
    let told = false;
    const dial: Dial = (url, listener) => {
      dialled.push(cluster.at(url));
      const socket = new WebSocket(url);
      socket.binaryType = "arraybuffer";
      socket.onopen = listener.open;
      socket.onclose = listener.close;
      socket.onmessage = ({ data }) => {
        told ||= /"urls":\["/.test(data);
        listener.message(typeof data === "string" ? data : new Uint8Array(data));
      };
      return socket as Loose;
    };
    using player = await play(owner.url, "turns", { dial });
    const successor = await cluster.add();
    await until(() => told, "the player to hear of the other node");
    owner.cutOff = true;
    await player.act("add", {});
    await until(async () => await roomsOn(successor) === 1, "the room to resume without that move");
    assertEquals(heard, []);
    await until(async () => (await player.act("add", {})).ok, "the player's return");
    assertEquals(dialled.slice(0, 2), [owner, successor]);
    await until(() => heard.length > 0);
    assertEquals(heard.map(({ data }) => data), [{ count: 1 }]);
  },
);

testWith("permissions", "the events of a short outage are delivered after it", async () => {
  const heard: Loose[] = [];
  const onEvent = ({ data }: Loose) => void heard.push(data);
  await using cluster = await localCluster({ games: [counter(0)], leaseMs: 60_000, onEvent });
  const node = await cluster.add();
  using player = await play(node.url, "turns");
  node.cutOff = true;
  await player.act("add", {});
  await player.act("add", {});
  node.cutOff = false;
  await until(() => heard.length === 2);
  assertEquals(heard, [{ count: 1 }, { count: 2 }]);
});
