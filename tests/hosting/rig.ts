/** A whole server on a virtual clock and simulated links, and a small game with secrets. */
import { defineGame, defineSchema, t } from "tickwire";
import { connect } from "tickwire/host";
import type { RoomEvent } from "../../server/mod.ts";
import type { Handlers } from "../../server/net/transport.ts";
import { Device } from "../../testing/simulated_link.ts";
import { VirtualClock } from "../../testing/virtual_clock.ts";
import { decodeToHost, encodeFromHost } from "../../wire/protocol/tunnel.ts";
import { assertEquals } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";

/** Each player has a secret. `add` counts, and `arm` sets a bell to ring in 20 s. */
export function vault({ tickRate = 0, ...rules }: Loose = {}): Loose {
  const schema = defineSchema({
    name: "vault",
    tickRate,
    actions: { add: {}, arm: {}, finish: {}, crash: {}, kick: { player: t.u8() } },
    events: { added: { by: t.u8() } },
    commands: { set: { count: t.u8() } },
    timers: { ring: {} },
  });
  return defineGame(schema as Loose, {
    seats: 4,
    playerHosting: true,
    state: () => ({ count: 0, rung: false, secrets: {} }),
    view: ({ count, rung, secrets }: Loose, viewer: Loose) => (
      { count, rung, secret: viewer ? secrets[viewer.id] : null, data: viewer?.data ?? null }
    ),
    join(world: Loose, { id }: Loose) {
      world.state.secrets[id] = `secret ${world.random()}`;
    },
    actions: {
      add(world: Loose, { id }: Loose) {
        world.state.count++;
        world.emit("added", { by: id });
      },
      arm: (world: Loose) => void world.after(20_000, "ring"),
      finish: (world: Loose) => world.close({ count: world.state.count }),
      crash() {
        throw new Error("the rules broke");
      },
      kick: (world: Loose, _: Loose, { player }: Loose) => world.kick(player, "out"),
    },
    commands: { set: (world: Loose, { count }: Loose) => void (world.state.count = count) },
    timers: { ring: (world: Loose) => void (world.state.rung = true) },
    ...rules,
  });
}

export const MIGRATES = { playerHosting: { migration: true } };

export class MemoryStorage extends Map<string, string> {
  getItem = (key: string) => this.get(key) ?? null;
  setItem = (key: string, value: string) => void this.set(key, value);
  removeItem = (key: string) => void this.delete(key);

  /** Where a host's checkpoint is, if there is one. */
  get hostKey() {
    return this.keys().find((key) => key.startsWith("tickwire host") && !key.endsWith(")"));
  }
}

export class Rig {
  readonly clock = new VirtualClock();
  readonly events: RoomEvent[] = [];
  readonly errors: unknown[] = [];
  server: Loose;
  #handlers!: Handlers;
  readonly devices: Device[] = [];
  /** Set to stop the clock until waiting promises have run. */
  interrupted = false;

  constructor(readonly game: Loose) {}

  async serve(options: Loose = {}, platform: Loose = {}) {
    const { serveOn } = await import("../../server/start_server.ts");
    const transport = (_: unknown, handlers: Handlers) => {
      this.#handlers = handlers;
      return { port: 1, close: () => Promise.resolve() };
    };
    this.server = await serveOn({ clock: this.clock, transport, ...platform }, {
      games: [this.game],
      data: ":memory:",
      onEvent: (event) => this.events.push(event),
      log: (entry) => entry.level === "error" && this.errors.push(entry),
      ...options,
    });
  }

  /** An HTTP request, from an address. */
  async request(
    path: string,
    init: RequestInit = {},
    remoteAddress = "192.0.2.251",
  ): Promise<Response> {
    const url = new URL(`http://localhost${path}`);
    const request = new Request(url, init);
    let settled = false;
    const answer = this.#handlers.request(request, { url, headers: request.headers, remoteAddress })
      .finally(() => settled = true);
    // Compression runs on a real thread, so real time must pass too.
    await until(async () => (await this.run(1), settled));
    return answer;
  }

  /** Lets time pass, pausing for the promises that letting a socket in takes. */
  async run(durationMs = 100) {
    const endMs = this.clock.now() + durationMs;
    do {
      this.interrupted = false;
      for (let turn = 0; turn < 60; turn++) await null;
    } while (this.clock.run(endMs - this.clock.now(), () => this.interrupted));
    for (let turn = 0; turn < 10; turn++) await null;
  }

  /** Lets time pass until a promise settles. */
  async finish<T>(promise: Promise<T>): Promise<T> {
    let settled = false;
    promise.catch(() => {}).finally(() => settled = true);
    for (let ms = 0; !settled; ms += 20) {
      if (ms > 60_000) throw new Error("The promise did not settle in a minute");
      await this.run(20);
    }
    return promise;
  }

  /** A machine with an address of its own, whose sockets all lead to one room. */
  device(room = "r") {
    const remoteAddress = `192.0.2.${this.devices.length % 250 + 1}`;
    const url = new URL(`http://localhost/play/${this.game.schema.name}/${room}`);
    const device = new Device(this.clock, () => 0.5, (connection) => {
      const receiver = this.#handlers.socket(connection, {
        url,
        headers: new Headers(),
        remoteAddress,
      });
      let joined = false;
      return {
        message: (data) => {
          if (!joined) joined = this.interrupted = true;
          receiver.receive(data);
        },
        close: () => receiver.closed(),
      };
    }, 1);
    device.set({ roundTripMs: 10 });
    this.devices.push(device);
    return device;
  }

  /** Starts to connect a program that could host. */
  begin({ game = this.game, storage = new MemoryStorage(), ...options }: Loose = {}) {
    const link = this.device(options.room);
    const { dial, clock } = link;
    const where = { url: "http://relay.test", room: "r", dial, clock, storage };
    return connect(game, { ...where, ...options }).then((session: Loose) => {
      const tab = { session, link, storage, hosts: [] as Loose[], end: undefined as Loose };
      session.on("host", ({ host }: Loose) => tab.hosts.push(host));
      session.on("disconnected", (notice: Loose) => tab.end = notice);
      return tab;
    });
  }

  join(options: Loose = {}) {
    return this.finish(this.begin(options));
  }

  /** A host and two guests. */
  async party(options: Loose = {}) {
    const host = await this.join({ host: "player", ...options });
    return [host, await this.join(options), await this.join(options)];
  }

  act({ session }: Loose, name: string, data?: Loose): Promise<Loose> {
    return this.finish(session.act(name, data));
  }

  /** A client that speaks the protocol, and the tunnel's, by hand. */
  async raw(join: Loose = {}) {
    const link = this.device();
    const client = {
      link,
      closed: false,
      send: (message: Loose) =>
        link.inject(message instanceof Uint8Array ? message : JSON.stringify(message)),
      tunnel: (...items: Loose[]) => link.inject(encodeFromHost(items)),
      events: (type?: string): Loose[] =>
        link.received.filter((it) => typeof it === "string").map((it) => JSON.parse(it))
          .filter((event) => !type || event.type === type),
      items: (type: string): Loose[] =>
        link.received.filter((it) => typeof it !== "string").flatMap(decodeToHost)
          .filter((item) => item[0] === type),
    };
    link.dial("", { open() {}, message() {}, close: () => client.closed = true });
    client.send({ type: "join", ...join });
    await this.run();
    return client;
  }
}

/** A program vanishes with no last word, as when its tab is killed. */
export function crash({ link }: Loose) {
  link.drop();
  link.suspend(1e9);
}

/** All that a link has received, as text to search. */
export function heard({ link }: Loose): string {
  const text = (it: Loose) => typeof it === "string" ? it : new TextDecoder().decode(it);
  return link.received.map(text).join("\n");
}

/** A test with a server of `game`, which must log no error. */
export function relayTest(
  name: string,
  game: Loose,
  run: (rig: Rig) => Promise<void>,
  options: Loose = {},
) {
  testWith("permissions", name, async () => {
    const rig = new Rig(game);
    await rig.serve(options);
    await run(rig);
    assertEquals(rig.errors, []);
  });
}
