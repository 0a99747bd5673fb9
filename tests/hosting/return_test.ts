import { GameSession } from "tickwire/client";
import { closeRoom, hostState } from "tickwire/host";
import { assert, assertEquals, assertRejects } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { crash, MemoryStorage, relayTest, type Rig, vault } from "./rig.ts";

async function refused(rig: Rig, options: Loose, why: string) {
  const error: Loose = await assertRejects(() => rig.join(options), Error, why);
  assertEquals(error.code, "bad_host_state");
}

for (const tickRate of [0, 20]) {
  for (const source of ["storage", "hostState"]) {
    const name = `at ${tickRate} Hz a host returns from ${source} with secrets and timers`;
    relayTest(name, vault({ tickRate }), async (rig) => {
      const tabs = await rig.party();
      const [host, ann, bob] = tabs;
      await rig.act(ann, "add");
      await rig.act(ann, "arm");
      await rig.run(1500);
      const states = tabs.map(({ session }) => session.state);
      const kept = source === "storage"
        ? { storage: host.storage }
        : { token: host.session.token, hostState: hostState(host.session) };
      assertEquals(hostState(ann.session), undefined);
      crash(host);
      await rig.run(25_000);
      assertEquals(await rig.act(ann, "add"), { ok: false, code: "disconnected" });
      const back = await rig.join(kept);
      await rig.run();
      assertEquals([back, ann, bob].map(({ session }) => session.state), states);
      assertEquals([back.session.isHost, ann.hosts], [true, [null, 0]]);
      assertEquals(await rig.act(ann, "add"), { ok: true });
      await rig.run(17_000);
      assertEquals([bob.session.state.count, bob.session.state.rung], [2, false]);
      await rig.run(3100);
      assertEquals(bob.session.state.rung, true);
    });
  }
}

relayTest("hostState does not swallow the answer to an action", vault(), async (rig) => {
  const [host, ann] = await rig.party();
  const answer = host.session.act("add");
  hostState(host.session);
  assertEquals(await rig.finish(answer), { ok: true });
  await rig.run();
  assertEquals(ann.session.state.count, 1);
});

relayTest("a dropped host reconnects by itself, with no storage", vault(), async (rig) => {
  const [host, ann] = await rig.party({ storage: null });
  await rig.act(ann, "add");
  host.link.drop();
  await rig.run(2000);
  await rig.act(ann, "add");
  assertEquals([ann.hosts, host.session.state.count], [[null, 0], 2]);
});

relayTest("the first outage's timer does not end the second", vault(), async (rig) => {
  const [host, ann] = await rig.party();
  crash(host);
  await rig.run(20_000);
  crash(await rig.join({ storage: host.storage }));
  await rig.run(29_000);
  assertEquals([ann.end, ann.hosts], [undefined, [null, 0, null]]);
  await rig.run(1100);
  assertEquals(ann.end.reason.code, "room_closed");
});

relayTest("a bad saved state gets a clear error, and can be retried", vault(), async (rig) => {
  const [host, ann] = await rig.party();
  await rig.act(ann, "add");
  const { session: { token }, storage } = host;
  const good = hostState(host.session)!;
  const offline = await rig.join({ url: undefined });
  crash(host);
  await refused(rig, { token }, "None was found");
  await refused(rig, { token, hostState: Uint8Array.of(1, 2) }, "not a host state");
  await refused(rig, { token, hostState: good.with(40, ~good[40]) }, "checksum");
  await refused(rig, { token, hostState: good.with(4, 9) }, "format 9");
  await refused(rig, { token, hostState: hostState(offline.session) }, "another room");
  const key = storage.hostKey;
  const text = storage.get(key);
  for (const damaged of [text.slice(0, -8), "rubbish"]) {
    storage.set(key, damaged);
    await refused(rig, { storage }, "Cannot resume from the saved state");
    assertEquals(storage.get(key), damaged);
  }
  const { dial, clock } = rig.device();
  const where = { url: "http://relay.test", room: "r", token, dial, clock };
  await assertRejects(
    () => rig.finish(GameSession.connect("vault", where)),
    Error,
    "tickwire/host",
  );
  storage.set(key, text);
  assertEquals((await rig.join({ storage })).session.state.count, 1);
  await rig.run();
  assertEquals(await rig.act(ann, "add"), { ok: true });
});

relayTest("a host who keeps failing does not prolong the wait", vault(), async (rig) => {
  const [host, ann] = await rig.party();
  crash(host);
  await rig.run(25_000);
  await refused(rig, { token: host.session.token }, "None was found");
  await rig.run(5100);
  assertEquals(ann.end.reason.message, "The host did not return");
});

relayTest("guests join, reconnect and leave while the host is away", vault(), async (rig) => {
  const [host, ann, bob] = await rig.party();
  const [anns, bobs] = [ann, bob].map(({ session }) => session.state.secret);
  crash(host);
  ann.link.drop();
  bob.session.disconnect();
  await rig.run();
  const joining = rig.begin();
  await rig.run();
  const plain = await rig.raw();
  plain.send({ type: "action", name: "add", id: 5 });
  await rig.run(25_000);
  assertEquals(plain.events().map((it) => it.code ?? it.host), [null, "host_away"]);
  await rig.join({ storage: host.storage });
  const { session } = await rig.finish(joining);
  assertEquals([ann.session.status, ann.session.state.secret], ["connected", anns]);
  // The newcomer has Bob's seat and even his name, but is not Bob.
  assertEquals([session.player, session.name], [2, bob.session.name]);
  assert(session.state.secret !== bobs);
});

relayTest("a half-open host is noticed, and comes back", vault(), async (rig) => {
  const [host, ann] = await rig.party();
  host.link.halfOpen();
  await rig.run(12_000);
  assertEquals([ann.hosts, await rig.act(ann, "add")], [[null, 0], { ok: true }]);
});

relayTest("an ending that went down a dead socket is told again", vault(), async (rig) => {
  const [host, ann] = await rig.party();
  host.link.halfOpen();
  closeRoom(host.session);
  await rig.run(12_000);
  assertEquals([ann.end?.reason.code, host.end?.reason.code], ["room_closed", "room_closed"]);
});

relayTest("a second resume replaces the first host", vault(), async (rig) => {
  const [host, ann] = await rig.party();
  await rig.act(ann, "add");
  const twin = await rig.join({ storage: new MemoryStorage(host.storage) });
  await rig.run();
  await rig.act(ann, "add");
  assertEquals([host.end.reason.code, hostState(host.session)], ["replaced", undefined]);
  assertEquals([host.session.state.count, twin.session.state.count], [1, 2]);
});
