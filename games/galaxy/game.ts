/**
 * Galaxy's rules: it grows by itself, and players add labelled engrams.
 *
 * @module
 */
import { defineGame, type Entity, type World } from "tickwire";
import { randomOrbit, Sky } from "./orbits.ts";
import { ENGRAMS_MAX, galaxy, type Refusal, type Topic, TOPICS } from "./shared.ts";

/** How many engrams a new galaxy has. */
export const ENGRAMS_AT_START = 2_000;
/** How many labelled engrams it keeps. One more makes it forget the oldest. */
export const LABELS_MAX = 48;
/** How long a seat waits between engrams. */
export const COOLDOWN_MS = 3_000;

const SEATS = 64;
const TICKS_PER_BIRTH = 5;
/** How far above or below its place a new engram appears, at most. */
const BIRTH_HEIGHT = 14;

type Engram = Entity<typeof galaxy, "engram">;
type Galaxy = World<typeof galaxy, { readyAtMs: number[] }>;

function randomTopic(world: Galaxy): Topic {
  return TOPICS[Math.floor(world.random() * TOPICS.length)];
}

/** Spawns an engram, with a synapse to the nearest of `others` that shares its topic. */
function addEngram(world: Galaxy, sky: Sky, topic: Topic, others: readonly Engram[]): Engram {
  const orbit = randomOrbit(() => world.random(), topic);
  const place = sky.place(orbit);
  // Cubed, so that a few are bright and most are faint.
  const luck = world.random();
  const engram = world.spawn("engram", { ...orbit, ...place, topic, strength: luck * luck * luck });

  let nearest: Engram | undefined;
  let least = Infinity;
  for (const other of others) {
    const dx = other.x - place.x;
    const dz = other.z - place.z;
    const squared = dx * dx + dz * dz;
    // Nothing hangs from a labelled engram, so forgetting one leaves no other unlinked.
    if (squared >= least || other.topic !== topic || other.label !== "") continue;
    nearest = other;
    least = squared;
  }
  if (nearest) world.spawn("synapse", { from: engram.id, to: nearest.id });
  return engram;
}

/** Makes room for a labelled engram, by forgetting the oldest such or a plain one at a tip. */
function makeRoom(world: Galaxy): void {
  const engrams = world.all("engram");
  const synapses = world.all("synapse");
  const labelled = engrams.filter((engram) => engram.label !== "");
  let forgotten = labelled.length >= LABELS_MAX ? labelled[0] : undefined;
  if (!forgotten && engrams.length >= ENGRAMS_MAX) {
    const linkedTo = new Set(synapses.map((synapse) => synapse.to));
    forgotten = engrams.findLast((engram) => engram.label === "" && !linkedTo.has(engram.id));
  }
  if (!forgotten) return;
  for (const synapse of synapses) if (synapse.from === forgotten.id) world.remove(synapse);
  world.remove(forgotten);
}

/** One line of visible text: no control characters, and nothing that reverses its neighbours. */
function tidy(label: string): string {
  const line = label.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim();
  return /[^\s\p{Default_Ignorable_Code_Point}]/u.test(line) ? line : "";
}

export default defineGame(galaxy, {
  // Each room runs a whole galaxy, whether or not anyone plays in it.
  clientRooms: { total: 8, perAddress: 2 },
  seats: SEATS,
  seatsPerAddress: 4,
  // A seat holds nothing that is worth waiting long for.
  graceMs: 5_000,
  standingRooms: ["main"],
  // By seat rather than by person, so that leaving and joining again does not skip the wait.
  state: () => ({ readyAtMs: new Array<number>(SEATS).fill(0) }),

  create(world) {
    const sky = new Sky(world.timeMs);
    const byTopic = TOPICS.map((): Engram[] => []);
    for (let count = 0; count < ENGRAMS_AT_START; count++) {
      const related = byTopic[count % TOPICS.length];
      related.push(addEngram(world, sky, TOPICS[count % TOPICS.length], related));
    }
  },

  step(world) {
    const sky = new Sky(world.timeMs);
    const engrams = world.all("engram");
    sky.drift(engrams, world.dt);
    if (world.tick % TICKS_PER_BIRTH === 0 && engrams.length < ENGRAMS_MAX) {
      const engram = addEngram(world, sky, randomTopic(world), engrams);
      engram.y += (2 * world.random() - 1) * BIRTH_HEIGHT;
    }
  },

  actions: {
    remember(world, player, data): Refusal | void {
      const label = tidy(data.label);
      if (label === "") return "empty_label";
      if (world.timeMs < world.state.readyAtMs[player.id]) return "too_soon";
      world.state.readyAtMs[player.id] = world.timeMs + COOLDOWN_MS;
      makeRoom(world);
      const engram = addEngram(world, new Sky(world.timeMs), data.topic, world.all("engram"));
      engram.label = label;
      engram.strength = 1;
      engram.y += BIRTH_HEIGHT;
      world.emit("remembered", { engram: engram.id, by: player.name });
    },
  },
});
