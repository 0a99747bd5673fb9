import { closeRoom, hostState } from "tickwire/host";
import { assertEquals, assertRejects } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { crash, MIGRATES, relayTest, vault } from "./rig.ts";

const hosting = (...tabs: Loose[]) => tabs.map(({ session }) => session.isHost);

for (const tickRate of [0, 20]) {
  const game = vault({ ...MIGRATES, tickRate });
  relayTest(`at ${tickRate} Hz a room migrates twice, and loses nothing`, game, async (rig) => {
    const [host, ann, bob] = await rig.party();
    await rig.act(bob, "add");
    await rig.act(bob, "arm");
    await rig.run(1500);
    const { secret } = bob.session.state;
    crash(host);
    await rig.run(29_000);
    assertEquals(hosting(ann, bob), [false, false]);
    await rig.run(2000);
    assertEquals([hosting(ann, bob), ann.hosts], [[true, false], [null, 1]]);
    await rig.act(bob, "add");
    ann.session.disconnect();
    await rig.run(200);
    assertEquals([hosting(bob), bob.hosts], [[true], [null, 1, null, 2]]);
    assertEquals(bob.session.state, { count: 2, rung: false, secret, data: null });
    await rig.run(20_000);
    assertEquals(bob.session.state.rung, true);
    const back = await rig.join({ storage: host.storage, host: "player" });
    assertEquals([back.session.isHost, back.session.state.count], [false, 2]);
  });
}

const game = vault(MIGRATES);
const BRIEF = { hostWaitMs: 3000 };

relayTest("a room comes back to an earlier host as it is now", game, async (rig) => {
  const host = await rig.join({ host: "player" });
  const ann = await rig.join();
  const old = { token: host.session.token, hostState: hostState(host.session) };
  crash(host);
  await rig.run(4000);
  await rig.act(ann, "add");
  const back = await rig.join({ ...old, storage: host.storage });
  assertEquals([back.session.player, ...hosting(back, ann)], [0, false, true]);
  ann.session.disconnect();
  await rig.run();
  assertEquals([back.session.isHost, back.session.state.count], [true, 1]);
  crash(back);
  await assertRejects(() => rig.join(old), Error, "another player has hosted since");
  assertEquals((await rig.join({ token: old.token })).session.state.count, 1);
}, BRIEF);

relayTest("the relay's copy mends a state that is behind or damaged", game, async (rig) => {
  const [host, ann] = await rig.party();
  const old = { token: host.session.token, hostState: hostState(host.session) };
  await rig.act(ann, "add");
  crash(host);
  const back = await rig.join(old);
  assertEquals(back.session.state.count, 1);
  crash(back);
  const { storage } = back;
  storage.set(storage.hostKey, "rubbish");
  await assertRejects(() => rig.join({ storage }), Error, "not a checkpoint");
  assertEquals((await rig.join({ storage })).session.state.count, 1);
});

relayTest("a host that was frozen wakes as a guest, never as a second host", game, async (rig) => {
  const [host, ann, bob] = await rig.party();
  host.link.halfOpen();
  await rig.act(host, "add");
  host.link.suspend(15_000);
  await rig.run(30_000);
  assertEquals(hosting(host, ann, bob), [false, true, false]);
  assertEquals([hostState(host.session), host.storage.hostKey], [undefined, undefined]);
  await rig.act(host, "add");
  assertEquals([host, ann].map(({ session }) => session.state.count), [1, 1]);
}, BRIEF);

const unloadable = vault({
  ...MIGRATES,
  resource: {
    create() {
      throw new Error("no engine");
    },
    save: () => new Uint8Array(),
    load() {
      throw new Error("no engine");
    },
  },
});

relayTest("an heir who cannot start stays a guest, and the next takes over", game, async (rig) => {
  const host = await rig.join({ host: "player" });
  const ann = await rig.join({ game: unloadable });
  const bob = await rig.join();
  host.session.disconnect();
  await rig.run(1000);
  assertEquals([hosting(ann, bob), await rig.act(ann, "add")], [[false, true], { ok: true }]);
});

relayTest("an heir who only pings is passed over", game, async (rig) => {
  const host = await rig.join({ host: "player" });
  const idle = await rig.raw({ canHost: true });
  const bob = await rig.join();
  host.session.disconnect();
  for (let second = 0; second < 9; second++) {
    idle.send({ type: "ping" });
    await rig.run(1000);
  }
  assertEquals([idle.closed, hosting(bob)], [true, [true]]);
});

relayTest("with no guest able to host, the room ends", game, async (rig) => {
  const host = await rig.join({ host: "player" });
  const plain = await rig.raw();
  const watcher = await rig.join({ role: "watch" });
  const ann = await rig.join({ game: unloadable });
  host.session.disconnect();
  await rig.run(5000);
  assertEquals(ann.end.reason.code, "bad_host_state");
  assertEquals([plain.events("error")[0].code, watcher.end.clean], ["room_closed", true]);
}, BRIEF);

relayTest("closeRoom does not migrate", game, async (rig) => {
  const [host, ann] = await rig.party();
  closeRoom(host.session);
  await rig.run();
  assertEquals([ann.end.reason.code, ann.hosts], ["room_closed", []]);
});
