/** Ways to play at the dice page. */
import type { Page } from "playwright-core";
import { until } from "../../support/needs.ts";
import { press } from "../viewer.ts";

/** Opens the lobby, makes some choices on a game's card, and presses one of its buttons. */
export async function startFromLobby(
  page: Page,
  { game = "Liar's Dice", name = "Ada", home = "Dedicated", variation = "", button = "New room" },
): Promise<void> {
  await press(page, "Lobby");
  await page.getByLabel("Your name").fill(name);
  const card = page.getByRole("region", { name: game });
  await card.getByRole("button", { name: home, exact: true }).click();
  if (variation) await card.getByLabel("Variation").selectOption(variation);
  await card.getByRole("button", { name: button, exact: true }).click();
}

/** The faces drawn at a seat, with 0 for a hidden die. */
export async function facesOn(page: Page, seat: number): Promise<number[]> {
  const dice = page.locator(`.seat[data-player="${seat}"] .hand .die`);
  await dice.first().waitFor();
  return dice.evaluateAll((all) => all.map((die) => Number(die.getAttribute("data-face"))));
}

/** Brings a match to its end quickly: calls every bid, and opens by claiming all the dice. */
export async function rushMatch(page: Page): Promise<void> {
  const move = () => {
    const find = (name: string) =>
      document.querySelector<HTMLElement>(`.dock ${name}:enabled:not([hidden])`);
    if (document.querySelector(".centre .gold")) return true;
    const more = '[aria-label="More"]';
    if (!find(".call")) { while (find(more)) find(more)!.click(); }
    (find(".call") ?? find(".raise") ?? find(".offer"))?.click();
  };
  await until(() => page.evaluate(move), "a winner");
}
