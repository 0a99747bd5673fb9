import { seededRandom } from "tickwire";
import { forSeeds, simulate } from "tickwire/testing";
import { assertAlmostEquals, assertEquals } from "../support/assert.ts";
import { FAR, range } from "./range.ts";

const mayRead = Deno.permissions.querySync({ name: "env", variable: "SEEDS" }).state === "granted";
const SEEDS = Number(mayRead && Deno.env.get("SEEDS") || 20);

Deno.test(`${SEEDS} seeds of faults, then healing, end with every mirror equal to its view`, () =>
  forSeeds(SEEDS, (seed) => {
    const random = seededRandom(seed);
    const game = range({
      seats: 3,
      sight: { radius: 12, spectators: ["runner"] },
      ...(seed % 4 === 0 ? { rollbackMs: 150 } : { lagCompensation: true }),
    });
    const match = simulate(game, {
      seed,
      link: {
        ...FAR,
        stallsPerMinute: 12,
        stallMs: 4000,
        dropsPerMinute: 4,
        halfOpensPerMinute: 2,
        bytesPerSecond: 1500 + 20_000 * random(),
      },
    });
    const players = [0.99, 1.01].map((clockRate) => match.join({ clockRate }));
    players.push(match.join({ format: "plain" }));
    match.join({ watch: true });
    for (let turn = 0; turn < 60; turn++) {
      for (const session of players) {
        const [moveX, moveZ] = [2 * random() - 1, 2 * random() - 1];
        session.setInput({ moveX, moveZ, fire: random() < 0.3, toss: random() < 0.2 });
        session.act("paint", { target: turn });
        session.sample();
        if (random() < 0.01) match.link(session).suspend(4000 * random());
      }
      if (random() < 0.3) match.world.spawn("prop", { x: 30 * random() - 15 });
      match.wait(200);
    }
    for (const session of players) session.setInput({});
    match.heal();
    // The longest to heal is a socket that went half open before the server's answer to `join`.
    match.wait(7000);
    match.until(() => match.sessions.every(({ status }) => status !== "reconnecting"), 25_000);
    match.wait(4000);
    assertEquals(match.sessions.map(({ status }) => status), Array(4).fill("connected"));
    match.assertInSync();
    // What is drawn must have healed too: no ghost of a prediction, and nothing out of place.
    for (const session of players) {
      session.sample();
      const { entities } = session.sample();
      assertEquals(new Set(entities.keys()), new Set(session.entities.keys()));
      for (const { id, x } of entities.values()) {
        assertAlmostEquals(x, session.entities.get(id)!.x, 0.01);
      }
    }
  }));
