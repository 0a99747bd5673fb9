import type { Page } from "playwright-core";
import game from "../../../games/skirmish/game.ts";
import type { Match, Skirmish } from "../../../games/skirmish/shared.ts";
import { defineGame, type World } from "../../../mod.ts";
import { assert, assertAlmostEquals, assertEquals } from "../../support/assert.ts";
import { launchBrowser, openPage } from "../../support/browser.ts";
import { testWith, until } from "../../support/needs.ts";
import { type Loose, startServer } from "../../support/server.ts";
import { untilSession } from "../viewer.ts";

/** Every level has a clear lane along its north wall. */
const LANE_Z = -15;

/** Skirmish with bots that stand still, and a way into the server's world. */
async function serveQuietSkirmish() {
  const rules: Loose = game["~rules"];
  let world: World<Skirmish, Match>;
  const quiet = defineGame(game.schema, {
    ...rules,
    bot: () => {},
    step: (it: Loose) => rules.step(world = it),
  });
  const server = await startServer({ games: [quiet] });
  const fighter = (player: number) => world.owned(player, "fighter")[0];
  return {
    url: `${server.url}/?game=skirmish&room=main`,
    fighter,
    input: (player: number) => world.input(player),
    put(player: number, x: number) {
      world.teleport(fighter(player), { x, z: LANE_Z });
      fighter(player).shield = 0;
    },
    [Symbol.asyncDispose]: () => server.close(),
  };
}

async function seatOf(page: Page): Promise<{ player: number; id: number; name: string }> {
  const seat = "{ player: session.player, id: session.owned('fighter')[0].id, name: session.name }";
  return await untilSession(page, `session.owned("fighter").length > 0 && ${seat}`);
}

testWith("chromium", "two pages play skirmish against each other", async (t) => {
  await using room = await serveQuietSkirmish();
  await using browser = await launchBrowser();
  const small = { viewport: { width: 560, height: 420 } };
  const azure = await openPage(browser, room.url, small);
  const first = await seatOf(azure.page);
  const ember = await openPage(browser, room.url, small);
  const second = await seatOf(ember.page);
  const enemyTag = azure.page.locator(".tag.ember:visible");

  await t.step("each starts with its own team in sight, and no enemy", async () => {
    assertEquals([first.player, second.player], [0, 1]);
    const owners = "session.all('fighter').map((it) => it.owner).sort()";
    assertEquals(await untilSession(azure.page, owners), [0, 2, 4, 6]);
    assertEquals(await untilSession(ember.page, owners), [1, 3, 5, 7]);
    assertEquals(await enemyTag.count(), 0);
  });

  await t.step("keys walk, and losing focus lets go of them", async () => {
    await azure.page.keyboard.down("KeyW");
    await until(() => room.fighter(0).z < -5);
    await azure.page.evaluate("dispatchEvent(new Event('blur'))");
    await until(() => room.input(0).moveZ === 0);
  });

  await t.step("the mouse shoots an enemy down, and both pages say so", async () => {
    room.put(0, -3);
    room.put(1, 3);
    // A page that froze as it started hears of no kill until it has been resynchronised.
    for (const { page } of [azure, ember]) {
      await untilSession(
        page,
        `session.entities.has(${first.id}) && session.entities.has(${second.id})`,
      );
    }
    await azure.page.mouse.move(280, 210);
    await azure.page.mouse.down();
    await until(async () => {
      // A name is pinned to the point where its fighter is drawn.
      const pins = await enemyTag.evaluateAll((tags) => tags.map((tag) => tag.style.translate));
      for (const [x, y] of pins.map((pin) => pin.split(" ").map(parseFloat))) {
        await azure.page.mouse.move(x, y);
      }
      return room.fighter(1).deaths > 0;
    }, "a kill");
    await azure.page.mouse.up();
    for (const { page } of [azure, ember]) {
      await page.locator(".score .azure", { hasText: "1" }).waitFor();
      const line = await page.locator(".kills p").first().textContent();
      assertEquals(line, `${first.name} downed ${second.name}`);
    }
    await until(() => room.fighter(1).health === 100, "the respawn");
  });

  await t.step("chat stays text, and typing it does not steer", async () => {
    const text = "<img src=x onerror=alert(1)> was";
    await ember.page.keyboard.press("Enter");
    await ember.page.keyboard.insertText(text.slice(0, -1));
    await ember.page.keyboard.down("s");
    await ember.page.keyboard.press("Enter");
    const line = azure.page.locator(".chat p");
    assertEquals(await line.textContent(), `${second.name} ${text}`);
    assertEquals([await line.locator("img").count(), room.input(1).moveZ], [0, 0]);
  });

  await t.step("a reload comes back to the same body, with its kill", async () => {
    await azure.page.reload();
    assertEquals(await seatOf(azure.page), first);
    const [body] = await untilSession(azure.page, "JSON.stringify(session.owned('fighter'))")
      .then(JSON.parse);
    assertEquals([body.x, body.z, room.fighter(0).kills], [-3, LANE_Z, 1]);
    await azure.page.locator(".aiming").waitFor();
    await azure.page.keyboard.down("ArrowRight");
    await until(() => room.fighter(0).x > -2);
  });

  assertEquals([...azure.errors, ...ember.errors], []);
});

testWith(
  "chromium",
  "thumbs steer and fire, and a spectator gets only the scoreboard",
  async () => {
    await using room = await serveQuietSkirmish();
    await using browser = await launchBrowser();
    const phone = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };
    const { page, errors } = await openPage(browser, room.url, phone);
    const { name } = await seatOf(page);
    await page.locator(".aiming").waitFor();

    const screen = await page.context().newCDPSession(page);
    const touch = (type: "touchStart" | "touchMove" | "touchEnd", ...points: number[][]) =>
      screen.send("Input.dispatchTouchEvent", {
        type,
        touchPoints: points.map(([x, y], id) => ({ x, y, id })),
      });
    await touch("touchStart", [90, 400], [270, 400]);
    await touch("touchMove", [90, 340], [270, 460]);
    await until(() => room.fighter(0).z < -5 && room.fighter(0).cooldown > 0);
    assertAlmostEquals(room.fighter(0).aim, Math.PI / 2, 0.01);
    await touch("touchEnd");
    await until(() => room.input(0).moveZ === 0 && !room.input(0).fire);

    const watcher = await openPage(browser, `${room.url}&watch`, phone);
    await watcher.page.locator(".scoreboard").waitFor();
    assertEquals(await watcher.page.locator(".scoreboard .name").count(), 8);
    assert((await watcher.page.locator(".scoreboard .name").allTextContents()).includes(name));
    assertEquals(await untilSession(watcher.page, "[session.entities.size]"), [0]);
    assertEquals([...errors, ...watcher.errors], []);
  },
);
