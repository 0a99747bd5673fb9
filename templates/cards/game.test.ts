import { assertNoLeak, simulate } from "tickwire/testing";
import { expect, test } from "vitest";
import game from "./game.ts";
import { playable } from "./shared.ts";

test("a person and three bots play five tricks", async () => {
  const match = simulate(game);
  const ada = match.join();
  await match.resolve(ada.act("deal"));
  while (ada.state.hand.length > 0) {
    match.until(() => ada.state.turn === ada.player);
    expect(
      await match.resolve(ada.act("play", { card: playable(ada.state.hand, ada.state.trick)[0] })),
    ).toEqual({ ok: true });
  }
  match.until(() => !ada.state.playing);
  expect(ada.state.seats.reduce((sum, { tricks }) => sum + tricks, 0)).toBe(5);
  match.assertDeterministic();
});

test("nothing that a player is sent depends on another's hand", () =>
  assertNoLeak(game, {
    viewer: 0,
    play(match) {
      match.join().act("deal");
      match.step(10);
    },
    changeSecrets(world) {
      world.state.hands.push(...world.state.hands.splice(1).reverse());
    },
  }));
