/** What only the `ws` transport can do. */
import { rig } from "../server/fixtures.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { frame, OPCODE, RawPeer } from "./rig.ts";

const MIB = 1 << 20;
const piece = new Uint8Array(1 << 14);
const more = frame(OPCODE.more, piece, { last: false });
const opening = frame(OPCODE.binary, piece, { last: false });
const encode = (message: unknown) =>
  frame(OPCODE.text, new TextEncoder().encode(JSON.stringify(message)));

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
  testWith("permissions", `an unfinished 128 MB message in ${shape} is cut off`, async () => {
    await using it = await rig({ transport: "ws", limits: { closeMs: 500 } });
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

testWith("permissions", "a host's unfinished message is cut off at a host's limit", async () => {
  const limits = { hostMessageBytes: MIB, closeMs: 500 };
  await using it = await rig({ transport: "ws", relay: [{ name: "far", seats: 2 }], limits });
  using host = (await RawPeer.upgrade(it.server.url, "/play/far/r")).listen();
  await host.write(encode({ type: "join", host: "player" }));
  await host.hears("hosting");
  await host.write(encode({ type: "ping", padding: "x".repeat(MIB - 100) }));
  await host.hears("pong");
  assert(await pour(host, UNFINISHED.fragments) < 32 * MIB);
  await host.hears("(hostMessageBytes)");
});

testWith("permissions", "pings count as messages", async () => {
  await using it = await rig({ transport: "ws", limits: { messagesPerSecond: 2 } });
  using peer = (await RawPeer.upgrade(it.server.url, "/play/pawns/r")).listen();
  for (let i = 0; i < 20; i++) await peer.write(frame(OPCODE.ping, new Uint8Array()));
  await peer.hears("(messagesPerSecond)");
});

testWith("permissions", "a refused peer that never answers loses its stream", async () => {
  await using it = await rig({ transport: "ws", limits: { closeMs: 200 } });
  using peer = (await RawPeer.upgrade(it.server.url, "/nowhere")).listen();
  await until(() => peer.ended);
  assert(peer.heard.includes("bad_message"));
});

testWith("permissions", "a stream that never finishes its request is dropped", async () => {
  await using it = await rig({ transport: "ws", limits: { requestMs: 300 } });
  using mute = (await RawPeer.connect(it.server.url)).listen();
  using slow = (await RawPeer.connect(it.server.url)).listen();
  await slow.write("GET / HTTP/1.1\r\nHost: loc");
  await until(() => mute.ended && slow.ended, "both streams to end", 5000);
});

testWith("permissions", "an address holds only so many bare streams", async () => {
  await using it = await rig({ transport: "ws", limits: { connectionsPerAddress: 1 } });
  using peers = new DisposableStack();
  const all: RawPeer[] = [];
  for (let i = 0; i < 40; i++) all.push(peers.use((await RawPeer.connect(it.server.url)).listen()));
  await until(() => all.filter((peer) => peer.ended).length === 6);
  peers.dispose();
  await until(() => it.health().catch(() => false));
});
