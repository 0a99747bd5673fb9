import { GameSession } from "tickwire/client";
import dice from "../../games/dice/game.ts";
import skirmish from "../../games/skirmish/game.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { testWith, until } from "../support/needs.ts";
import { startServer } from "../support/server.ts";
import { press, untilSession } from "./viewer.ts";

testWith("chromium", "a finished skirmish is found in the lobby, and watched", async () => {
  await using server = await startServer({ games: [skirmish] });
  const { url } = server;
  const options = { rounds: 1, roundSeconds: 2, rematch: false };
  const ada = await GameSession.connect(skirmish.schema, { url, room: "r", name: "Ada", options });
  ada.setInput({ moveZ: 0.2 });
  await using browser = await launchBrowser();
  const { page, errors } = await openPage(browser, `${url}/?game=skirmish&room=main&watch`);
  await press(page, "Lobby");
  await page.getByRole("link", { name: "Skirmish / r" }).click();

  await page.waitForURL(/replay\.html/);
  await untilSession(page, "session.entities.size === 8 && session.tick > 5");
  // The view's own styles are loaded, or its score would be out of sight below the canvas.
  const [score, deck] = [".skirmish .score", ".deck"].map((it) => page.locator(it).boundingBox());
  assert((await score)!.y < (await deck)!.y);
  await page.getByRole("button", { name: "Next tick" }).click();
  // On a slow machine the replay may have ended already.
  await page.getByRole("button", { name: /^Play( again)?$/ }).waitFor();
  await page.getByRole("slider", { name: "Timeline" }).fill("1000");
  await untilSession(page, "session.tick === 30");
  await page.getByRole("combobox", { name: "View" }).selectOption("Eyes of Ada");
  await untilSession(page, "session.player === 0 && session.tick === 30");
  assert(await untilSession(page, "session.entities.size") < 8);
  // Drawn where it was recorded, with nothing predicted from this page's idle keys.
  await untilSession(
    page,
    'session.sample().owned("fighter")[0].z === session.owned("fighter")[0].z',
  );

  await press(page, "8×");
  await press(page, "Play");
  await page.getByRole("button", { name: "Play again" }).waitFor();
  await untilSession(page, 'session.state.phase === "matchOver"');
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
  assert(download.suggestedFilename().endsWith(".twrec"));
  assertEquals(errors, []);
});

testWith("chromium", "a secret, turn-based recording opens to the admin token alone", async () => {
  const adminToken = "correct-horse-battery";
  await using server = await startServer({ games: [dice], adminToken });
  const { url } = server;
  const ada = await GameSession.connect(dice.schema, { url, room: "r", name: "Ada" });
  await ada.act("addBot");
  await ada.act("start");
  await using browser = await launchBrowser({ webgl: false });
  const { page, errors } = await openPage(browser, `${url}/replay.html`);
  const urls: string[] = [];
  page.on("request", (request) => urls.push(request.url()));
  page.on("websocket", (socket) => urls.push(socket.url()));
  await page.getByText("No finished matches yet").waitFor();
  await page.getByLabel("Admin token").fill(adminToken);
  await press(page, "Show all");
  await page.getByRole("link", { name: "not published" }).click();
  await page.getByRole("combobox", { name: "View" }).selectOption("Eyes of Ada");
  await until(async () =>
    await untilSession(page, "session.state.hand.join()") === ada.state.hand.join()
  );
  await press(page, "State");
  await page.getByLabel("Whole state").getByText('"hands"').waitFor();
  assertEquals(urls.filter((it) => it.includes(adminToken)), []);
  assertEquals(errors, []);
  ada.disconnect();
});
