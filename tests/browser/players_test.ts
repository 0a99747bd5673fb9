import { fileURLToPath } from "node:url";

import { folderOf } from "../server/fixtures.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { findProgram, LONG_WAIT_MS, testWith, until } from "../support/needs.ts";
import { spawnServer } from "../support/server.ts";
import { untilSession } from "./viewer.ts";

const adminToken = "correct-horse-battery";
const GAME = fileURLToPath(new URL("../players/quick_skirmish.ts", import.meta.url));

testWith(
  "chromium",
  "a guest closes the browser, returns after a restart, and has their wins",
  async () => {
    await using folder = await folderOf({});
    await using stack = new AsyncDisposableStack();
    const args = [GAME, "--data", `${folder.path}/data`, "--admin-token", adminToken];
    const first = stack.use(await spawnServer(args));
    const { url } = first;
    const shots = Deno.env.get("SHOTS");
    async function openBrowser() {
      // Loading it needs permissions, which a bare `deno test` lacks.
      const { chromium } = await import("playwright-core");
      const browser = await chromium.launchPersistentContext(`${folder.path}/profile`, {
        executablePath: findProgram("chromium"),
        args: ["--disable-3d-apis"],
        viewport: { width: 480, height: 360 },
      });
      browser.setDefaultTimeout(LONG_WAIT_MS);
      stack.defer(() => browser.close());
      return browser;
    }
    async function play(browser: Awaited<ReturnType<typeof openBrowser>>) {
      const page = await browser.newPage();
      await page.goto(`${url}/?game=skirmish&room=main`);
      await page.getByRole("button", { name: /^(Join|Play)/ }).click({ timeout: 1500 }).catch(
        () => {},
      );
      return { page, account: await untilSession(page, "session.account") };
    }
    const board = async (account: string) =>
      (await (await fetch(`${url}/api/games/skirmish/boards/wins?around=${account}`)).json())
        .entries;

    const before = await openBrowser();
    const { account } = await play(before);
    await until(async () => (await board(account)).length > 0, "a win");
    assert((await play(before)).account !== account, "A second tab on loopback is a second player");
    await before.close();
    first.kill("SIGTERM");
    await first.exited;
    stack.use(await spawnServer([...args, "--port", new URL(url).port]));

    const after = await openBrowser();
    const { page, account: returned } = await play(after);
    const [{ name, you }] = await board(account);
    assertEquals([returned, you], [account, true]);
    await page.setViewportSize({ width: 900, height: 800 });
    await page.getByRole("button", { name: "Lobby" }).click();
    await page.getByRole("region", { name: "Leaderboard: wins" }).getByText(name, { exact: true })
      .waitFor();
    if (shots) await page.screenshot({ path: `${shots}/lobby.png` });

    const dashboard = await after.newPage();
    await dashboard.setViewportSize({ width: 900, height: 800 });
    await dashboard.goto(`${url}/dashboard/`);
    await dashboard.locator("input").first().fill(adminToken);
    await dashboard.keyboard.press("Enter");
    await dashboard.getByLabel("Find an account").fill(account);
    await dashboard.keyboard.press("Enter");
    await dashboard.getByRole("button", { name: `Ban ${name}` }).click();
    await dashboard.getByLabel("Reason").fill("<b>Aimbot</b>");
    await dashboard.keyboard.press("Enter");
    await dashboard.getByText(/Banned until .*<b>Aimbot<\/b>/).waitFor();
    await page.getByText(/You are banned until .*<b>Aimbot<\/b>/).waitFor({ state: "attached" });
    if (shots) await dashboard.screenshot({ path: `${shots}/dashboard.png` });
  },
);
