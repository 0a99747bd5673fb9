/** What the viewer says when something has happened to a visitor, and what it must not do to them. */
import { defineGame, defineSchema, t } from "tickwire";
import dice from "../../games/dice/game.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { testWith } from "../support/needs.ts";
import { startServer } from "../support/server.ts";
import { startFromLobby } from "./games/dice_table.ts";
import { press, untilSession } from "./viewer.ts";

const adminToken = "a-token-for-this-test";
const SEATED = "session.status === 'connected' && session.player !== null";

const fog = defineGame(
  defineSchema({
    name: "fog",
    tickRate: 20,
    entities: { scout: t.position() },
    input: { moveX: t.axis(), moveZ: t.axis() },
    move: { scout: (body, { moveX }, { dt }) => void (body.x += 4 * moveX * dt) },
  }),
  {
    seats: 4,
    sight: { radius: 10 },
    standingRooms: ["main"],
    join: (world, owner) => void world.spawn("scout", {}, { owner }),
  },
);

testWith("chromium", "the viewer says what happened, and keeps what the visitor has", async (t) => {
  await using server = await startServer({ games: [fog, dice], adminToken });
  await using browser = await launchBrowser();
  const { page } = await openPage(browser, `${server.url}/?game=fog&room=main&watch`, {
    viewport: { width: 320, height: 568 },
    hasTouch: true,
  });
  const order = async (verb: string, body: object) => {
    const headers = { authorization: `Bearer ${adminToken}` };
    await (await fetch(`${server.url}/api/admin/rooms/fog/main/${verb}`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    })).json();
  };
  const shot = async (name: string) => {
    if (Deno.env.get("SHOTS")) {
      await page.screenshot({ path: `${Deno.env.get("SHOTS")}/notice-${name}.png` });
    }
  };

  await t.step("a spectator of nothing is told why, and joins", async () => {
    await page.getByText("shows a spectator nothing").waitFor();
    await shot("watch");
    await press(page, "Join");
    await untilSession(page, SEATED);
  });

  await t.step("a thumb steers", async () => {
    const cdp = await page.context().newCDPSession(page);
    for (const [type, x] of [["touchStart", 100], ["touchMove", 200]] as const) {
      await cdp.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x, y: 200 }] });
    }
    await untilSession(page, 'session.owned("scout")[0].x > 1');
    await cdp.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  });

  await t.step(
    "Join keeps the keyboard through a refresh, and on one's own room does nothing",
    async () => {
      const token = await untilSession(page, "session.token");
      await press(page, "Lobby");
      const card = page.getByRole("region", { name: "fog" });
      await card.getByRole("button", { name: "Join" }).focus();
      const { GameSession } = await import("tickwire/client");
      const other = await GameSession.connect("fog", { url: server.url, room: "main" });
      await card.getByText("2 of 4").waitFor().finally(() => other.disconnect());
      await page.keyboard.press("Enter");
      await page.locator("#lobby").waitFor({ state: "hidden" });
      assertEquals(await untilSession(page, "session.token"), token);
    },
  );

  await t.step(
    "the reason for a close outlasts the room's new start, and a kick has its own",
    async () => {
      await order("close", { reason: "Back at <b>ten</b>" });
      await page.locator("#note").getByText("Back at <b>ten</b>").waitFor();
      const player = await untilSession(page, `${SEATED} && [session.player]`);
      assert(await page.locator("#note").isVisible());
      await order("kick", { player: player[0], reason: "Be nice" });
      await page.locator("#notice").getByText("You were removedBe nice").waitFor();
      await shot("kick");
    },
  );

  await t.step("an invitation asks for a name, and says when its room has ended", async () => {
    await page.goto(`${server.url}/?game=dice&room=gone&invited`);
    await page.getByLabel("Name to play under").fill("Bo");
    await shot("invited");
    await page.keyboard.press("Enter");
    await page.getByText("so this is a new one").waitFor();
    await page.locator(".seat b", { hasText: "Bo" }).waitFor();
    await page.locator("#note").getByLabel("Dismiss").click();
  });

  await t.step("dice has its rules at hand, and a double tap makes one move", async () => {
    await press(page, "Rules");
    await page.getByText("Ones count as every face").waitFor();
    await shot("rules");
    await page.keyboard.press("Escape");
    const add = page.getByRole("button", { name: "Add a bot" });

    await add.first().click();
    await untilSession(page, "session.state.seats.length === 2");
    await page.getByLabel("Remove Bot").dispatchEvent("click", { detail: 2 });
    for (let seats = 3; seats <= 6; seats++) {
      await add.first().click();
      await untilSession(page, `session.state.seats.length === ${seats}`);
    }
    assertEquals(await page.locator('.seat[data-player="1"] b').textContent(), "Bot 2");
    await shot("table");
  });

  await t.step(
    "on the smallest phone, either way up, no button is cut off and no seats overlap",
    async () => {
      await press(page, "Start the match");
      await page.locator(".picker").waitFor();
      await press(page, "Invite");
      for (const [width, height] of [[320, 568], [568, 320]]) {
        await page.setViewportSize({ width, height });
        await shot(`dice-${width}`);
        const faults = await page.evaluate(() => {
          const boxes = (selector: string) =>
            [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility()).map((
              it,
            ) => ({ name: it.textContent, box: it.getBoundingClientRect() }));
          const cut = boxes(".bar button, .dock button, .seat").filter(({ box }) =>
            box.left < 0 || box.right > innerWidth || box.bottom > innerHeight
          );
          const apart = boxes(".seat, #invite, .dock");
          const overlapping = apart.filter(({ box: a }) =>
            apart.some(({ box: b }) =>
              a !== b && a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 &&
              b.top < a.bottom - 1
            )
          );
          return [cut, overlapping].map((list) => list.map(({ name }) => name));
        });
        assertEquals([width, faults], [width, [[], []]]);
      }
      await page.locator("#invite").getByLabel("Dismiss").click();
    },
  );

  await t.step(
    "an offline match is there after going elsewhere, and has no link to slow",
    async () => {
      const offline = { home: "Offline", button: "Play offline" };
      await startFromLobby(page, offline);
      await untilSession(page, "session.isHost");
      await page.getByRole("button", { name: "Add a bot" }).first().click();
      await untilSession(page, "session.state.seats.length === 2");
      await page.goBack();
      await untilSession(page, "!session.isHost");
      await startFromLobby(page, offline);
      assertEquals(await untilSession(page, "session.isHost && session.state.seats.length"), 2);
      await page.locator("#status").click();
      await page.getByText("no link to slow").waitFor();
      assert(await page.getByLabel("Latency").isDisabled());
    },
  );
});
