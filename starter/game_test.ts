// These run the real server and real clients on a virtual clock: no sockets, and no waiting.
import { equal, ok } from "node:assert/strict";
import { forSeeds, simulate } from "tickwire/testing";
import game from "./game.ts";

Deno.test("a dash makes a rival spill half of their gems", () => {
  const match = simulate(game, { seed: 1, rules: { bots: 0 } });
  const ada = match.join({ name: "Ada" });
  match.join({ name: "Bob" });
  match.step(2);
  const [rammer, rival] = match.world.all("ship");
  for (const gem of match.world.all("gem")) match.world.remove(gem);
  Object.assign(rammer, { x: 0, z: 0, gems: 0 });
  Object.assign(rival, { x: 3, z: 0, gems: 8 });

  ada.setInput({ moveX: 1, dash: true });
  match.until(() => rival.stunTicks > 0, 1000);
  equal(rival.gems, 4);
});

Deno.test("a round is won, and a player on a bad link sees what the server does", () =>
  forSeeds(3, (seed) => {
    const match = simulate(game, { seed, link: { roundTripMs: 150, jitterMs: 30 } });
    const ada = match.join({ name: "Ada" });
    let winner = "";
    ada.onEvent("won", ({ name }) => winner = name);
    ada.setInput({ moveX: 1 });
    match.until(() => winner !== "", 300_000);
    ok(ada.owned("ship")[0].x > 10);
    match.assertInSync();
    match.assertDeterministic();
  }));
