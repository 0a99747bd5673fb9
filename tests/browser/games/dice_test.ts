import type { Page } from "playwright-core";
import game from "../../../games/dice/game.ts";
import { assert, assertEquals, assertMatch } from "../../support/assert.ts";
import { launchBrowser, openPage } from "../../support/browser.ts";
import { testWith, until } from "../../support/needs.ts";
import { startServer } from "../../support/server.ts";
import { facesOn, rushMatch, startFromLobby } from "./dice_table.ts";
import { press, untilSession } from "../viewer.ts";

const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };
const MARKUP = "<img src=x>";

/** Gathers the names of the animations that the table starts, from the first moment of a page. */
const RECORD_ANIMATIONS = `globalThis.animated = [];
addEventListener("animationstart", ({ animationName }) => animated.push(animationName))`;

const animations = (page: Page): Promise<string[]> => page.evaluate("animated");

testWith("chromium", "a desktop and a phone play dice on a dedicated server", async (t) => {
  await using server = await startServer({ games: [game] });
  await using browser = await launchBrowser({ webgl: false });
  const desktop = await openPage(browser, server.url);
  await startFromLobby(desktop.page, { name: MARKUP, variation: "No wild ones" });
  await untilSession(desktop.page, "session.variation === 1");
  const phone = await openPage(browser, desktop.page.url(), PHONE);
  await phone.page.addInitScript(RECORD_ANIMATIONS);
  await phone.page.evaluate(RECORD_ANIMATIONS);
  const pages = [desktop.page, phone.page];

  await t.step("names are text, and bots come and go", async () => {
    await phone.page.locator(".seat b", { hasText: MARKUP }).waitFor();
    assertEquals(await phone.page.locator(".dice img").count(), 0);
    await phone.page.getByRole("button", { name: "Add a bot" }).first().tap();
    await press(desktop.page, "Remove Bot 3");
    await untilSession(phone.page, "session.state.seats.length === 2");
    assert(await phone.page.locator("#host").isHidden());
  });

  await t.step("each sees their own dice roll, and only the backs of the other's", async () => {
    await press(phone.page, "Start the match");
    for (const [seat, page] of pages.entries()) {
      const hand = await untilSession(page, "session.state.round && session.state.hand");
      assertEquals(await facesOn(page, seat), hand);
      assertEquals(await facesOn(page, 1 - seat), [0, 0, 0, 0, 0]);
    }
    await until(async () => (await animations(phone.page)).includes("dice-roll"), "a roll");
  });

  const opener: number = await desktop.page.evaluate("tickwire.session.state.turn");
  const [first, second] = [pages[opener], pages[1 - opener]];
  await t.step("the controls make a bid, and only on one's own turn", async () => {
    assert(await second.locator(".raise").isDisabled());
    assert(await first.locator(".call").isDisabled());
    await press(first, "More");
    await press(first, "one");
    await press(first, "Bid 2 ones");
    await second.locator(".centre", { hasText: "bids at least 2 ones" }).waitFor();
    assertEquals(await second.locator(".raise").innerText(), "Bid 2 twos");
  });

  await t.step("a reload snaps to the table, with the clock where it had got to", async () => {
    const seconds = async () => parseInt(await phone.page.getByRole("timer").innerText());
    await until(async () => await seconds() <= 28, "the clock to run");
    const hand = await facesOn(phone.page, 1);
    await phone.page.reload();
    const left = await seconds();
    assert(left > 0 && left <= 28, `${left} s left`);
    await until(async () => await seconds() < left - 1, "the clock to run on");
    assertEquals(await facesOn(phone.page, 1), hand);
    assertEquals((await animations(phone.page)).filter((it) => it.startsWith("dice")), []);
    const spill = "(it => [it.scrollWidth - it.clientWidth, it.scrollHeight - it.clientHeight])";
    assertEquals(await phone.page.evaluate(`${spill}(document.querySelector(".dice"))`), [0, 0]);
  });

  await t.step("a challenge shows every die, and marks those that count", async () => {
    const hands = await Promise.all(pages.map((page, seat) => facesOn(page, seat)));
    await press(second, "Liar!");
    await untilSession(first, "session.state.reveal");
    assertEquals([await facesOn(first, 0), await facesOn(first, 1)], hands);
    const ones = hands.flat().filter((face) => face === 1).length;
    assertEquals(await first.locator(".die.hit").count(), ones);
    assertMatch(await first.locator(".centre h2").innerText(), ones >= 2 ? /stands/ : /lie/);
  });

  await t.step("a latecomer watches, and is seated for the rematch", async () => {
    const late = await openPage(browser, desktop.page.url());
    await late.page.getByText("Seats open when this match ends").waitFor();
    await Promise.all(pages.map(rushMatch));
    await untilSession(late.page, "session.player === 2");
    await press(late.page, "Rematch");
    await untilSession(desktop.page, "session.state.seats.every((seat) => seat.dice === 5)");
    assert((await animations(phone.page)).includes("dice-confetti"));
  });
  assertEquals([...desktop.errors, ...phone.errors], []);
});
