import { assertEquals } from "../../support/assert.ts";
import { launchBrowser, openPage } from "../../support/browser.ts";
import { testWith, until } from "../../support/needs.ts";
import { spawnServer } from "../../support/server.ts";
import { press, untilSession } from "../viewer.ts";

const shots = Deno.permissions.querySync({ name: "env" }).state === "granted" &&
  Deno.env.get("SHOTS");

testWith(
  "chromium",
  "car football loads its engine when opened, and is played with latency, by keys and by touch",
  async () => {
    await using server = await spawnServer();
    await using browser = await launchBrowser();
    const { page, errors } = await openPage(browser, `${server.url}/?game=dice`);
    const hasEngine = () =>
      page.evaluate(() =>
        performance.getEntriesByType("resource").some(({ name }) => name.includes("engine.js"))
      );
    await untilSession(page, "session.status === 'connected'");
    await press(page, "Lobby");
    const card = page.getByRole("region", { name: "Car football" });
    await card.scrollIntoViewIfNeeded();
    if (shots) await page.screenshot({ path: `${shots}/football-lobby.png` });
    assertEquals(await hasEngine(), false);
    await card.getByRole("button", { name: "Ranked match" }).click();
    await page.getByText(/Searching/).waitFor();
    await untilSession(page, "session.room.game === 'football' && session.state.ranked");
    assertEquals(await hasEngine(), true);

    await page.getByTitle("Network details").click();
    await page.getByLabel("Latency").fill("150");
    await page.getByTitle("Network details").click();
    await page.locator("canvas.stage").click({ position: { x: 20, y: 200 } });
    await untilSession(
      page,
      "session.predictedTick - session.tick >= 4 && session.all('ball')[0].waitTicks === 0",
    );
    const ahead =
      "Math.hypot(...['x', 'z'].map((axis) => session.sample().owned('car')[0][axis] - session.owned('car')[0][axis]))";
    // To and fro, since on a slow machine the car can reach a wall before it is seen at speed.
    const keys = ["KeyS", "KeyW"];
    await until(async () => {
      await page.keyboard.up(keys[0]);
      await page.keyboard.down(keys.reverse()[0]);
      const isAhead = () => page.evaluate(`((session) => ${ahead} > 1)(tickwire.session)`);
      return await until(isAhead, "speed", 4000).catch(() => false);
    }, "the car to be drawn ahead of the server's");
    await page.keyboard.press("Space");
    if (shots) await page.screenshot({ path: `${shots}/football.png` });
    await page.getByRole("switch", { name: "Shared prediction" }).uncheck();
    await untilSession(
      page,
      "!session.sharedPrediction && session.sample().all('car').length === 4",
    );
    assertEquals(errors, []);
    await page.close();

    const phone = await openPage(browser, `${server.url}/?game=football&home=offline`, {
      viewport: { width: 320, height: 600 },
      hasTouch: true,
      isMobile: true,
    });
    await untilSession(phone.page, "session.all('ball')[0].waitTicks === 0");
    const touch = await phone.page.context().newCDPSession(phone.page);
    await touch.send("Input.dispatchTouchEvent", {
      type: "touchStart",
      touchPoints: [{ x: 100, y: 400 }],
    });
    await touch.send("Input.dispatchTouchEvent", {
      type: "touchMove",
      touchPoints: [{ x: 100, y: 340 }],
    });
    await untilSession(phone.page, "session.owned('car')[0].vx > 5");
    if (shots) await phone.page.screenshot({ path: `${shots}/football-phone.png` });
    assertEquals(phone.errors, []);
  },
);
