/**
 * Galaxy's schema: thousands of engrams, linked by synapses, that every visitor sees alike.
 *
 * @module
 */
import { defineSchema, t } from "tickwire";

/** What an engram can be about. The first topic is the core, and each other one is an arm. */
export const TOPICS = ["self", "places", "people", "ideas", "dreams"] as const;

/** One of {@link TOPICS}. */
export type Topic = typeof TOPICS[number];

/** How many engrams a galaxy grows to. From then on, a player's engram takes the place of another. */
export const ENGRAMS_MAX = 10_000;

/** The most characters in a label. */
export const LABEL_LENGTH_MAX = 40;

/** Why `remember` was refused. */
export type Refusal = "empty_label" | "too_soon";

/** The schema of the galaxy sample. */
export const galaxy = defineSchema({
  name: "galaxy",
  tickRate: 20,
  entities: {
    engram: {
      ...t.position(),
      topic: t.enum(...TOPICS),
      strength: t.range(0, 1),
      // Empty unless a player added the engram.
      label: t.string(LABEL_LENGTH_MAX),
      // Its orbit: see orbits.ts. Clients get only the positions that result.
      homeX: t.f64().secret(),
      homeY: t.f64().secret(),
      homeZ: t.f64().secret(),
      swirlX: t.f64().secret(),
      swirlZ: t.f64().secret(),
      pace: t.u8().secret(),
    },
    synapse: { from: t.entity(), to: t.entity() },
  },
  actions: { remember: { label: t.string(LABEL_LENGTH_MAX), topic: t.enum(...TOPICS) } },
  events: { remembered: { engram: t.entity(), by: t.string(16) } },
});
