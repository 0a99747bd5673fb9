import type { Entry } from "../../arena/save/journal.ts";
import { keyFromSeed } from "../../arena/sim/random.ts";
import { Simulation } from "../../arena/sim/simulation.ts";
import game, { COOLDOWN_MS, ENGRAMS_AT_START, LABELS_MAX } from "../../games/galaxy/game.ts";
import { ENGRAMS_MAX } from "../../games/galaxy/shared.ts";
import type { Vec3 } from "../../mod.ts";
import { assert, assertEquals, assertNotEquals } from "../support/assert.ts";

const SEAT: Entry = { type: "seat", player: 0, name: "Ada", data: null };
const COOLDOWN_TICKS = COOLDOWN_MS / 50;

class Galaxy {
  simulation: Simulation;

  constructor(seed = 1) {
    const key = keyFromSeed(seed);
    const settings = { id: "main", instance: "i", variation: 0, options: {}, levelSeed: 0, key };
    this.simulation = new Simulation(game, settings);
    this.step([SEAT]);
  }

  /** Runs one tick, `ahead` of the last. The rules keep no count, so ticks can be skipped. */
  step(entries: Entry[] = [], ahead = 1) {
    const tick = this.simulation.worldState.tick + ahead;
    return this.simulation.step({ tick, timeMs: 50 * tick, entries });
  }

  run(ticks: number) {
    for (let count = 0; count < ticks; count++) this.step();
  }

  /** Gives the refusal, if there is one. */
  remember(label: string, ahead = COOLDOWN_TICKS) {
    const data = { label, topic: "dreams" };
    return this.step([{ type: "action", player: 0, name: "remember", data }], ahead).results[0]
      .code;
  }

  // deno-lint-ignore no-explicit-any
  all(kind: "engram" | "synapse"): readonly any[] {
    return this.simulation.world.all(kind);
  }

  get labels(): string[] {
    return this.all("engram").map((it) => it.label).filter((label) => label !== "");
  }

  assertLinked() {
    const topics = new Map(this.all("engram").map((it) => [it.id, it.topic]));
    const linked = new Set();
    for (const { id, from, to } of this.all("synapse")) {
      assert(topics.has(from) && topics.get(from) === topics.get(to), `synapse ${id} is astray`);
      linked.add(from).add(to);
    }
    assertEquals(linked.size, topics.size, "every engram has a synapse");
  }
}

function distance(a: Vec3, b: Vec3): number {
  return Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

Deno.test("a galaxy starts with 2,000 linked engrams that move, and gains four a second", () => {
  const galaxy = new Galaxy();
  assertEquals(galaxy.all("engram").length, 2_000);
  const before = galaxy.all("engram").map(({ x, y, z }) => ({ x, y, z }));
  galaxy.run(100);
  const engrams = galaxy.all("engram");
  assertEquals(engrams.length, ENGRAMS_AT_START + 20);
  assert(before.filter((was, at) => distance(was, engrams[at]) > 0.5).length > 1_950);
  galaxy.assertLinked();
});

Deno.test("topics stay in clusters, however long the galaxy has turned", () => {
  const galaxy = new Galaxy();
  galaxy.step([], 20 * 86_400);
  galaxy.run(400);
  const engrams = galaxy.all("engram");
  const sample = engrams.slice(0, 200);
  const amongKin = sample.filter((engram) => {
    const nearest = engrams.filter((it) => it !== engram)
      .reduce((a, b) => distance(a, engram) < distance(b, engram) ? a : b);
    return nearest.topic === engram.topic;
  });
  // By chance it would be one in five.
  assert(amongKin.length > 0.8 * sample.length, `only ${amongKin.length} are next to their kin`);
  assert(engrams.every(({ x, y, z }) => Math.hypot(x, y, z) < 130));
});

Deno.test("a seed decides the galaxy, even if it is restored on every tick", () => {
  const [steady, restored, other] = [new Galaxy(1), new Galaxy(1), new Galaxy(2)];
  for (let tick = 0; tick < 12; tick++) {
    restored.simulation = Simulation.restore(game, restored.simulation.worldState.save());
    for (const galaxy of [steady, restored, other]) galaxy.remember(`note ${tick}`, 1);
  }
  assertEquals(restored.simulation.worldState.save(), steady.simulation.worldState.save());
  assertNotEquals(other.all("engram")[0].x, steady.all("engram")[0].x);
});

Deno.test("a label is tidied, and an empty or hasty one is refused", () => {
  const galaxy = new Galaxy();
  for (const blank of ["", " \n\t", "\u200b\u202e"]) {
    assertEquals(galaxy.remember(blank), "empty_label");
  }
  assertEquals(galaxy.remember(" tea\n\u202e<b>cake</b> ", 1), undefined);
  assertEquals(galaxy.remember("again", 1), "too_soon");
  galaxy.step([{ type: "unseat", player: 0 }, SEAT]);
  assertEquals(galaxy.remember("again", COOLDOWN_TICKS - 3), "too_soon");
  assertEquals(galaxy.remember("later", 1), undefined);
  assertEquals(galaxy.labels, ["tea <b>cake</b>", "later"]);
});

Deno.test("growth stops at 10,000, and players cannot push past that or the cap on labels", () => {
  const galaxy = new Galaxy();
  // Every fifth tick has a birth, so the rest can be skipped.
  galaxy.step([], 4);
  for (let births = 0; births < ENGRAMS_MAX - ENGRAMS_AT_START + 10; births++) galaxy.step([], 5);
  assertEquals(galaxy.all("engram").length, 10_000);

  const notes = Array.from({ length: LABELS_MAX + 3 }, (_, count) => `note ${count}`);
  for (const note of notes) assertEquals(galaxy.remember(note), undefined);
  assertEquals(galaxy.labels, notes.slice(3));
  assertEquals(galaxy.all("engram").length, 10_000);
  assert(galaxy.all("synapse").length <= 10_000);
  galaxy.assertLinked();
});
