import type { Page } from "playwright-core";
import galaxy from "../../../games/galaxy/game.ts";
import { assert, assertEquals, assertStringIncludes } from "../../support/assert.ts";
import { launchBrowser, openPage } from "../../support/browser.ts";
import { testWith, until } from "../../support/needs.ts";
import { startServer } from "../../support/server.ts";
import { brightness, countLit, press, untilSession } from "../viewer.ts";

const FULL_SKY = 'session.status === "connected" && session.all("engram").length >= 2000';

/** How many bright pixels go dark between two frames. Twinkling is too slight to do that. */
function vacated(before: Uint8Array, after: Uint8Array): number {
  return before.filter((level, at) => level > 180 && after[at] < 90).length;
}

function untilStatus(page: Page, word: string): Promise<void> {
  return page.locator("#status .state", { hasText: word }).waitFor();
}

testWith("chromium", "the bare address shows engrams that move, through a restart", async () => {
  await using server = await startServer({ games: [galaxy] });
  await using browser = await launchBrowser();
  const { page, errors } = await openPage(browser, server.url, { deviceScaleFactor: 1 });
  await untilSession(page, FULL_SKY);
  await untilStatus(page, "Live");
  assertEquals(await page.evaluate("tickwire.session.player"), null);
  await until(async () => countLit(await brightness(page)) > 1000, "engrams to be drawn");

  // Touching the controls stops the camera from following the bounds, so only engrams can move.
  await page.mouse.click(400, 100);
  const first = await brightness(page);
  await until(async () => vacated(first, await brightness(page)) > 300, "engrams to move");
  assertEquals(errors, []);

  await server.close();
  await untilStatus(page, "Reconnecting");
  let last = await brightness(page);
  await until(
    async () => {
      await page.waitForTimeout(1000);
      return vacated(last, last = await brightness(page)) < 10;
    },
    "the picture to stand still without a server",
  );

  await using _again = await startServer({ games: [galaxy], port: +new URL(server.url).port });
  await untilSession(page, FULL_SKY);
  await untilStatus(page, "Live");
});

// The rest need no picture, and software WebGL would take most of their time.

testWith("chromium", "without WebGL the page says so, and two tabs still agree", async (t) => {
  await using server = await startServer({ games: [galaxy] });
  await using browser = await launchBrowser({ webgl: false });
  const { page, errors } = await openPage(browser, server.url);
  const { page: other } = await openPage(browser, server.url);
  assertStringIncludes(await page.locator(".no-webgl").innerText(), "no WebGL");

  await t.step("both have every engram in the same place on the same tick", async () => {
    for (const tab of [page, other]) {
      await untilSession(tab, FULL_SKY);
      await tab.evaluate(`globalThis.skies = {};
        tickwire.session.on("update", ({ tick }) => {
          if (tick % 10 !== 0) return;
          skies[tick] = tickwire.session.all("engram").map(({ id, x, y, z }) => [id, x, y, z]).join();
        })`);
    }
    const tick = await untilSession(other, "Object.keys(skies)[1]");
    const [mine, theirs] = await Promise.all(
      [page, other].map((tab) => untilSession(tab, `skies[${tick}]`)),
    );
    assert(mine === theirs, `the tabs differ on tick ${tick}`);
    assert(mine !== await untilSession(other, `skies[${+tick + 10}]`), "nothing moved");
  });

  await t.step("the network panel adds latency", async () => {
    await page.locator("#status").click();
    await page.getByLabel("Latency").fill("400");
    await page.getByLabel("Jitter").fill("50");
    await untilSession(page, "session.stats.roundTripMs > 300");
    await page.locator("#network dd", { hasText: /^[3-9]\d\d ms$/ }).first().waitFor();
    await page.getByLabel("Latency").fill("0");
    await page.getByLabel("Jitter").fill("0");
  });

  await t.step("the plain format shows as more bytes", async () => {
    await page.getByRole("button", { name: "plain" }).click();
    await until(async () => {
      const verdict = await page.locator(".verdict").innerText();
      return Number(verdict.match(/([\d.]+) times/)?.[1]) > 3;
    }, "the formats to be compared");
  });
  assertEquals(errors, []);
});

testWith("chromium", "a label stays text, and its seat is given back or taken again", async () => {
  await using server = await startServer({ games: [galaxy] });
  await using browser = await launchBrowser();
  const small = { viewport: { width: 400, height: 400 } };
  const { page, errors } = await openPage(browser, server.url, small);
  const label = "<img src=x><b>tea</b> & cake";
  await press(page, "Add an engram");
  await page.getByLabel("Label").fill(label);
  await page.keyboard.press("Enter");
  assertEquals(await page.locator(".label").textContent(), label);
  assertEquals(await page.locator(".label *, .toast *").count(), 0);
  await untilSession(page, 'document.querySelector(".composer .field").value === ""');

  await page.keyboard.press("Enter");
  await page.getByText("Write a few words first.").waitFor();
  assertEquals(errors, []);

  // The new server has never heard of this page's token.
  await server.close();
  await untilStatus(page, "Reconnecting");
  await using _again = await startServer({ games: [galaxy], port: +new URL(server.url).port });
  await untilSession(page, `${FULL_SKY} && session.player !== null`);

  await press(page, "Done");
  await untilSession(page, "session.player === null");
});
