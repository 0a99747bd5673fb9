import type { Page } from "playwright-core";
import { defineGame } from "tickwire";
import dice from "../../games/dice/game.ts";
import skirmish from "../../games/skirmish/game.ts";
import { assert, assertEquals, assertStringIncludes } from "../support/assert.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { testWith, until } from "../support/needs.ts";
import { type Loose, startServer } from "../support/server.ts";
import { facesOn, rushMatch, startFromLobby } from "./games/dice_table.ts";
import { press, untilSession } from "./viewer.ts";

/** Long enough for a reload on a busy machine. */
const WAIT_MS = 8000;
const HOST = { home: "Player-hosted", button: "Host a room" };
const OFFLINE = { home: "Offline", button: "Play offline" };

const stateOf = (page: Page): Promise<Loose> => page.evaluate("tickwire.session.state");

testWith("chromium", "a dice match outlives its host's reload, and then its host", async (t) => {
  const rules: Loose = dice["~rules"];
  const games = [defineGame(dice.schema, { ...rules, graceMs: WAIT_MS })];
  await using server = await startServer({ games, hostWaitMs: WAIT_MS });
  await using browser = await launchBrowser({ webgl: false });
  const host = await openPage(browser, server.url);
  const guest = await openPage(browser, server.url);
  const pages = [host.page, guest.page];

  await t.step("the lobby hosts a room, and both pages say who runs it", async () => {
    await startFromLobby(host.page, HOST);
    await host.page.locator("#host", { hasText: "You host" }).waitFor();
    await press(guest.page, "Lobby");
    await press(guest.page, "Player-hosted");
    assertStringIncludes(
      await guest.page.locator(".meaning").innerText(),
      "see and change everything",
    );
    await guest.page.locator("li", { hasText: "Player-hosted" }).getByText("Join").click();
    await press(guest.page, "Host: Ada");
    assertStringIncludes(
      await guest.page.locator("#hosting").innerText(),
      "see and change everything",
    );
    assert(await guest.page.getByText("End the room").isHidden());
    await press(guest.page, "Dismiss");
  });

  await t.step("the host reloads mid-round, and nobody's dice change", async () => {
    await press(guest.page, "Start the match");
    const { turn } = await untilSession(guest.page, "session.state.round && session.state");
    await press(pages[turn], "Bid 1 two");
    for (const page of pages) await untilSession(page, "session.state.bids.length === 1");
    const before = await Promise.all(pages.map(stateOf));
    await guest.page.evaluate(
      'void tickwire.session.on("update", (it) => self.snapped ||= it.full)',
    );

    await host.page.reload();
    await untilSession(
      host.page,
      "session.isHost && session.state.seats.every((it) => it.connected)",
    );
    await untilSession(
      guest.page,
      "self.snapped && session.state.seats.every((it) => it.connected)",
    );
    assertEquals(await Promise.all(pages.map(stateOf)), before);
    assertEquals(await facesOn(host.page, 0), before[0].hand);
    await guest.page.locator("#waiting").waitFor({ state: "hidden" });

    await pages[1 - turn].locator(".raise").click();
    await untilSession(guest.page, "session.state.bids.length === 2");
  });

  await t.step("the host closes for good, and the guest finishes the match", async () => {
    const { hand, bids } = await stateOf(guest.page);
    await host.page.close();
    await guest.page.locator("#waiting", { hasText: "Waiting for the host" }).waitFor();
    await guest.page.locator("#host", { hasText: "You host" }).waitFor();
    assert(await guest.page.locator("#waiting").isHidden());
    const after = await stateOf(guest.page);
    // The old host's grace ends at about this time, which marks their bid as inherited.
    const kept = after.bids.slice(0, 2).map(({ inherited: _, ...bid }: Loose) => bid);
    assertEquals([after.hand, kept], [hand, bids]);
    await rushMatch(guest.page);
    assertEquals((await stateOf(guest.page)).phase, "over");
  });

  await t.step("the new host ends the room, and its link then leads nowhere", async () => {
    await press(guest.page, "You host");
    await press(guest.page, "End the room");
    await guest.page.getByText("This room has ended").waitFor();
    await press(guest.page, "Try again");
    await guest.page.getByText("No such room").waitFor();
  });
  assertEquals([...host.errors, ...guest.errors], []);
});

testWith("chromium", "offline play survives a reload, and needs no server", async () => {
  await using server = await startServer({ games: [dice] });
  await using browser = await launchBrowser({ webgl: false });
  const { page } = await openPage(browser, `${server.url}/?game=dice&home=offline&variation=1`);
  await page.getByRole("button", { name: "Add a bot" }).first().click();
  await press(page, "Start the match");
  const hand = await facesOn(page, 0);
  await page.reload();
  assertEquals(await facesOn(page, 0), hand);
  assertEquals(await page.evaluate("tickwire.session.variation"), 1);

  await server.close();
  await startFromLobby(page, OFFLINE);
  await untilSession(page, 'session.variation === 0 && session.state.phase === "lobby"');
  await page.getByRole("button", { name: "Add a bot" }).first().click();
  await press(page, "Start the match");
  await page.locator(".raise").click();
  const mine = "session.state.bids.findIndex((bid) => bid.player === 0)";
  await untilSession(
    page,
    `${mine} >= 0 && (session.state.bids[${mine} + 1] ?? session.state.reveal)`,
  );

  await startFromLobby(page, { game: "Skirmish", ...OFFLINE });
  await untilSession(page, "session.tick > 30 && session.state.standings?.length === 8");
  assertEquals(await page.locator("#host").innerText(), "Offline");
  assertEquals(
    await page.locator(".score").evaluate((it) => getComputedStyle(it).position),
    "absolute",
  );
});

testWith("chromium", "a skirmish host keeps ticking when its page's timers stop", async () => {
  await using server = await startServer({ games: [skirmish] });
  await using browser = await launchBrowser({ webgl: false });
  const host = await openPage(browser, server.url);
  await startFromLobby(host.page, { game: "Skirmish", ...HOST });
  await untilSession(host.page, "session.isHost");
  const guest = await openPage(browser, host.page.url());
  await untilSession(guest.page, "session.player === 1");

  // Worse than a hidden tab, whose timers still fire now and then.
  await host.page.evaluate("void (setTimeout = setInterval = requestAnimationFrame = () => 0)");
  const tickOf = (page: Page): Promise<number> => page.evaluate("tickwire.session.tick");
  await untilSession(guest.page, `session.tick > ${await tickOf(host.page) + 60}`);
  // A guest's messages could be what wakes the arena, so the host is left alone too.
  await guest.page.close();
  const alone = await tickOf(host.page);
  await until(async () => await tickOf(host.page) > alone + 60, "the host to tick by itself");

  // Without the worker it does stop, so it was the worker that kept it going.
  await host.page.evaluate("void (Worker.prototype.postMessage = () => {})");
  await until(async () => {
    const tick = await tickOf(host.page);
    await new Promise((resolve) => setTimeout(resolve, 500));
    return await tickOf(host.page) === tick;
  }, "the host to stop");
});
