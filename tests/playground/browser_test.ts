import type { Locator, Page } from "playwright-core";
import dice from "../../games/dice/game.ts";
import { press } from "../browser/viewer.ts";
import { assert, assertEquals, assertStringIncludes } from "../support/assert.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { testWith, until } from "../support/needs.ts";
import { startServer } from "../support/server.ts";
import planted from "./planted.ts";

const DESKTOP = { viewport: { width: 1280, height: 720 } };
const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const click = (card: Locator, name: string) =>
  card.getByRole("button", { name, exact: true }).click();

/** One key of the state, as a card shows it. */
async function stateIn(card: Locator, key: string) {
  const value = card.locator(`.state > div:has(dt:text-is("${key}")) dd`);
  return JSON.parse((await value.textContent())!);
}

testWith("chromium", "a match of dice is played to its end from the playground alone", async () => {
  await using server = await startServer({ games: [dice] });
  await using browser = await launchBrowser({ webgl: false });
  const { page, errors } = await openPage(browser, `${server.url}/playground`, DESKTOP);
  const [truth, ...players] = ["The truth", "Ada", "Bo"].map((name) => region(page, name));
  for (const card of players) await card.getByText(/^seat \d/).waitFor();
  if (await players[0].getByText(/^seat 1/).count()) players.reverse();
  await click(players[0], "challenge");
  await players[0].getByText("challenge → not_your_turn").waitFor();
  await click(players[0], "start");
  const table = () => stateIn(truth, "table");
  await until(async () => (await stateIn(players[1], "hand")).length === 5);
  assertEquals(
    await Promise.all(players.map((it) => stateIn(it, "hand"))),
    (await stateIn(truth, "hands")).slice(0, 2),
  );

  // A reload is the same two people.
  await page.reload();
  for (let now = await table(); now.phase !== "over"; now = await table()) {
    const { round, turn } = now, bidder = players[turn];
    await bidder.getByLabel("count").fill(String((await stateIn(truth, "hands")).flat().length));
    await bidder.getByLabel("face").fill("6");
    await click(bidder, "bid");
    await click(players[1 - turn], "challenge");
    for (const card of players) await click(card, "ready");
    await until(async () => (now = await table()).round > round || now.phase === "over");
  }
  const { winner } = await table();
  for (const card of players) await card.getByText(`won {"player":${winner.player}`).waitFor();
  assertEquals(errors, []);
});

testWith(
  "chromium",
  "the first screen names a chatty key and a misprediction, and a failure its cause",
  async () => {
    const adminToken = "operator-secret-0123456789";
    const options = { games: [planted], adminToken, trustProxy: ["192.0.2.1"], log() {} };
    await using server = await startServer(options);
    await using browser = await launchBrowser({ webgl: false });
    const { page, errors } = await openPage(browser, `${server.url}/playground/`, DESKTOP);
    await page.getByLabel("Admin token").fill(adminToken);
    await press(page, "Sign in");
    await press(page, "New room");
    for (const [title, name] of [["Most bytes", "state.gossip"], ["Most corrections", "kite.z"]]) {
      const { y, height } = (await region(page, title).getByText(name).boundingBox())!;
      assert(y + height < DESKTOP.viewport.height, `${name} is below the first screen`);
    }

    const ada = region(page, "Ada");
    await ada.getByLabel("items").fill("[1, 2]");
    await ada.getByLabel("mode").selectOption("rush");
    await ada.getByLabel("x", { exact: true }).fill("1.5");
    await ada.getByLabel("maybe").fill("7");
    await click(ada, "pack");
    const packed = { items: [1, 2], mode: "rush", at: { x: 1.5, turn: 0 }, maybe: 7 };
    await region(page, "Bo").getByText(JSON.stringify(JSON.stringify(packed))).waitFor();

    await press(page, "Pause");
    await page.getByRole("button", { name: "Resume" }).waitFor();
    const position = page.getByRole("timer"),
      tick = Number((await position.textContent())!.slice(5));
    await press(page, "Step");
    await position.getByText(`tick ${tick + 1}`, { exact: true }).waitFor();
    await page.reload();
    await page.getByRole("button", { name: "Resume" }).waitFor();
    await page.getByLabel("Tick").fill("5");
    await region(page, "A spectator").waitFor();
    await press(page, "Back");
    await position.getByText("tick 4 of").waitFor();
    await press(page, "Resume");

    await ada.getByLabel("why").fill("<i>boom</i>");
    await click(ada, "explode");
    const failure = (await region(page, "Failure").textContent())!;
    assertStringIncludes(failure, ", in actions.explode");
    assertStringIncludes(failure, 'sent explode {"why":"<i>boom</i>"}');
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      press(page, "Save as a test"),
    ]);
    assertStringIncludes(
      await Deno.readTextFile(await download.path()),
      'import game from "./game.ts"',
    );

    await page.getByRole("link", { name: "Rooms", exact: true }).click();
    await region(page, "Ended rooms").getByRole("link").click();
    await region(page, "Failure").getByText("Ada").waitFor();
    assertEquals(errors.filter((it) => !it.includes("401")), []);
  },
);
