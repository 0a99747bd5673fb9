import { simulate } from "tickwire/testing";
import { expect, test } from "vitest";
import game from "./game.ts";

test("a match starts only when everyone is ready", async () => {
  const match = simulate(game);
  const [ada, bo] = [match.join(), match.join()];
  await match.resolve(ada.act("ready"));
  expect(bo.state.playing).toBe(false);
  await match.resolve(bo.act("ready"));
  expect(bo.state.playing).toBe(true);
});

test("over a slow link, whoever chases coins wins", () => {
  const match = simulate(game, { link: { roundTripMs: 150, jitterMs: 20 } });
  const ada = match.join({ name: "Ada" });
  ada.act("ready");
  match.until(() => {
    const [me] = ada.sample().owned("runner"), [coin = me] = ada.all("coin");
    ada.setInput({ moveX: (coin.x - me.x) / 20, moveY: (coin.y - me.y) / 20 });
    return ada.state.winner !== null;
  });
  expect(ada.state.winner).toBe("Ada");
  match.assertInSync();
  match.assertDeterministic();
});
