import { defineGame, defineSchema, t } from "tickwire";
import { forSeeds, simulate } from "tickwire/testing";
import { assertThrows } from "../support/assert.ts";

const schema = defineSchema({
  name: "windy",
  tickRate: 30,
  entities: { kite: t.position() },
  input: { moveX: t.axis() },
  commands: { blow: {} },
  move: { kite: (body, { moveX }, { dt }) => void (body.x += moveX * dt) },
});

/** Once the wind blows, the server moves kites in a way that no client knows of, and says so at length. */
const game = defineGame(schema, {
  seats: 1,
  state: () => ({ windy: false, report: "" }),
  view: ({ report }) => ({ report }),
  join: (world, owner) => void world.spawn("kite", {}, { owner }),
  commands: { blow: ({ state }) => void (state.windy = true) },
  step(world) {
    if (!world.state.windy) return;
    for (const kite of world.all("kite")) kite.z += 0.5;
    world.state.report = `${world.random()}`.repeat(10);
  },
});

Deno.test("assertPredicted and assertBytesUnder pass a calm game, and name what a windy one costs", () =>
  forSeeds(3, (seed) => {
    const match = simulate(game, { seed, link: { roundTripMs: 150, jitterMs: 10 } });
    const ada = match.join({ name: "Ada" }), play = () => match.step(60);
    match.wait(1000);
    ada.setInput({ moveX: 1 });
    match.assertPredicted(ada, play);
    match.assertBytesUnder(ada, 4000, play);
    match.command("blow");
    assertThrows(
      () => match.assertPredicted(ada, play),
      Error,
      "Player 0 (Ada) was corrected: kite.z × ",
    );
    assertThrows(() => match.assertBytesUnder(ada, 4000, play), Error, "under 4000: state.report ");
  }));

Deno.test("a check of play in which nothing could arrive is refused", () => {
  const match = simulate(game), ada = match.join();
  assertThrows(() => match.assertPredicted(ada, () => {}), TypeError, "must let time pass");
  assertThrows(() => match.assertBytesUnder(ada, 1, () => Promise.resolve()), TypeError, "async");
  ada.disconnect();
  assertThrows(() => match.assertPredicted(ada, () => match.step()), Error, "is closed");
});

Deno.test("assertBytesUnder counts text as it is sent, and not by its characters", () => {
  const match = simulate(game), ada = match.join({ format: "plain" });
  const play = () => {
    match.world.state.report = "語".repeat(400);
    match.step(2);
  };
  assertThrows(() => match.assertBytesUnder(ada, 1000, play), Error, "state.report");
});
