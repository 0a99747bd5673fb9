/** The playground's socket on a simulated server, as its page would use it. */
import { setImmediate } from "node:timers/promises";
import { type ServerSimulation, simulateServer } from "tickwire/testing/server";
// The server loads this on first use, which would take real time.
import "../../server/playground/playground.ts";
import type { Loose } from "../support/server.ts";

const adminToken = "operator-secret-0123456789";

export function simulatePlayground(games: Loose[], options: Loose = {}) {
  return simulateServer({ games, adminToken, ...options });
}

export class Tab {
  readonly messages: Loose[] = [];
  readonly #socket;

  constructor(readonly sim: ServerSimulation) {
    this.#socket = sim.clientOptions().dial!("ws://localhost/playground/socket", {
      open: () => this.send({ type: "join", auth: { adminToken } }),
      message: (data) => this.messages.push(JSON.parse(data as string)),
      close() {},
    });
  }

  static async open(sim: ServerSimulation): Promise<Tab> {
    const tab = new Tab(sim);
    await tab.next("catalog");
    return tab;
  }

  send(request: Loose) {
    this.#socket.send(JSON.stringify(request));
  }

  close() {
    this.#socket.close();
  }

  all(type: string): Loose[] {
    return this.messages.filter((it) => it.type === type);
  }

  /** The next message of a type that passes `test`, after any `request`. */
  async next(type: string, request?: Loose, test = (_: Loose) => true): Promise<Loose> {
    const from = this.messages.length;
    if (request) this.send(request);
    for (let turn = 0; turn < 2000; turn++) {
      const found = this.messages.slice(from).find((it) => it.type === type && test(it));
      if (found) return found;
      await this.sim.wait(20);
      // Compressing a recording takes real time.
      await setImmediate();
    }
    throw new Error(`No ${type} came, but ${JSON.stringify(this.messages.at(-1))}`);
  }

  async create(game: string): Promise<Loose> {
    return await this.next("opened", { type: "create", game, variation: 0, options: {} });
  }

  /** Adds a client, and gives its report once it is in or refused. */
  async add(client: number, name: string, more: Loose = {}): Promise<Loose> {
    const link = { roundTripMs: 80, jitterMs: 0 };
    const spec = { name, role: "guest", link, wanders: false, ...more };
    const own = ({ clients }: Loose) => clients.find((it: Loose) => it.client === client);
    const isIn = (report: Loose) => (own(report)?.status ?? "connecting") !== "connecting";
    return own(await this.next("report", { type: "add", client, spec }, isIn));
  }

  /** A report of how things are in `afterMs`. */
  async report(afterMs = 0): Promise<Loose> {
    await this.sim.wait(afterMs);
    return await this.next("report");
  }

  /** All the lines so far: the server's, or one client's. */
  log(client?: number): string[] {
    return this.all("report").flatMap((report) =>
      (client ? report.clients.find((it: Loose) => it.client === client) : report)?.log ?? []
    ).map(({ text }) => text);
  }
}
