/** A tiny game, a clock that is stepped by hand, and a server that tests can look into. */
import { defineGame, defineSchema, t } from "tickwire";
import type { LogEntry, RoomEvent, ServeOptions, TransportName } from "../../server/mod.ts";
import type { Clock } from "../../wire/clock.ts";
import { testWith, until } from "../support/needs.ts";
import { type Loose, RawClient } from "../support/server.ts";

/** Each player has a pawn that shows their input. `calls` notes each join and leave. */
export function pawns(rules: Loose = {}, name = "pawns") {
  const schema = defineSchema({
    name,
    tickRate: 50,
    entities: { pawn: { ...t.position(), push: t.u8() } },
    input: { push: t.u8() },
    options: { size: t.u8() },
    actions: { say: { n: t.u8() }, crash: {}, finish: {}, kick: { player: t.u8() } },
    events: { said: { n: t.u8() } },
    commands: { announce: { n: t.u8() } },
  });
  const calls: { hook: string; data: unknown }[] = [];
  const game = defineGame(schema, {
    seats: 4,
    join(world, player) {
      calls.push({ hook: "join", data: player.data });
      world.spawn("pawn", {}, { owner: player });
    },
    leave: (_, player) => void calls.push({ hook: "leave", data: player.data }),
    step(world) {
      for (const pawn of world.all("pawn")) pawn.push = world.input(pawn.owner!).push;
    },
    actions: {
      say: (world, _, { n }) => world.emit("said", { n }),
      crash() {
        throw new Error("the rules broke");
      },
      finish: (world) => world.close({ winner: 1 }),
      kick: (world, _, { player }) => world.kick(player, "out"),
    },
    commands: { announce: (world, { n }) => world.emit("said", { n }) },
    ...rules as Record<never, never>,
  });
  return { game, calls, count: (hook: string) => calls.filter((it) => it.hook === hook).length };
}

export class ManualClock implements Clock {
  readonly timers = new Set<{ atMs: number; callback: () => void }>();
  nowMs = 0;

  /** `earlyMs` makes each timer fire that much before its time, as real ones may. */
  constructor(readonly earlyMs = 0) {}

  now() {
    return this.nowMs;
  }

  after(delayMs: number, callback: () => void) {
    const timer = { atMs: this.nowMs + Math.max(0, delayMs - this.earlyMs), callback };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  }

  /** Fires the next timer that is due by `limitMs`. Says whether there was one. */
  fire(limitMs = Infinity) {
    const [timer] = [...this.timers].sort((a, b) => a.atMs - b.atMs);
    if (!timer || timer.atMs > limitMs) return false;
    this.timers.delete(timer);
    this.nowMs = Math.max(this.nowMs, timer.atMs);
    timer.callback();
    return true;
  }

  advance(byMs: number) {
    const endMs = this.nowMs + byMs;
    while (this.fire(endMs));
    this.nowMs = endMs;
  }
}

/** A real server on real sockets, whose time moves only when the test moves it. */
export async function rig(options: Partial<ServeOptions> = {}) {
  const { serveOn } = await import("../../server/start_server.ts");
  const clock = new ManualClock();
  const logs: LogEntry[] = [];
  const events: RoomEvent[] = [];
  const clients: RawClient[] = [];
  const server = await serveOn({ clock }, {
    games: [pawns().game],
    port: 0,
    data: ":memory:",
    log: (entry) => logs.push(entry),
    onEvent: (event) => events.push(event),
    ...options,
  });
  const kept = (client: RawClient) => (clients.push(client), client);
  const call = async (path: string, init?: RequestInit) => {
    const response = await fetch(server.url + path, init);
    const { status, headers } = response;
    return { status, headers, body: await response.json() as Loose };
  };
  const join = (room: string, fields = {}, headers = {}) =>
    RawClient.join(`${server.url}/play/pawns/${room}`, fields, headers).then(kept);
  const health = async () => {
    const { status, rooms, connections } = (await call("/healthz")).body;
    return { status, rooms, connections };
  };
  /** Ticks the rooms until `probe` holds. */
  const tickUntil = <T>(probe: () => T | Promise<T>) =>
    until(async () => await probe() || void clock.advance(20), String(probe));
  return {
    server,
    clock,
    logs,
    events,
    call,
    join,
    health,
    /** Lets the store catch up, and counts the timers other than that of its upkeep. */
    async timers() {
      clock.advance(1);
      while ((await call("/healthz")).body.store.lagMs > 0) clock.advance(20);
      return clock.timers.size - 1;
    },
    tickUntil,
    open: (path: string, headers = {}) => RawClient.open(server.url + path, headers).then(kept),
    /** Joins, and gives the client with its first message. */
    async enter(room: string, fields = {}, headers = {}) {
      const client = await join(room, fields, headers);
      return { client, first: await tickUntil(() => client.messages[0]) };
    },
    rooms: async (): Promise<Loose[]> => (await call("/api/rooms")).body.rooms,
    match: (body = {}, headers = {}) =>
      call("/api/games/pawns/match", { method: "POST", body: JSON.stringify(body), headers }),
    connections: (count: number) =>
      until(async () => (await health()).connections === count, `${count} connections`),
    async [Symbol.asyncDispose]() {
      for (const client of clients) client.socket.close();
      let closed = false;
      server.close().then(() => closed = true);
      await until(() => closed || void clock.advance(500));
    },
  };
}

/** The transports that run on this machine. */
export const TRANSPORTS: TransportName[] = ["deno", "ws"];
if (Deno.build.os === "linux") TRANSPORTS.push("polled");

/** Declares a test once for each transport, and gives it a {@link rig} that runs on that one. */
export function testOnEach(
  name: string,
  test: (start: typeof rig, transport: TransportName) => Promise<void>,
) {
  for (const transport of TRANSPORTS) {
    const start = (options = {}) => rig({ transport, ...options });
    testWith("permissions", `${name} (${transport})`, () => test(start, transport));
  }
}

/** The header by which a trusted proxy names a client. */
export function from(address: string) {
  return { "x-forwarded-for": address };
}

export function act(client: RawClient, name: string, data = {}) {
  client.send({ type: "action", name, data });
}

/** An `authenticate` hook that answers nobody until it is opened. */
export function gate() {
  const { promise, resolve } = Promise.withResolvers<void>();
  const state = {
    waiting: 0,
    open: resolve,
    async authenticate() {
      state.waiting++;
      await promise;
    },
  };
  return state;
}

/** Writes a request as it is, with no client to tidy it, and reads the start of the answer. */
export async function rawRequest(url: string, target: string, ...headers: string[]) {
  const { hostname, port, host } = new URL(url);
  const socket = await Deno.connect({ hostname, port: Number(port) });
  const lines = [`GET ${target} HTTP/1.1`, `Host: ${host}`, ...headers, "", ""];
  await socket.write(new TextEncoder().encode(lines.join("\r\n")));
  const buffer = new Uint8Array(4096);
  const text = new TextDecoder().decode(buffer.subarray(0, await socket.read(buffer) ?? 0));
  return { status: Number(text.split(" ")[1]), [Symbol.dispose]: () => socket.close() };
}

/** Opens a WebSocket that then never reads, writes or closes. */
export function silentSocket(url: string, path: string) {
  const key = "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
  const upgrade = ["Upgrade: websocket", "Connection: Upgrade", "Sec-WebSocket-Version: 13"];
  return rawRequest(url, path, ...upgrade, key);
}

/** A temporary folder with these files in it. */
export async function folderOf(files: Record<string, string>) {
  const path = await Deno.makeTempDir({ prefix: "tickwire-" });
  for (const [name, text] of Object.entries(files)) {
    await Deno.mkdir(`${path}/${name}`.replace(/\/[^/]*$/, ""), { recursive: true });
    await Deno.writeTextFile(`${path}/${name}`, text);
  }
  return { path, [Symbol.asyncDispose]: () => Deno.remove(path, { recursive: true }) };
}
