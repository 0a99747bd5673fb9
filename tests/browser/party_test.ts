import { fileURLToPath } from "node:url";
import { launchBrowser, openPage } from "../support/browser.ts";
import { assertEquals } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { spawnServer } from "../support/server.ts";
import { untilSession } from "./viewer.ts";

const GAMES = ["../players/quick_skirmish.ts", "../../games/party/game.ts"].map((it) =>
  fileURLToPath(new URL(it, import.meta.url))
);
const adminToken = "correct-horse-battery";

testWith(
  "chromium",
  "two friends meet by a code, queue, win on one team and find it on the board",
  async () => {
    await using server = await spawnServer([...GAMES, "--admin-token", adminToken]);
    await using browser = await launchBrowser({ webgl: false });
    const shots = Deno.env.get("SHOTS");
    async function visit(name: string, width: number) {
      const { page } = await openPage(browser, `${server.url}/?game=party&room=${name}&private`, {
        viewport: { width, height: 640 },
      });
      await page.getByRole("button", { name: "Lobby" }).click();
      await page.getByLabel("Your name").fill(name);
      await page.getByRole("form", { name: "Play with friends" }).waitFor();
      if (shots) await page.screenshot({ path: `${shots}/party-lobby-${width}.png` });
      return page;
    }
    const friends = [await visit("Ada", 1100), await visit("Bo", 320)], [ada, bo] = friends;
    await ada.getByRole("button", { name: "Start a party" }).click();
    const code = await untilSession(ada, "session.code");
    await bo.getByLabel("Party code").fill(` ${code.slice(0, 3).toLowerCase()}-${code.slice(3)} `);
    await bo.keyboard.press("Enter");
    await ada.getByRole("list", { name: "Members" }).getByText("Bo").waitFor();

    await ada.getByRole("button", { name: "Find a skirmish" }).click();
    await bo.getByText(/Searching for \d+ s · 2 in the queue/).waitFor();
    if (shots) await bo.screenshot({ path: `${shots}/party-searching.png` });
    const seats = await Promise.all(
      friends.map((it) =>
        untilSession(
          it,
          "session.room.game === 'skirmish' && [session.room.id, session.player % 2]",
        )
      ),
    );
    assertEquals(seats[0], seats[1]);

    for (const page of friends) {
      await page.getByText(/You won/).waitFor();
      assertEquals(await untilSession(page, "session.code"), code);
      for (const name of ["Ada", "Bo"]) {
        await page.getByRole("region", { name: "Leaderboard: wins" }).getByText(name, {
          exact: true,
        }).waitFor();
      }
    }
    if (shots) {
      await ada.screenshot({ path: `${shots}/party-back.png` });
    }

    await ada.goto(`${server.url}/dashboard/`);
    await ada.locator("input").first().fill(adminToken);
    await ada.keyboard.press("Enter");
    await ada.getByRole("row", { name: /skirmish \/ teams 0 – 2/ }).waitFor();
    if (shots) {
      await ada.screenshot({ path: `${shots}/party-dashboard.png`, fullPage: true });
    }
  },
);
