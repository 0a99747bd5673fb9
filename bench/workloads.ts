import process from "node:process";

/** What one run asks of a server. Server and load both read it from `BENCH_WORKLOAD`. */
export interface Workload {
  readonly name: string;
  readonly rooms: number;
  /** Connections to each room. */
  readonly clients: number;
  /** Whether clients watch rather than play. */
  readonly spectators?: boolean;
  /** Entities in each room that the server steers. */
  readonly others: number;
  readonly tickRate: number;
  /** The side of the square that entities start in, in metres. */
  readonly sideM: number;
  /** How far a player sees. Without it, everything. */
  readonly sightM?: number;
  /** Whether input has an aim that changes on every tick. */
  readonly aiming?: boolean;
  /** Whether each turn is spread over the whole time until the next. */
  readonly curved?: boolean;
  /** Whether the others spin, and have a rotation to send. */
  readonly tumbling?: boolean;
  /** Whether rooms play a card a tick, with a log and hidden hands, in place of moving. */
  readonly cards?: boolean;
  /** Whether Tickwire's clients, but for those that are checked, decode nothing. */
  readonly light?: boolean;
}

/** A workload, with the least that the figures of Colyseus on Bun divided by Tickwire's should come to. */
export interface Contest extends Workload {
  readonly goal: { readonly cpu: number; readonly bytes: number };
}

export const ROOMS = { name: "rooms", rooms: 20, clients: 16, others: 0, tickRate: 30, sideM: 60 };
export const ROOMS_AIM = { ...ROOMS, name: "rooms-aim", aiming: true };
export const CROWD = {
  name: "crowd",
  rooms: 1,
  clients: 200,
  others: 1800,
  tickRate: 30,
  sideM: 500,
  sightM: 50,
};
export const SWARM = {
  name: "swarm",
  rooms: 1,
  clients: 10,
  spectators: true,
  others: 10_000,
  tickRate: 20,
  sideM: 500,
};

export const TUMBLING = {
  ...ROOMS,
  name: "tumbling",
  rooms: 1,
  others: 250,
  curved: true,
  tumbling: true,
};
export const CARDS = {
  name: "cards",
  rooms: 100,
  clients: 4,
  others: 0,
  tickRate: 5,
  sideM: 0,
  cards: true,
};

export const CONTESTS: readonly Contest[] = [
  { ...ROOMS, goal: { cpu: 1.4, bytes: 4 } },
  { ...ROOMS_AIM, goal: { cpu: 1.2, bytes: 4 } },
  { ...CROWD, goal: { cpu: 3, bytes: 8 } },
  { ...CROWD, name: "crowd-curved", curved: true, goal: { cpu: 2.2, bytes: 10 } },
  { ...SWARM, goal: { cpu: 3.5, bytes: 12 } },
  { ...TUMBLING, goal: { cpu: 1, bytes: 10 } },
  { ...CARDS, goal: { cpu: 1, bytes: 1 } },
];

/** The workload that this process was started for. */
export function givenWorkload(): Workload {
  const json = process.env.BENCH_WORKLOAD;
  if (!json) throw new Error("BENCH_WORKLOAD is not set: start this with `deno task bench`");
  return JSON.parse(json);
}
