import { simulate } from "tickwire/testing";
import { coinsGame } from "../fixtures/recording-v1/game.ts";

/** Half a minute of two runners, with every kind of journal entry. */
export function playCoins(game = coinsGame()) {
  const match = simulate(game, { seed: 7 });
  const [ada, bo] = [match.join({ name: "Ada", data: { account: "a-1" } as never }), match.join()];
  for (let tick = 0; tick < 300; tick++) {
    ada.setInput({ moveX: tick % 40 < 20 ? 1 : -1, aim: tick / 50 });
    if (tick === 50) ada.act("say", { text: "héllo" });
    if (tick === 120) match.command("bonus", { coins: 5 });
    if (tick === 250) bo.disconnect();
    match.step();
  }
  return { match, ada };
}
