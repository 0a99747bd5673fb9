/** The limits that Deno's own sockets cannot keep, held against the other transports. */
import type { TransportName } from "../../server/mod.ts";
import { rig, TRANSPORTS } from "../server/fixtures.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { frame, handshake, listen, OPCODE, RawPeer } from "./rig.ts";

const MIB = 1 << 20;
const piece = new Uint8Array(1 << 14);
const more = frame(OPCODE.more, piece, { last: false });
const opening = frame(OPCODE.binary, piece, { last: false });
const encode = (message: unknown) =>
  frame(OPCODE.text, new TextEncoder().encode(JSON.stringify(message)));

function test(name: string, run: (transport: TransportName) => Promise<void>) {
  for (const transport of TRANSPORTS.filter((it) => it !== "deno")) {
    testWith("permissions", `${name} (${transport})`, () => run(transport));
  }
}

const UNFINISHED = {
  "one frame": [frame(OPCODE.binary, piece, { length: 129 * MIB }), piece],
  "fragments": [opening, more],
  "fragments between pings": [
    opening,
    Uint8Array.of(...more, ...frame(OPCODE.ping, piece.slice(0, 9))),
  ],
};

/** Writes 128 MiB for as long as it is taken. Gives how much was, which is the most that a server could hold. */
async function pour(peer: RawPeer, [first, next]: Uint8Array[]) {
  let bytes = 0;
  await peer.write(first);
  while (bytes < 128 * MIB && await peer.write(next)) bytes += piece.length;
  return bytes;
}

for (const [shape, frames] of Object.entries(UNFINISHED)) {
  test(`an unfinished 128 MB message in ${shape} is cut off`, async (transport) => {
    await using it = await rig({ transport, limits: { closeMs: 500 } });
    const { client: bystander } = await it.enter("r");
    using peer = (await RawPeer.upgrade(it.server.url, "/watch/pawns/r")).listen();
    const bytes = await pour(peer, frames);
    // What was taken lies in the kernel's buffers.
    assert(bytes < 32 * MIB, `took ${bytes} bytes`);
    await peer.hears("(messageBytes)");
    await until(() => peer.ended);
    const seen = bystander.frames.length;
    await it.tickUntil(() => bystander.frames.length > seen);
    assertEquals([(await it.health()).connections, it.logs], [1, []]);
  });
}

test("a host's unfinished message is cut off at a host's limit", async (transport) => {
  const limits = { hostMessageBytes: MIB, closeMs: 500 };
  await using it = await rig({ transport, relay: [{ name: "far", seats: 2 }], limits });
  using host = (await RawPeer.upgrade(it.server.url, "/play/far/r")).listen();
  await host.write(encode({ type: "join", host: "player" }));
  await host.hears("hosting");
  await host.write(encode({ type: "ping", padding: "x".repeat(MIB - 100) }));
  await host.hears("pong");
  assert(await pour(host, UNFINISHED.fragments) < 32 * MIB);
  await host.hears("(hostMessageBytes)");
});

test("pings count as messages", async (transport) => {
  await using it = await rig({ transport, limits: { messagesPerSecond: 2 } });
  using peer = (await RawPeer.upgrade(it.server.url, "/play/pawns/r")).listen();
  for (let i = 0; i < 20; i++) await peer.write(frame(OPCODE.ping, new Uint8Array()));
  await peer.hears("(messagesPerSecond)");
});

test("a refused peer that never answers loses its stream", async (transport) => {
  await using it = await rig({ transport, limits: { closeMs: 200 } });
  using peer = (await RawPeer.upgrade(it.server.url, "/nowhere")).listen();
  await until(() => peer.ended);
  assert(peer.heard.includes("bad_message"));
});

test("a stream that never finishes its request is dropped", async (transport) => {
  await using it = await rig({ transport, limits: { requestMs: 300 } });
  using mute = (await RawPeer.connect(it.server.url)).listen();
  using slow = (await RawPeer.connect(it.server.url)).listen();
  await slow.write("GET / HTTP/1.1\r\nHost: loc");
  await until(() => mute.ended && slow.ended, "both streams to end", 5000);
});

test("an address holds only so many bare streams", async (transport) => {
  await using it = await rig({ transport, limits: { connectionsPerAddress: 1 } });
  using peers = new DisposableStack();
  const all: RawPeer[] = [];
  for (let i = 0; i < 40; i++) all.push(peers.use((await RawPeer.connect(it.server.url)).listen()));
  await until(() => all.filter((peer) => peer.ended).length === 6);
  peers.dispose();
  await until(() => it.health().catch(() => false));
});

test("a WebSocket counts as a stream until it is gone", async (transport) => {
  await using it = await rig({ transport, limits: { connectionsPerAddress: 1, closeMs: 60_000 } });
  using peers = new DisposableStack();
  // All but one are refused, and never answer the close.
  for (let i = 0; i < 34; i++) peers.use(await RawPeer.upgrade(it.server.url, "/play/pawns/r"));
  using extra = (await RawPeer.connect(it.server.url)).listen();
  await until(() => extra.ended);
  peers.dispose();
  await until(() => it.health().catch(() => false));
});

test("a message of too many fragments is closed with 1008", async (transport) => {
  using it = await listen(transport);
  const [peer, socket] = await it.openRaw();
  using _ = peer.listen();
  await peer.write(frame(OPCODE.binary, new Uint8Array(), { last: false }));
  const empty = frame(OPCODE.more, new Uint8Array(), { last: false });
  await peer.write(Uint8Array.from({ length: 6 * 16_384 }, (_, at) => empty[at % 6]));
  await until(() => socket.closings && peer.ended);
  assertEquals(peer.tail, [0x88, 2, 1008 >> 8, 1008 & 255]);
});

test("frames that come with the handshake are not lost", async (transport) => {
  using it = await listen(transport);
  const sent = [1, 300_000, 2].map((length) => new Uint8Array(length).fill(length));
  using peer = (await RawPeer.connect(it.url)).listen();
  const frames = sent.map((data) => frame(OPCODE.binary, data));
  await peer.write(await new Blob([handshake("/"), ...frames]).bytes());
  await until(() => it.sockets[0]?.received.length === 3);
  assertEquals(it.sockets[0].received, sent);
});
