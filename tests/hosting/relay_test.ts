import { mock } from "node:test";
import { closeRoom, connect } from "tickwire/host";
import { ValueError } from "../../wire/errors.ts";
import { assert, assertEquals, assertRejects, assertThrows } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { type Loose, RawClient, spawnServer } from "../support/server.ts";
import { heard, relayTest, vault } from "./rig.ts";

const unrunnable = vault({
  join() {
    throw new Error("The server ran the game");
  },
});

relayTest("the creator is player 0 and hosts; the server runs nothing", vault(), async (rig) => {
  const tabs = await rig.party();
  assertEquals(tabs.map(({ session }) => [session.player, session.isHost, session.room.host]), [
    [0, true, "player"],
    [1, false, "player"],
    [2, false, "player"],
  ]);
  for (const tab of tabs) assertEquals(await rig.act(tab, "add"), { ok: true });
  await rig.run(60_000);
  assertEquals(tabs.map(({ session }) => session.state.count), [3, 3, 3]);
  assertEquals(tabs.flatMap(({ hosts }) => hosts), []);
}, { games: [unrunnable] });

relayTest("a game must opt in", vault({ playerHosting: false }), async (rig) => {
  await assertRejects(() => rig.join({ host: "player" }), Error, 'join.host must be "server"');
});

relayTest("a relay with no code holds guests to its seats and schema", vault(), async (rig) => {
  await assertRejects(() => rig.join(), Error, 'join.host must be "player"');
  const [, , third] = await rig.party();
  assertEquals([third.session.player, third.session.why], [null, "full"]);
  await assertRejects(
    () => rig.join({ game: vault({ tickRate: 5 }) }),
    Error,
    "tickRate is 5 in the page",
  );
}, { games: [], relay: [{ name: "vault", seats: 2 }] });

relayTest("a seat that the host's game lacks is taken back", vault({ seats: 1 }), async (rig) => {
  const host = await rig.join({ host: "player" });
  await assertRejects(() => rig.join(), Error, "only 1 seats");
  assertEquals(await rig.act(host, "add"), { ok: true });
}, { games: [], relay: [{ name: "vault", seats: 2 }] });

relayTest("a guest gets its own view, and its host no token or address", vault(), async (rig) => {
  const [host, ann, bob] = await rig.party({ format: "plain", auth: "hunter2" });
  const watcher = await rig.join({ role: "watch", format: "plain" });
  ann.link.drop();
  await rig.run(2000);
  assertEquals([ann.session.status, ann.session.state.data], ["connected", { rank: 7 }]);
  for (const owner of [host, ann, bob]) {
    for (const tab of [ann, bob, watcher]) {
      assertEquals(heard(tab).includes(owner.session.state.secret), tab === owner);
    }
    assertEquals(heard(host).includes(owner.session.token), owner === host);
  }
  assert(heard(host).includes("rank") && !/192\.0\.2|hunter2/.test(heard(host)));
}, { authenticate: () => ({ rank: 7 }) });

relayTest("a guest cannot speak as anyone else, or as the host", vault(), async (rig) => {
  const [host] = await rig.party();
  const guest = await rig.raw({ host: "player", canHost: true });
  guest.send({ type: "action", name: "add", data: {}, player: 0, channel: 2 });
  await rig.run(2000);
  assertEquals(rig.events.map(({ data }) => data), [{ by: 3 }]);
  guest.tunnel(["ended", false], ["kicked", 2, "out"]);
  await rig.run(2000);
  assertEquals([guest.events("hosting"), host.end, rig.events.length], [[], undefined, 1]);
});

relayTest("an undecodable action costs the guest, not the host", vault(), async (rig) => {
  const [host, ann] = await rig.party();
  const guest = await rig.raw({ format: "compact" });
  guest.send({ type: "action", name: "kick", data: { player: "x" }, id: 1 });
  await rig.run();
  guest.send(Uint8Array.of(1, 1, 16, 255, 255));
  await rig.run();
  assertEquals([guest.events("error").at(-1).code, guest.closed], ["bad_message", true]);
  assertEquals([await rig.act(ann, "add"), host.session.state.count], [{ ok: true }, 1]);
});

relayTest("the host's game kicks a guest, and its token with it", vault(), async (rig) => {
  const [host, ann, bob] = await rig.party();
  const { token } = ann.session;
  await rig.act(bob, "kick", { player: 1 });
  await rig.run();
  assertEquals([ann.end.reason.code, ann.end.reason.message], ["kicked", "out"]);
  await assertRejects(() => rig.join({ token }), Error, "holds no seat");
  assertEquals((await rig.join()).session.player, 1);
  await rig.act(bob, "kick", { player: 0 });
  await rig.run();
  assertEquals([host.end.reason.code, bob.end.reason.code], ["kicked", "room_closed"]);
  assertEquals(host.storage.hostKey, undefined);
});

relayTest("commands go in; events and the result come out", vault(), async (rig) => {
  const [host, ann] = await rig.party();
  await assertRejects(() => rig.server.command("vault", "r", "nope"), ValueError);
  await rig.server.command("vault", "r", "set", { count: 40 });
  await rig.act(ann, "add");
  await rig.act(host, "finish");
  await rig.run();
  assertEquals(rig.events.map((it) => [it.type, it.host, it.data ?? it.result]), [
    ["game_event", "player", { by: 1 }],
    ["room_closed", "player", { count: 41 }],
  ]);
  assertEquals([ann.end.result, host.end.result], [{ count: 41 }, { count: 41 }]);
});

relayTest("a fault on the host ends the room, and its text stays there", vault(), async (rig) => {
  const [, ann] = await rig.party();
  const logged = mock.method(console, "error", () => {});
  await rig.act(ann, "crash").finally(() => logged.mock.restore());
  await rig.run();
  assertEquals([ann.end.reason.code, rig.events[0].type], ["room_failed", "room_failed"]);
  assertEquals([logged.mock.callCount(), heard(ann).includes("rules broke")], [1, false]);
});

relayTest("a command fails while the host is away", vault(), async (rig) => {
  (await rig.join({ host: "player" })).session.disconnect({ keepSeat: true });
  await rig.run();
  await assertRejects(() => rig.server.command("vault", "r", "set", { count: 1 }), Error, "away");
});

relayTest("closeRoom ends it at once, and only for the host", vault(), async (rig) => {
  const [host, ann] = await rig.party();
  assertThrows(() => closeRoom(ann.session), Error, "not its connected host");
  closeRoom(host.session);
  await rig.run();
  assertEquals([ann.end.reason.code, "result" in ann.end, ann.hosts], ["room_closed", false, []]);
  assertEquals([host.end.clean, host.storage.size], [true, 0]);
});

relayTest("a host who leaves does not make guests wait", vault(), async (rig) => {
  const [host, ann] = await rig.party();
  host.session.disconnect();
  await rig.run();
  assertEquals([ann.end.reason.message, host.storage.size], ["The host has left", 0]);
});

testWith("permissions", "--relay carries a room over real sockets", async () => {
  await using server = await spawnServer(["--relay", "vault:4"]);
  using raw = await RawClient.join(`${server.url}/play/vault/raw`, { host: "player" });
  const { type, player, token } = await raw.first();
  assertEquals([type, player, token.length], ["hosting", 0, 32]);

  const host: Loose = await connect(vault(), { url: server.url, host: "player" });
  try {
    using guest = await RawClient.join(`${server.url}/play/vault/${host.room.id}`);
    assertEquals((await guest.first()).you.player, 1);
    guest.send({ type: "action", name: "add", data: {} });
    await until(() => host.state.count === 1);
    closeRoom(host);
    assertEquals((await guest.next("error")).code, "room_closed");
  } finally {
    host.disconnect();
  }
});
