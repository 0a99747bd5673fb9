/**
 * The galaxy's shape and motion. Each engram swirls round a home in a disc that turns as a whole,
 * so the arms never wind up, and a tick needs the same few sines for any number of engrams.
 *
 * @module
 */
import { type Entity, exact, type Vec3 } from "tickwire";
import { type galaxy, type Topic, TOPICS } from "./shared.ts";

type Engram = Entity<typeof galaxy, "engram">;
type Random = () => number;

/** A home in the disc, the offset that swirls round it, and how fast: an index of `PACES`. */
export type Orbit = Pick<Engram, "homeX" | "homeY" | "homeZ" | "swirlX" | "swirlZ" | "pace">;

const TURN = 2 * Math.PI;
const ARMS = TOPICS.length - 1;
const ARM_START = 14;
const ARM_LENGTH = 86;
/** Radians that an arm winds while its distance from the centre grows by a factor of e. */
const WINDING = 2.7;
const CLUSTERS_PER_ARM = 11;
const CLUSTERED_SHARE = 0.3;
/** The share of the rest that strays into the gaps between arms. */
const STRAY_SHARE = 0.22;
/** Radians a second. */
const DISC_PACE = -0.035;
/** Radians a second, from the widest swirl to the tightest. */
const PACES = [-0.05, -0.08, -0.12, -0.17, -0.23, -0.3, -0.38, -0.47, -0.57];
/** The share of the way to its place that an engram drifts in a second. */
const PULL = 0.5;

/** Roughly normal, with a deviation of 1, and never beyond 3. */
function bell(random: Random): number {
  return 2 * (random() + random() + random() - 1.5);
}

function swirl(random: Random, radius: number): Pick<Orbit, "swirlX" | "swirlZ" | "pace"> {
  const angle = random() * TURN;
  return {
    swirlX: radius * exact.cos(angle),
    swirlZ: radius * exact.sin(angle),
    pace: Math.floor(PACES.length / (1.01 + radius / 6)),
  };
}

/** Picks an orbit in the core or the arm of `topic`. */
export function randomOrbit(random: Random, topic: Topic): Orbit {
  const arm = TOPICS.indexOf(topic) - 1;
  if (arm < 0) {
    const radius = 0.5 + 10 * exact.hypot(bell(random), bell(random)) * Math.sqrt(random());
    const homeY = bell(random) * 3 / (1 + radius / 10);
    return { homeX: 0, homeY, homeZ: 0, ...swirl(random, radius) };
  }
  const clustered = random() < CLUSTERED_SHARE;
  // Each arm's clusters are staggered, or they would line up in rings.
  const along = clustered
    ? (Math.floor(random() * CLUSTERS_PER_ARM) + 0.3 + arm * 0.37 % 0.7) / (CLUSTERS_PER_ARM + 1)
    : random();
  const distance = ARM_START + ARM_LENGTH * along;
  const angle = arm * TURN / ARMS + WINDING * exact.log(distance / ARM_START) +
    (clustered ? 0 : bell(random) * (random() < STRAY_SHARE ? 0.45 : 0.12));
  const scatter = clustered ? 0.3 : 1 + 1.2 * along;
  return {
    homeX: distance * exact.cos(angle) + bell(random) * scatter,
    homeY: bell(random) * (clustered ? 0.9 : 1.4),
    homeZ: distance * exact.sin(angle) + bell(random) * scatter,
    ...swirl(random, 0.3 + Math.abs(bell(random)) * (clustered ? 1.2 + 1.2 * along : 1.2)),
  };
}

/** Every orbit at one moment. */
export class Sky {
  readonly #discCos: number;
  readonly #discSin: number;
  readonly #cos: readonly number[];
  readonly #sin: readonly number[];

  constructor(timeMs: number) {
    const seconds = timeMs / 1000;
    this.#discCos = exact.cos(DISC_PACE * seconds);
    this.#discSin = exact.sin(DISC_PACE * seconds);
    this.#cos = PACES.map((pace) => exact.cos(pace * seconds));
    this.#sin = PACES.map((pace) => exact.sin(pace * seconds));
  }

  /** Where an orbit has got to. */
  place(orbit: Orbit): Vec3 {
    const { homeX, homeZ, swirlX, swirlZ, pace } = orbit;
    const cos = this.#cos[pace];
    const sin = this.#sin[pace];
    return {
      x: homeX * this.#discCos - homeZ * this.#discSin + swirlX * cos - swirlZ * sin,
      y: orbit.homeY,
      z: homeX * this.#discSin + homeZ * this.#discCos + swirlX * sin + swirlZ * cos,
    };
  }

  /** Draws each engram toward its place, for `dt` seconds. */
  drift(engrams: readonly Engram[], dt: number): void {
    const pull = PULL * dt;
    for (const engram of engrams) {
      const place = this.place(engram);
      engram.x += (place.x - engram.x) * pull;
      engram.y += (place.y - engram.y) * pull;
      engram.z += (place.z - engram.z) * pull;
    }
  }
}
