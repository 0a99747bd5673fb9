/** What a relay does with a host that is made by hand, and with legs that fall behind. */
import * as fc from "fast-check";
import { HostTunnel } from "../../client/host/host_tunnel.ts";
import type { Connection } from "../../wire/protocol/connection.ts";
import { WireError } from "../../wire/errors.ts";
import { pack } from "../../wire/storage/pack.ts";
import { CHECKPOINT_BYTES_MAX, decodeFromHost } from "../../wire/protocol/tunnel.ts";
import { assert, assertEquals } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { relayTest, type Rig, vault } from "./rig.ts";

const HELLO = { type: "hello", room: {}, schema: {}, state: {}, entities: [] };

async function pair(rig: Rig) {
  const host = await rig.raw({ host: "player" });
  const guest = await rig.raw({ name: "Ann" });
  const channel = host.items("attach")[0][1];
  const say = (event: unknown) => host.tunnel(["send", channel, JSON.stringify(event)]);
  return { host, guest, channel, say };
}

relayTest("a host cannot change who or where a guest is", vault(), async (rig) => {
  const { host, guest, channel, say } = await pair(rig);
  const you = { player: 0, name: "Eve", token: "mine" };
  say({ ...HELLO, you, why: "cookie", room: { id: "other", host: "server", hostPlayer: 1 } });
  say({ type: "error", code: "moved", url: "ws://elsewhere.test/play/a/b", fatal: true });
  say({ type: "error", code: "bad_token", fatal: true });
  say({ type: "error", code: "no_seat", message: "m", url: "ws://elsewhere.test/play/a/b" });
  say({ type: "hosting", player: 1, token: "mine" });
  say({ type: "host_changed", host: 1 });
  host.tunnel(["send", channel, Uint8Array.of(3, 0, 0, 0)], ["send", 99, "{}"], ["novel", 1]);
  host.tunnel(["send", channel, '{"type":"state_changed","type":"hosting"}']);
  await rig.run();
  const [hello, error, ...rest] = guest.events();
  assertEquals([hello.you.player, hello.you.name, hello.you.token.length], [1, "Ann", 32]);
  assertEquals([hello.why, hello.room.id, hello.room.hostPlayer], [undefined, "r", 0]);
  assertEquals([error.code, error.url, rest], ["no_seat", undefined, []]);
  assertEquals([guest.link.received.length, host.closed], [2, false]);
});

relayTest("a host's event cannot pass for the room's end", vault(), async (rig) => {
  const { host } = await pair(rig);
  host.tunnel(["event", "end", "won", {}, 1], ["ended", false]);
  await rig.run();
  assertEquals(new Set(rig.events.map(({ id }) => id)).size, 2);
});

relayTest("a host's events are limited, and coming back renews nothing", vault(), async (rig) => {
  const { host } = await pair(rig);
  const data = { text: "x".repeat(1 << 20) };
  for (const id of "12345") host.tunnel(["event", id, "won", data, 1]);
  await rig.run();
  const again = await rig.raw({ token: host.events("hosting")[0].token });
  again.tunnel(["event", "6", "won", data, 1]);
  await rig.run(500);
  const codes = [host, again].map((it) => it.events("error")[0]?.code);
  assertEquals([codes, rig.events.length], [["rate_limited", "rate_limited"], 3]);
});

const text = "x".repeat(100_000);
const MALFORMED: Record<string, (channel: number) => Uint8Array> = {
  "bytes that are no list": () => Uint8Array.of(200),
  "an item with a wrong field": () => pack([["status", -1, true]]),
  "text that is no event": (channel) => pack([["send", channel, "[1"]]),
  "a hello with no room": (channel) => pack([["send", channel, '{"type":"hello"}']]),
  "changes that are no list": (channel) =>
    pack([["send", channel, '{"type":"entities_changed","changes":3}']]),
  "an event that is not JSON": () => pack([["event", "1", "won", { a: Uint8Array.of(1) }, 1]]),
  "an event id with a NUL": () => pack([["event", "1\0", "won", {}, 1]]),
  "an event id that is not well formed": () => pack([["event", "1\ud800", "won", {}, 1]]),
  "a result that is not JSON": () => pack([["ended", false, NaN]]),
  "a result that unfolds": () => pack([["ended", false, Array(10_000).fill(text)]]),
  "too big a checkpoint": () => pack([["checkpoint", new Uint8Array(CHECKPOINT_BYTES_MAX + 1)]]),
};
for (const [what, make] of Object.entries(MALFORMED)) {
  relayTest(`${what} costs a host its socket, and no more`, vault(), async (rig) => {
    const { host, guest, channel } = await pair(rig);
    host.send(make(channel));
    await rig.run();
    assertEquals([host.events("error")[0].code, host.closed], ["bad_message", true]);
    assertEquals([guest.events(), rig.events], [[{ type: "host_changed", host: null }], []]);
  });
}

Deno.test("any items are read or refused, and nothing else", async () => {
  const type = fc.constantFrom("send", "close", "status", "checkpoint", "event", "kicked", "ended");
  const field = fc.oneof(fc.nat(), fc.jsonValue(), fc.uint8Array());
  const items = fc.array(fc.tuple(type, fc.array(field)).map(([it, rest]) => [it, ...rest]));
  await fc.assert(
    fc.property(fc.oneof(items.map(pack), fc.uint8Array()), (message) => {
      try {
        return decodeFromHost(message).every(Array.isArray);
      } catch (error) {
        return error instanceof WireError;
      }
    }),
    { seed: 6, numRuns: 300 },
  );
});

relayTest("a guest's messages are smaller than a host's", vault(), async (rig) => {
  const { host, guest, say } = await pair(rig);
  say({ ...HELLO, state: { text } });
  await rig.run();
  guest.send({ type: "action", text });
  await rig.run();
  assertEquals(guest.events().map((it) => it.state?.text ?? it.code), [text, "too_large"]);
  assertEquals([host.items("message"), host.closed], [[], false]);
});

relayTest("a guest who floods a slow host is the one closed", vault(), async (rig) => {
  const { host, guest } = await pair(rig);
  const calm = await rig.raw();
  host.link.down!.stick(rig.clock.now() + 1000);
  for (let i = 0; i < 300; i++) guest.send(new Uint8Array(60_000));
  await rig.run();
  calm.send({ type: "input" });
  await rig.run(2000);
  assertEquals([guest.events("error")[0].code, calm.closed], ["rate_limited", false]);
  assertEquals([host.closed, host.items("message").at(-1)[2].type], [false, "input"]);
});

relayTest("a slow guest is reported to the host, and at last closed", vault(), async (rig) => {
  const { host, guest, channel } = await pair(rig);
  const pour = async (mebibytes: number) => {
    guest.link.stall(1000);
    for (let i = 0; i < mebibytes; i++) host.tunnel(["send", channel, new Uint8Array(1 << 20)]);
    await rig.run(2000);
  };
  await pour(2);
  assertEquals(host.items("backlog").map((item) => item[2]), [1 << 20, 2 << 20, 0]);
  assert(host.items("received").at(-1)[1] > 2 << 20);
  await pour(20);
  assertEquals([guest.events("error")[0].code, guest.closed, host.closed], [
    "too_slow",
    true,
    false,
  ]);
});

for (const leg of ["guest", "host"]) {
  const heavy = vault({
    tickRate: 10,
    step: (world: Loose) => void world.state.count++,
    view: ({ count }: Loose) => ({ count, ballast: `${count}${text}` }),
  });
  relayTest(`a stalled ${leg}'s leg holds a bounded backlog, and recovers`, heavy, async (rig) => {
    const host = await rig.join({ host: "player", format: "plain" });
    const guest = await rig.join({ format: "plain" });
    // Unchecked, five seconds would pile up 5 MB.
    const pipe = leg === "host" ? host.link.up! : guest.link.down!;
    pipe.stick(rig.clock.now() + 5000);
    await rig.run(4900);
    assert(pipe.backlog > 1e6 && pipe.backlog < 2e6, `${pipe.backlog} bytes waited`);
    await rig.run(3000);
    assert(host.session.state.count - guest.session.state.count <= 1);
    assertEquals(guest.hosts, []);
  });
}

Deno.test("a tunnel's connection copies, keeps order, and is silent once closed", () => {
  const sent: Uint8Array[] = [];
  let connection!: Connection;
  let detached = 0;
  const attach = (given: Connection) => connection = given;
  const detach = () => detached++;
  const socket = { send: (data: Loose) => void sent.push(data), close() {} };
  const uplink = new HostTunnel(
    socket,
    { arena: { attach, detach, tick: 0, locked: false, keptSeats: [] } } as Loose,
  );
  uplink.handle(["attach", 7, null, "plain"]);
  uplink.handle(["backlog", 7, 65_536]);
  assertEquals(connection.backlog, 65_536);
  const bytes = Uint8Array.of(1);
  connection.send(bytes);
  bytes[0] = 2;
  connection.send("last");
  connection.close();
  connection.close();
  connection.send("late");
  assertEquals([sent, detached], [[], 1]);
  uplink.flush();
  assertEquals(sent.flatMap(decodeFromHost).slice(1), [
    ["send", 7, Uint8Array.of(1)],
    ["send", 7, "last"],
    ["close", 7],
  ]);
});
