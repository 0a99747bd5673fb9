/**
 * The load process: every client of one run. Its argument names the server's folder.
 *
 * @module
 */
import type { Bodies, View } from "./agreement.ts";
import { sleep } from "./clock.ts";
import { handle } from "./control.ts";
import type { Client, Driver, Traffic } from "./driver.ts";
import { createWalker, walk } from "./games/simulation.ts";
import { givenWorkload } from "./workloads.ts";

const JOINS_AT_ONCE = 50;
/** About how long it takes for all rooms to be started. */
const RAMP_MS = 670;

const workload = givenWorkload();
const driver: Driver = await import(import.meta.resolve(`./${Deno.args[0]}/client.ts`));
const traffic: Traffic = { bytesDown: 0, messagesUp: 0, roundTripsMs: [] };
const samples: { room: number; client: Client; byTick: Map<number, Bodies> }[] = [];
let sinceMs = 0;

async function fillRoom(url: string, room: number): Promise<Client[]> {
  const join = async (seat: number): Promise<Client> => {
    const sampled = (room === 0 && seat === 0) ||
      (room === workload.rooms - 1 && seat === workload.clients - 1);
    const client = await driver.connect({ url, workload, room, seat, sampled, traffic });
    if (sampled) samples.push({ room, client, byTick: new Map() });
    return client;
  };
  const clients = [await join(0)];
  while (clients.length < workload.clients) {
    const length = Math.min(JOINS_AT_ONCE, workload.clients - clients.length);
    clients.push(...await Promise.all(Array.from({ length }, (_, i) => join(clients.length + i))));
  }
  return clients;
}

/** A room's players share a timer, so that either server gets their input in the same bursts. */
async function play(room: number, clients: Client[], startMs: number): Promise<never> {
  const walkers = clients.map((_, seat) => createWalker(workload.others + seat, workload));
  const axis = (value: number): number => Math.round(value * 100) / 100;
  for (let tick = 1;; tick++) {
    await sleep(Math.max(0, startMs + tick * 1000 / workload.tickRate - performance.now()));
    walk(walkers, workload.others + room * workload.clients, tick, workload);
    walkers.forEach((walker, seat) => {
      const stick = { moveX: axis(walker.dx), moveY: axis(walker.dy), moveZ: axis(walker.dz) };
      clients[seat].play(stick, workload.aiming ? (seat + tick / 20) % (2 * Math.PI) : 0);
    });
  }
}

const commands = {
  /** Connects every client. Rooms start evenly spread over a tick, as unrelated matches would. */
  async join(url: string): Promise<void> {
    const tickMs = 1000 / workload.tickRate;
    const startMs = performance.now();
    await Promise.all(Array.from({ length: workload.rooms }, async (_, room) => {
      const share = room / workload.rooms;
      const delayMs = (Math.floor(share * RAMP_MS / tickMs) + share) * tickMs;
      await sleep(delayMs);
      const clients = await fillRoom(url, room);
      const lateMs = Math.floor((performance.now() - startMs - delayMs) / tickMs) * tickMs;
      if (!workload.spectators) play(room, clients, startMs + delayMs + lateMs);
    }));
  },

  /** Creates rooms and drops out of each, which leaves it waiting for its players. */
  async abandon({ url, from, to }: { url: string; from: number; to: number }): Promise<void> {
    await Promise.all(Array.from({ length: JOINS_AT_ONCE }, async () => {
      while (from < to) for (const client of await fillRoom(url, from++)) client.drop();
    }));
  },

  start(): void {
    traffic.bytesDown = traffic.messagesUp = 0;
    traffic.roundTripsMs = [];
    sinceMs = performance.now();
  },

  stop: () => ({ ...traffic, seconds: (performance.now() - sinceMs) / 1000 }),

  watch(): void {
    for (const { client, byTick } of samples) {
      client.watch((tick, bodies) => byTick.set(tick, bodies));
    }
  },

  /** What the sampled clients decoded for the given tick of each room. */
  views(ticks: Record<number, number>): Promise<View[]> {
    return Promise.all(samples.map(async ({ room, client, byTick }) => {
      while (!byTick.has(ticks[room])) await sleep(10);
      return { room, self: client.self, bodies: byTick.get(ticks[room])! };
    }));
  },
};

export type LoadCommands = typeof commands;
handle(commands);
