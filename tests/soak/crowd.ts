/** Clients who come and go in every way that real ones do, politely or not. */
import { seededRandom } from "tickwire";
import { WebSocket } from "ws";
import type { Loose } from "../support/server.ts";
import { SendQueue } from "../../client/connection/send_queue.ts";
import { schema, TIDY } from "./game.ts";

export interface CrowdOptions {
  url: string;
  clients: number;
  seed: number;
  /** How long a client stays, on average. */
  stayMs: number;
  /** Longer than the server waits for a silent peer. */
  vanishMs: number;
  /** Whether every room closes with its last player, which spares the wait for it to lapse. */
  tidy: boolean;
}

/** What a visit does, and how many of every 50 do it. */
export const HABITS = {
  leave: 14,
  drop: 6,
  resume: 7,
  match: 6,
  noShow: 3,
  watch: 5,
  stall: 5,
  choke: 1,
  vanish: 2,
  mute: 1,
};
type Habit = keyof typeof HABITS;

const DECK = Object.entries(HABITS).flatMap(([name, count]) =>
  Array<Habit>(count).fill(name as Habit)
);

interface Line {
  socket: WebSocket;
  /** The first message, if one came before the socket closed. */
  first: Loose;
}

export class Crowd {
  /** Visits that got as far as their habit. */
  readonly done = Object.fromEntries(DECK.map((it) => [it, 0])) as Record<Habit, number>;
  /** Refusals at the door, by code. */
  readonly refused: Record<string, number> = {};
  readonly #options: CrowdOptions;
  readonly #random: () => number;
  readonly #sockets = new Set<WebSocket>();
  #visits = 0;
  #endMs = 0;

  constructor(options: CrowdOptions) {
    this.#options = options;
    this.#random = seededRandom(options.seed);
  }

  /** Resolves when all have gone, but for those who vanished: the server must find them itself. */
  async run(durationMs: number) {
    const { clients, stayMs } = this.#options;
    this.#endMs = performance.now() + durationMs;
    await Promise.all(Array.from({ length: clients }, async () => {
      await this.#pause(this.#random() * stayMs);
      while (this.#running) await this.#visit(this.#visits++);
    }));
  }

  [Symbol.dispose]() {
    this.#endMs = 0;
    for (const socket of this.#sockets) socket.terminate();
  }

  get #running() {
    return performance.now() < this.#endMs;
  }

  async #visit(number: number) {
    const { url, clients, stayMs, vanishMs, tidy } = this.#options;
    const habit = DECK[number * 17 % DECK.length];
    // Each visit is from a new network and room ids move on, so no table can level off by chance.
    const from = `2001:db8:${(number >> 16).toString(16)}:${(number & 0xffff).toString(16)}::1`;
    const headers = { "x-forwarded-for": from };
    const area = Math.floor(number / 20 + this.#random() * clients / 8);
    const variation = tidy ? TIDY : area % 2;
    const format = this.#random() < 0.5 ? "plain" : "compact";
    let path = `/play/soak/r${area}`;
    let token;

    if (habit === "match" || habit === "noShow") {
      const body = JSON.stringify({ variation });
      const answer = await fetch(`${url}/api/games/soak/match`, { method: "POST", body, headers })
        .then((it) => it.json(), () => ({ code: "fetch_failed" }));
      if (!answer.token) return await this.#turnedAway(answer.code);
      if (habit === "noShow") return void this.done.noShow++;
      [path, token] = [`/play/soak/${answer.room}`, answer.token];
    }
    const role = habit === "watch" ? "watch" : "auto";
    const join = { type: "join", name: `n${number}`, role, format, variation, token };
    let line = await this.#open(path, headers, habit === "mute" ? undefined : join);
    if (habit === "mute") return void this.done.mute++;
    if (line.first?.type !== "hello") return await this.#turnedAway(line.first?.code);
    await this.#play(line, this.#random() * stayMs);

    if (habit === "resume" && line.first.you) {
      // Half come back before the server has seen the old socket go.
      if (this.#random() < 0.5) line.socket.terminate();
      line = await this.#open(path, headers, { ...join, token: line.first.you.token });
      if (line.first?.type !== "hello") return await this.#turnedAway(line.first?.code);
    } else if (habit === "stall" || habit === "choke") {
      line.socket.pause();
      if (habit === "choke") send(line, { type: "action", name: "read" });
      await this.#play(line, (habit === "choke" ? 2 : 1) * stayMs, false);
      line.socket.resume();
    } else if (habit === "vanish") {
      const { socket } = line;
      socket.pause();
      Deno.unrefTimer(Number(setTimeout(() => socket.resume(), vanishMs)));
      return void this.done.vanish++;
    }
    await this.#play(line, habit === "choke" ? 1 : this.#random() * stayMs);
    if (habit === "drop") line.socket.terminate();
    else {
      send(line, { type: "leave" });
      line.socket.close();
    }
    this.done[habit]++;
  }

  #open(path: string, headers: Record<string, string>, join: unknown): Promise<Line> {
    const socket = new WebSocket(this.#options.url.replace(/^http/, "ws") + path, { headers });
    this.#sockets.add(socket);
    return new Promise((resolve) => {
      socket.on("error", () => {});
      socket.once("open", () => join && socket.send(JSON.stringify(join)));
      socket.once("message", (data) => resolve({ socket, first: JSON.parse(String(data)) }));
      socket.once("close", () => {
        this.#sockets.delete(socket);
        resolve({ socket, first: undefined });
      });
    });
  }

  async #play(line: Line, forMs: number, reading = true) {
    const endMs = performance.now() + forMs;
    do {
      const input = { push: 2 * this.#random() - 1 };
      // The polled transport reads a socket at other times once it has sent a binary message.
      if (this.#random() < 0.5) send(line, { type: "input", input });
      else sendPacket(line, input);
      const roll = this.#random();
      if (roll < 0.1) send(line, { type: "action", name: "wave", id: 1 });
      else if (roll < 0.12 && reading) send(line, { type: "resync" });
      await this.#pause(Math.min(1500, forMs));
    } while (
      this.#running && performance.now() < endMs && line.socket.readyState === WebSocket.OPEN
    );
  }

  async #turnedAway(code = "socket_failed") {
    this.refused[code] = (this.refused[code] ?? 0) + 1;
    await this.#pause(200);
  }

  #pause(durationMs: number) {
    return new Promise((resolve) => setTimeout(resolve, durationMs));
  }
}

function sendPacket({ socket }: Line, input: { push: number }) {
  const queue = new SendQueue(schema["~layout"], "compact", (data) => socket.send(data));
  queue.offerInput(input, 0, 0);
  if (socket.readyState === WebSocket.OPEN) queue.flush(0);
}

function send({ socket }: Line, message: unknown) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}
