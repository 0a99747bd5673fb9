/** Tickwire as others get it: a clone and a tarball, in folders outside the checkout. */
import type { Browser, Page } from "playwright-core";
import { assert, assertEquals, assertStringIncludes } from "../support/assert.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { testWith, until } from "../support/needs.ts";
import { edit, launch, run } from "../support/shell.ts";
import { folderOf } from "../server/fixtures.ts";
import { cloneInto, shows } from "./outside.ts";

const ADMIN = ["--admin-token", "a-token-for-this-test"];
const VITE = "vite@8.4.5";
/** Not the version that the viewer uses, so that a second copy would show. */
const OTHER_THREE = "170";
const SMALL = { viewport: { width: 400, height: 300 } };

testWith(
  ["chromium", "git", "npm"],
  "a clone and the tarball work outside the checkout",
  async (t) => {
    await using outside = await folderOf({ "app/package.json": '{ "type": "module" }' });
    await using browser = await launchBrowser();
    const clone = await cloneInto(outside.path, "first place/tick wire #1");
    const app = `${outside.path}/app`;

    await t.step(
      "the clone passes a dry run of publishing, and packs what users need",
      async () => {
        // Packing checks the types, and this still looks for slow ones.
        await run(clone, "deno", "publish", "--dry-run", "--no-check");
        await run(clone, "deno", "pack", "--output", `${outside.path}/tickwire.tgz`);
        const files = (await run(outside.path, "tar", "tzf", "tickwire.tgz")).split("\n");
        assertEquals(files.filter((it) => /^package\/(tests|bench|examples|\.)/.test(it)), []);
        const sources = files.filter((it) => /(?<!\.d)\.ts$/.test(it) && !it.includes("/starter/"));
        const needed = /^package\/(static|games)\//;
        assertEquals(sources.filter((it) => needed.test(it)), [], "List these in packed.ts");
      },
    );

    await t.step("the clone serves the samples and its pages", async () => {
      await using server = await launch(clone, "deno", "task", "start", ...ADMIN);
      await checkSamples(browser, server.url);
    });

    await t.step("the README's commands give a changed game in two tabs", async () => {
      const readme = await Deno.readTextFile(`${clone}/README.md`);
      const block = readme.match(/```sh\n([^`]*deno task init[^`]*)```/)![1];
      const commands = block.trim().split("\n").map((it) => it.split("#")[0].trim().split(/ +/));
      // Getting the clone was one more.
      assert(commands.length + 1 <= 5);
      let cwd = clone;
      for (const words of commands.slice(0, -1)) {
        if (words[0] === "cd") cwd = await Deno.realPath(`${cwd}/${words[1]}`);
        else await run(cwd, ...words);
      }
      await Deno.rename(`${outside.path}/first place`, `${outside.path}/moved`);
      cwd = cwd.replace("first place", "moved");

      await using server = await launch(cwd, ...commands.at(-1)!);
      await using ada = (await openPage(browser, `${server.url}/?name=Ada`, SMALL)).page;
      await shows(ada, "First to 20 gems");
      await edit(`${cwd}/shared.ts`, "GEMS_TO_WIN = 20", "GEMS_TO_WIN = 77");
      await shows(ada, "First to 77 gems");
      const second = await openPage(browser, `${server.url}/?name=Bob`, SMALL);
      await using bob = second.page;
      await shows(bob, "First to 77 gems", "Bob (you)", "Ada");
      await shows(ada, "Ada (you)", "Bob");
      await checkSteering(server.url, bob, "Bob");
      assertEquals(second.errors, []);
    });

    await t.step("the installed tarball serves the samples and its pages", async () => {
      const packages = ["tickwire@file:../tickwire.tgz", VITE, `three@0.${OTHER_THREE}.0`];
      await run(app, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", ...packages);
      await using server = await launch(
        app,
        "deno",
        "run",
        "-A",
        "node_modules/tickwire/main.js",
        ...ADMIN,
      );
      await checkSamples(browser, server.url);
    });

    const game = `${outside.path}/a game`;
    await t.step("the tarball's init writes a game that is typed, tested and served", async () => {
      await run(app, "deno", "run", "-A", "node_modules/tickwire/main.js", "init", "../a game");
      assertStringIncludes(
        await run(game, "deno", "task", "test", "--no-check"),
        "2 passed | 0 failed",
      );
      await run(game, "deno", "check");
      await run(game, "deno", "fmt", "--check");
      await using server = await launch(game, "deno", "task", "start", ...ADMIN);
      await visit(browser, `${server.url}/`, "Pilot (you)");
      await checkOperatorPages(browser, server.url);

      await Deno.writeTextFile(`${game}/page/leak.ts`, 'export { default } from "../game.ts";');
      assertStringIncludes(
        await (await fetch(`${server.url}/leak.js`)).text(),
        "the rules of gems",
      );
    });

    await t.step(
      "Vite builds that page against the tarball, with the author's own three.js",
      async () => {
        await run(
          app,
          "cp",
          "-r",
          ...["page", "shared.ts", "game.ts"].map((it) => `${game}/${it}`),
          ".",
        );
        await edit(`${app}/page/index.html`, 'src="main.js"', 'src="main.ts"');
        await run(app, "npm", "exec", "--no", "--", "vite", "build", "page", "--outDir", "../dist");
        const main = ["deno", "run", "-A", "node_modules/tickwire/main.js"];
        await using server = await launch(app, ...main, "--page", "dist", "game.ts");
        const opened = await openPage(browser, `${server.url}/?name=Vi`, SMALL);
        await using page = opened.page;
        await shows(page, "Vi (you)");
        await checkSteering(server.url, page, "Vi");
        assertEquals([await page.evaluate("__THREE__"), opened.errors], [OTHER_THREE, []]);
        const [script] = Deno.readDirSync(`${app}/dist/assets`).filter(({ name }) =>
          name.endsWith(".js")
        );
        const bundle = await Deno.readTextFile(`${app}/dist/assets/${script.name}`);
        assertEquals(bundle.match(/Multiple instances of Three/g)?.length, 1);
      },
    );
  },
);

/** Opens a page, which must come to show some text that only its script can have put there. */
async function visit(browser: Browser, url: string, text: string): Promise<void> {
  const opened = await openPage(browser, url, SMALL);
  await using page = opened.page;
  await shows(page, text);
  assertEquals(opened.errors, [], url);
}

async function checkSamples(browser: Browser, url: string): Promise<void> {
  const opened = await openPage(browser, `${url}/?game=dice&room=r1`, SMALL);
  await using page = opened.page;
  await until(() => page.evaluate("globalThis.tickwire?.session?.status === 'connected'"));
  assertEquals([await page.evaluate("tickwire.session.room.game"), opened.errors], ["dice", []]);
  await checkOperatorPages(browser, url);
}

async function checkOperatorPages(browser: Browser, url: string): Promise<void> {
  await visit(browser, `${url}/dashboard/`, "Dashboard");
  await visit(browser, `${url}/dashboard/replay.html`, "Replays");
}

/** Holds keys in a tab, until a spectator sees that player's ship turn each way. */
async function checkSteering(url: string, page: Page, name: string): Promise<void> {
  const { GameSession } = await import("tickwire/client");
  const { schema } = await import("../../starter/shared.ts");
  const watcher = await GameSession.connect(schema, { url, room: "main", role: "watch" });
  try {
    const heading = () => watcher.all("ship").find((it) => it.name === name)!.heading;
    for (const [key, radians] of [["KeyD", Math.PI / 2], ["KeyA", -Math.PI / 2]] as const) {
      await page.keyboard.down(key);
      await until(() => Math.abs(heading() - radians) < 0.01, `${key} to turn the ship`);
      await page.keyboard.up(key);
    }
  } finally {
    watcher.disconnect();
  }
}
