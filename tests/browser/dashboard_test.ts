import { folderOf, pawns } from "../server/fixtures.ts";
import { assertEquals } from "../support/assert.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { testWith, until } from "../support/needs.ts";
import { RawClient, startServer } from "../support/server.ts";
import { press, untilSession } from "./viewer.ts";

const adminToken = "operator-secret-0123456789";
const NAME = "<b>Ada</b>";

testWith(
  "chromium",
  "the dashboard inspects, kicks, closes and replays, beside an author's page",
  async () => {
    await using folder = await folderOf({ "index.html": "mine" });
    const { game } = pawns({ state: () => ({ answer: 42 }) });
    await using server = await startServer({
      games: [game],
      adminToken,
      page: folder.path,
      log() {},
    });
    using ada = await RawClient.join(`${server.url}/play/pawns/den`, { name: NAME, private: true });
    await ada.first();
    using bo = await RawClient.join(`${server.url}/play/pawns/den`, { name: "Bo" });
    await bo.first();
    await using browser = await launchBrowser({ webgl: false });
    const { page, errors } = await openPage(browser, `${server.url}/dashboard`);
    const urls: string[] = [];
    page.on("request", (request) => urls.push(request.url()));

    await page.getByLabel("Admin token").fill("a-wrong-token");
    await press(page, "Sign in");
    await page.getByText("That is not the admin token").waitFor();
    assertEquals(errors.splice(0).filter((it) => !it.includes("401")), []);
    await page.getByLabel("Admin token").fill(adminToken);
    await press(page, "Sign in");
    const people = page.getByRole("region", { name: "People" });
    await people.getByText("2seated").waitFor();
    const isDrawn = (it: HTMLCanvasElement) =>
      it.getContext("2d")!.getImageData(0, 0, it.width, it.height).data.some(Boolean);
    await until(() => people.locator("canvas").evaluate(isDrawn), "a line in the chart");
    await page.getByRole("row", { name: /den.* [1-9][\d.]* k?B\/s/ }).waitFor();

    await press(page, "pawns / den");
    await page.getByText('"answer": 42').waitFor();
    assertEquals(await page.locator(".seats bdi").allTextContents(), [NAME, "Bo"]);
    await press(page, `Kick ${NAME}`);
    await page.getByLabel("Reason").fill("Be nice");
    await page.keyboard.press("Enter");
    assertEquals((await ada.next("error")).message, "Be nice");
    await press(page, "Close room");
    await press(page, "Cancel");
    await page.getByText("pawn × 1").waitFor();
    await press(page, "Close room");
    await page.getByText("Close pawns / den?").waitFor();
    await page.getByLabel("Reason").fill("Back at ten");
    await press(page, "Close");
    const { code, message } = await bo.next("error");
    assertEquals([code, message], ["room_closed", "Back at ten"]);
    await page.getByText("This room is not running.").waitFor();
    await until(() => page.getByText("No room is open.").isVisible());
    assertEquals(errors.splice(0).filter((it) => !it.includes("404")), []);

    await page.getByRole("link", { name: "Recording", exact: true }).click();
    await page.waitForURL(/dashboard\/replay\.html/);
    assertEquals(await untilSession(page, "session.room.id"), "den");
    const { page: tab } = await openPage(browser, page.url());
    await tab.getByLabel("Admin token").fill(adminToken);
    await press(tab, "Unlock");
    await tab.getByText("pawns / den · replay").waitFor();
    assertEquals([errors, urls.filter((url) => url.includes(adminToken))], [[], []]);
  },
);
