/** When the polled transport reads, and that it takes the same streams and handshakes as `ws`. */
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Watchdog } from "../../server/base/watchdog.ts";
import { duplicate } from "../../server/net/polled/descriptor.ts";
import { openLibc } from "../../server/net/polled/libc.ts";
import { PolledConnection } from "../../server/net/polled/polled_connection.ts";
import { Poller, READABLE } from "../../server/net/polled/poller.ts";
import { WriteBatch } from "../../server/net/polled/write_batch.ts";
import { networkConfig } from "../../server/options.ts";
import { Dice } from "../fuzz/dice.ts";
import { rig, TRANSPORTS } from "../server/fixtures.ts";
import { assert, assertEquals, assertRejects, assertThrows } from "../support/assert.ts";
import { LONG_WAIT_MS, testWith, until } from "../support/needs.ts";
import { spawnServer } from "../support/server.ts";
import { frame, handshake, listen, OPCODE, RawPeer } from "./rig.ts";

function test(name: string, run: () => Promise<void>) {
  if (TRANSPORTS.includes("polled")) testWith("permissions", name, run);
}

const input = (value: number) => frame(OPCODE.binary, Uint8Array.of(value));

/** Opens a socket, and sends until it is deferred. The kernel starts its timestamps a little late. */
async function openDeferred(it: Awaited<ReturnType<typeof listen>>) {
  const [peer, socket] = await it.openRaw("/ticking");
  await until(async () => {
    await peer.write(input(0));
    await until(() => socket.received.pop());
    return socket.arrivalsMs.pop() !== undefined;
  });
  return [peer, socket] as const;
}

test("a ticking room's input waits for the poll, and keeps its time of arrival", async () => {
  using it = await listen("polled");
  const [peer, socket] = await openDeferred(it);
  const [other, prompt] = await it.openRaw();
  using _ = peer, __ = other;
  it.listener.poll!();
  const beforeMs = performance.now();
  await peer.write(input(1));
  const afterMs = performance.now();
  for (const value of [1, 2]) {
    await other.write(input(value));
    await until(() => prompt.received.length === value);
  }
  await sleep(30);
  assertEquals(socket.received, []);
  it.listener.poll!();
  assertEquals(socket.received, [Uint8Array.of(1)]);
  const arrivedAtMs = socket.arrivalsMs[0]!;
  assert(arrivedAtMs > beforeMs - 4 && arrivedAtMs < afterMs + 4, `${arrivedAtMs - afterMs} ms`);
});

test("a deferred socket is read though no room ticks, and after text is not deferred", async () => {
  using it = await listen("polled");
  const [peer, socket] = await openDeferred(it);
  using _ = peer;
  await peer.write(frame(OPCODE.text, Uint8Array.of(97)));
  await until(() => socket.received.length === 1);
  // Deferred, these would take a minute.
  await until(async () => {
    const count = socket.received.length;
    await peer.write(frame(OPCODE.text, Uint8Array.of(97)));
    return await until(() => socket.received.length > count) && count === 60;
  });
});

test("a deferred socket gives all of a long message, and an end that came with input", async () => {
  using it = await listen("polled");
  const [peer, socket] = await openDeferred(it);
  const long = new Uint8Array(200_000).fill(7);
  const polled = <T>(probe: () => T) => until(() => (it.listener.poll!(), probe()));
  await Promise.all([peer.write(frame(OPCODE.binary, long)), polled(() => socket.received[0])]);
  await peer.write(input(1));
  peer.stream.close();
  await polled(() => socket.closings);
  assertEquals(socket.received, [long, Uint8Array.of(1)]);
});

test("input that has arrived is in the very next tick", async () => {
  const { default: skirmish } = await import("../../games/skirmish/game.ts");
  const { SendQueue } = await import("../../client/connection/send_queue.ts");
  await using it = await rig({ transport: "polled", games: [skirmish] });
  using peer = (await RawPeer.upgrade(it.server.url, "/play/skirmish/r")).listen();
  await peer.write(frame(OPCODE.text, new TextEncoder().encode('{"type":"join"}')));
  await it.tickUntil(() => peer.heard.includes("hello"));
  const received = async () =>
    Number(
      /^tickwire_received_messages_total (\d+)/m.exec(
        await (await fetch(`${it.server.url}/metrics`)).text(),
      )![1],
    );
  const layout = skirmish.schema["~layout"];
  let packet!: Uint8Array;
  const queue = new SendQueue(layout, "compact", (data) => packet = data as Uint8Array);
  queue.offerInput(layout.input.initial, 0, 0);
  queue.flush(1);
  const before = await received();
  for (let sent = 1; sent <= 10; sent++) {
    await peer.write(frame(OPCODE.binary, packet));
    it.clock.advance(layout.tickMs);
    assertEquals(await received(), before + sent);
  }
});

test("an idle poller makes no calls, and wakes for a message", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const accepted = once(server, "connection");
  using peer = await RawPeer.connect(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  const [stream] = await accepted, fd = duplicate(stream);
  stream.destroy();
  server.close();
  const calls: string[] = [];
  const libc = new Proxy(openLibc().symbols, {
    get: (real, name: "close") => (calls.push(name), real[name]),
  });
  const poller = new Poller(libc, performance);
  let bytes = 0;
  const unexpected = () => assert(false);
  const read = (_: Uint8Array, length: number) => bytes += length;
  poller.add(fd, { read, ended: unexpected, writable: unexpected, destroy: unexpected });
  poller.watch(fd, READABLE);
  for (let sent = 1; sent <= 20; sent++) await peer.write("x");
  await until(() => bytes === 20 && calls.at(-1) === "poll");
  calls.length = 0;
  await sleep(50);
  assertEquals(calls, []);
  await peer.write("x");
  await until(() => bytes === 21);
  poller.close(fd);
  await poller.stop();
});

test("a handshake is answered as ws answers it", async () => {
  using ws = await listen("ws"), polled = await listen("polled");
  const statuses = new Set<string>();
  const offers = ["a", "a , b", "a,a", "a b", "a,", ",a", "", "a;b"];
  for (
    const [from, to] of [
      ["", ""],
      ["GET", "POST"],
      ...["8", "12", "13, 8", ""].map((it) => [": 13", `: ${it}`]),
      ...["B==", "A=", "AA==", "!=="].map((it) => ["A==", it]),
      ["Sec-WebSocket-Key", "Key"],
      ["Host", "Sec-WebSocket-Extensions: permessage-deflate\r\nHost"],
      ...offers.map((it) => ["Host", `Sec-WebSocket-Protocol: ${it}\r\nHost`]),
    ]
  ) {
    const [expected, actual] = await Promise.all([ws, polled].map(async ({ url }) => {
      using peer = (await RawPeer.connect(url)).listen();
      await peer.write(handshake("/").replace(from, to));
      await peer.hears("\r\n\r\n");
      return peer.heard;
    }));
    assertEquals(actual, expected, `${to}: ${actual}`);
    statuses.add(actual.split(" ")[1]);
  }
  assertEquals([...statuses], ["101", "400"]);
});

test("the comparison with ws finds each planted fault", async () => {
  const { against } = await import("../fuzz/targets/websocket.ts");
  const faults = [
    class extends PolledConnection {
      override violation = () => super.violation(1002);
    },
    class extends PolledConnection {
      override closeFrame = () => this.close();
    },
    class extends PolledConnection {
      override write = (frames: Uint8Array) => super.write(frames, false);
    },
    class extends PolledConnection {
      override message = (data: string | Uint8Array, end: number) =>
        super.message(typeof data === "string" ? data.replace(/^\ufeff/, "") : data, end);
    },
  ];
  const run = async (Connection: typeof PolledConnection) => {
    const play = await against(Connection).prepare("");
    for (let seed = 0; seed < 2000; seed++) await play(new Dice(seed));
  };
  await run(PolledConnection);
  for (const fault of faults) await assertRejects(() => run(fault));
});

test("writes that a stopped tick had made are sent whole, and so are later ones", async () => {
  const batch = new WriteBatch(), lengths: number[] = [];
  const writer = {
    write: (frames: Uint8Array) => lengths.push(frames.length),
    destroy: () => assert(false),
  };
  const stopped = new Watchdog(5).run(() => {
    for (batch.add(writer, 2, new Uint8Array(8));;);
  });
  assert(stopped);
  await null;
  for (const text of ["a", "é"]) batch.add(writer, 1, text);
  await null;
  assertEquals(lengths, [10, 7]);
});

test("a write that is stopped halfway ends its own connection, and no other", async () => {
  for (const length of [8, 9000]) {
    const batch = new WriteBatch(), seen: string[] = [];
    const stuck = {
      write() {
        for (;;);
      },
      destroy: () => seen.push("destroyed"),
    };
    const other = { write: () => seen.push("written"), destroy: () => assert(false) };
    assert(
      new Watchdog(50).run(() => (batch.add(stuck, 2, new Uint8Array(length)), batch.flush())),
    );
    batch.add(other, 1, "a");
    await null;
    assertEquals(seen, ["destroyed", "written"]);
  }
});

test("a receiver that throws loses its socket, and the rest are still read", async () => {
  using it = await listen("polled");
  const [faulty, broken] = await it.openRaw(), [peer, socket] = await it.openRaw();
  using _ = faulty, __ = peer;
  broken.received.push = () => {
    throw new Error("on purpose");
  };
  const reported = new Promise<PromiseRejectionEvent>((resolve) =>
    addEventListener("unhandledrejection", (event) => (event.preventDefault(), resolve(event)), {
      once: true,
    })
  );
  await faulty.write(input(1));
  assertEquals((await reported).reason.message, "on purpose");
  await peer.write(input(2));
  await until(() => socket.received.length === 1 && broken.closings === 1);
});

test("a server that ran out of descriptors accepts again", async () => {
  await Promise.all(["ws", "polled"].map(async (transport) => {
    const under = ["sh", "-c", 'ulimit -n 120; exec "$@"', "sh"];
    await using server = await spawnServer(["--transport", transport], { under });
    {
      using peers = new DisposableStack();
      for (let i = 0; i < 130; i++) peers.use(await RawPeer.connect(server.url));
      await until(() => [...Deno.readDirSync(`/proc/${server.pid}/fd`)].length >= 120);
    }
    await until(() => server.stderr.includes("open-file limit"), "a warning", LONG_WAIT_MS);
    await until(() => fetch(`${server.url}/healthz`).then((it) => it.ok, () => false));
    server.kill("SIGTERM");
    assertEquals(await server.exited, 0);
  }));
});

test("a public server is polled with FFI, leaks no descriptor, and without FFI is ws", async () => {
  const flags = ["--trust-proxy", "127.0.0.1"];
  const denied = 'deno=$1; shift 2; exec "$deno" run --deny-ffi "$@"';
  await using plain = await spawnServer(flags, { under: ["sh", "-c", denied, "sh"] });
  await using polled = await spawnServer(flags);
  await until(() => [plain, polled].every((it) => it.stdout.includes("Transport")));
  assertEquals([plain, polled].map((it) => /Transport: (\w+)/.exec(it.stdout)![1]), [
    "ws",
    "polled",
  ]);
  const sockets = () =>
    [...Deno.readDirSync(`/proc/${polled.pid}/fd`)].filter(({ name }) => {
      try {
        return Deno.readLinkSync(`/proc/${polled.pid}/fd/${name}`).startsWith("socket:");
      } catch {
        return false;
      }
    }).length;
  const before = sockets();
  {
    using peers = new DisposableStack();
    for (let i = 0; i < 10; i++) peers.use(await RawPeer.upgrade(polled.url, "/play/dice/r"));
    await until(() => sockets() === before + 10);
  }
  await until(() => sockets() === before);
  assertEquals(polled.stderr, "");
});

Deno.test("asking for polled where it cannot run says why", () => {
  const options = { games: [], transport: "polled", tls: { cert: "a", key: "b" } } as const;
  assertThrows(() => networkConfig(options), Error, "polled needs TLS to end at a proxy");
});
