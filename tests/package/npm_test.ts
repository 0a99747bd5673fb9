/** The npm package, installed and shipped as a user of Vite would. */
import { globSync } from "node:fs";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Frame, Page } from "playwright-core";
import { assert, assertEquals, assertStringIncludes } from "../support/assert.ts";
import { folderOf } from "../server/fixtures.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { findProgram, freePorts, testWith, until } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { attempt, edit, launch, run } from "../support/shell.ts";
import { cloneInto, shows } from "./outside.ts";

const INSTALL = ["npm", "install", "--no-audit", "--no-fund", "--prefer-offline"];
const VIEWPORT = { viewport: { width: 420, height: 720 }, hasTouch: true };
const ENTRIES = [
  "",
  "/client",
  "/host",
  "/testing",
  "/react",
  "/server",
  "/testing/server",
  "/vite",
];

async function shot(page: Page, name: string) {
  if (Deno.env.get("SHOTS")) {
    await page.screenshot({ path: `${Deno.env.get("SHOTS")}/${name}.png` });
  }
}

/** Two friends meet by a code and get ready. */
async function meet(ada: Page | Frame, bo: Page | Frame) {
  await ada.getByLabel("Your name").fill("Ada");
  await ada.getByRole("button", { name: "Play with friends" }).click();
  await bo.getByLabel("Your name").fill("Bo");
  await bo.getByLabel("Room code").fill(
    (await ada.locator("[data-code]").textContent())!.toLowerCase(),
  );
  await bo.getByRole("button", { name: "Join", exact: true }).click();
  for (const page of [ada, bo]) {
    await page.getByRole("button", { name: "Ready", exact: true }).click();
  }
  for (const page of [ada, bo]) await page.getByText("First to 10 coins").waitFor();
  assertEquals([await ada.getByRole("listitem").count(), await ada.locator("canvas").count()], [
    2,
    1,
  ]);
}

/** Holds the pointer on coins, which a spectator finds, until the first player has one more. */
async function collect(page: Page, frame: Page | Frame, url: string) {
  const { GameSession } = await import("tickwire/client");
  const watcher: Loose = await GameSession.connect("coins", {
    url,
    role: "watch",
    code: await frame.locator("[data-code]").textContent(),
  });
  const box = (await frame.locator("canvas").boundingBox())!,
    { score } = watcher.all("runner")[0],
    [coin] = watcher.all("coin");
  await until(
    async () => {
      await page.mouse.up();
      await page.mouse.move(box.x + coin.x / 800 * box.width, box.y + coin.y / 600 * box.height);
      await page.mouse.down();
      // Pressed again and again, since Phaser may not have booted yet.
      return await until(() => watcher.all("runner")[0].score !== score, "a coin", 3000).catch(() =>
        false
      );
    },
    "a coin",
  ).finally(() => watcher.disconnect());
  await page.mouse.up();
}

async function playInDev(browser: Browser, project: string) {
  await using vite = await launch(
    project,
    "npm",
    "run",
    "dev",
    "--script-shell=bash",
    "--",
    "--port",
    String(freePorts(1)[0]),
  );
  await until(() => vite.output().includes("Listening on"), "the game's server");
  const [ada, bo] = [
    await openPage(browser, vite.url, VIEWPORT),
    await openPage(browser, vite.url, VIEWPORT),
  ];
  await shows(ada.page, "Nobody has won yet");
  await shot(ada.page, "phaser-lobby");
  await meet(ada.page, bo.page);
  await collect(ada.page, ada.page, vite.url);
  await shot(ada.page, "phaser");
  assertEquals([ada.errors, bo.errors], [[], []]);
  await edit(`${project}/src/Room.tsx`, "coins wins.", "coins wins!");
  await shows(ada.page, "coins wins!");
  await edit(`${project}/shared.ts`, "COINS_TO_WIN = 10", "COINS_TO_WIN = 12");
  await shows(ada.page, "First to 12 coins", "Ada (you)", "Bo");
  await until(() => vite.output().split("Listening on").length > 2, "the restart");
  await collect(ada.page, ada.page, vite.url);
  assertEquals(await ada.page.getByRole("listitem").count(), 2);
  await edit(`${project}/shared.ts`, "COINS_TO_WIN = 12", "COINS_TO_WIN = 10");
  await Promise.all([ada.page.close(), bo.page.close()]);
}

testWith(
  ["chromium", "git", "npm", "nginx"],
  "the npm package installs, plays and ships",
  async (t) => {
    await using outside = await folderOf({
      "tarball/package.json": "{}",
      "git/package.json": "{}",
    });
    await using browser = await launchBrowser({ webgl: false });
    const clone = await cloneInto(outside.path, "clone"),
      [project, fromGit] = ["tarball", "git"].map((it) => `${outside.path}/${it}`);
    await run(clone, "npm", "pack", "--pack-destination", outside.path);

    const node = Deno.env.get("NODE22");
    const strictly = node
      ? ["env", `PATH=${dirname(node)}:${Deno.env.get("PATH")}`, "npm_config_engine_strict=true"]
      : [];

    await t.step("three commands give the Phaser template in two tabs", async () => {
      await run(project, ...strictly, ...INSTALL, "../tickwire-0.1.0.tgz");
      await run(project, "npx", "tickwire", "init", "--template", "phaser");
      await playInDev(browser, project);
    });

    await t.step("a git URL installs the same files as the tarball", async () => {
      await run(fromGit, ...strictly, ...INSTALL, `git+${pathToFileURL(clone)}`);
      const [fromTarball, built] = [project, fromGit].map((it) =>
        globSync("**/*.*", { cwd: `${it}/node_modules/tickwire`, exclude: ["node_modules"] }).sort()
      );
      assertEquals(built, fromTarball);
      assert(built.includes("dist/static/playground/main.js"));
    });

    await t.step("its tests pass under Vitest, and its types under plain tsc", async () => {
      assertStringIncludes(await run(project, "npm", "test"), "2 passed");
      await Deno.mkdir(`${project}/types`);
      await Deno.writeTextFile(
        `${project}/types/all.ts`,
        ENTRIES.map((it, at) => `export * as m${at} from "tickwire${it}";`).join("\n"),
      );
      await run(
        project,
        "npx",
        "tsc",
        "--ignoreConfig",
        "--noEmit",
        "--strict",
        "--module",
        "nodenext",
        "types/all.ts",
      );
      const { code, output } = await attempt(
        project,
        "node",
        "--input-type=module",
        "-e",
        'import { account, serve } from "tickwire/server"; account("ada"); serve({})',
      );
      assert(
        code === 1 && output.includes("npx tickwire start") &&
          !output.includes("Deno is not defined"),
        output,
      );
    });

    await t.step(
      "its bin serves the samples and the dashboard with an empty cache, and passes SIGTERM on",
      async () => {
        const offline = [
          "env",
          `DENO_DIR=${outside.path}/cache`,
          "NPM_CONFIG_REGISTRY=http://127.0.0.1:9",
        ];
        const server = await launch(
          fromGit,
          ...offline,
          "node_modules/.bin/tickwire",
          "start",
          "--data",
          ":memory:",
          "--admin-token",
          "a-token-for-this-test",
        );
        for (
          const path of ["main.js", "football/engine.js", "dashboard/dashboard/main.js"]
        ) assert((await (await fetch(`${server.url}/${path}`)).text()).length > 10_000, path);
        await server[Symbol.asyncDispose]();
        assertEquals(await server.code(), 0);
      },
    );

    await t.step(
      "its build plays in a cross-site frame, behind nginx under a prefix, through a deploy that adds a field",
      async () => {
        const [port, front] = freePorts(2), away = `${outside.path}/away`;
        const deploy = async () => {
          await run(project, "npm", "run", "build");
          await run(outside.path, "cp", "-rT", `${project}/build`, away);
        };
        const start = () =>
          launch(
            away,
            "env",
            `DENO_DIR=${outside.path}/empty`,
            "deno",
            "run",
            "-A",
            "--cached-only",
            "main.js",
            "--port",
            String(port),
            "--trust-proxy",
            "127.0.0.1",
            "--allow-origin",
            "http://*.portal.localhost:" + front,
          );
        await Deno.writeTextFile(
          `${outside.path}/nginx.conf`,
          `daemon off; master_process off; pid nginx.pid; events {} http { access_log off;
client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp; proxy_buffering off;
server { listen 127.0.0.1:${front};
location = /portal { default_type text/html; return 200 '<iframe src="http://127.0.0.1:${front}/games/coins/" style="width:400px;height:700px"></iframe>'; }
location /games/coins/ { proxy_pass http://127.0.0.1:${port}/; proxy_http_version 1.1; proxy_set_header Host $http_host; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade; }
} }`,
        );
        await using _nginx = new Deno.Command(findProgram("nginx")!, {
          args: ["-p", outside.path, "-c", "nginx.conf", "-e", "error.log"],
        }).spawn();
        await deploy();
        const first = await start();
        const open = async () => {
          const { page, errors } = await openPage(
            browser,
            `http://play.portal.localhost:${front}/portal`,
            VIEWPORT,
          );
          return { page, errors, frame: page.frames()[1] };
        };
        const [ada, bo] = [await open(), await open()],
          url = `http://127.0.0.1:${front}/games/coins/`;
        try {
          await meet(ada.frame, bo.frame);
          await collect(ada.page, ada.frame, url);
          assertEquals(ada.errors.filter((it) => !it.includes("404")), []);
          await edit(`${project}/shared.ts`, "score: t.u8()", "score: t.u8(), hat: t.u8()");
          await deploy();
        } finally {
          await first[Symbol.asyncDispose]();
        }
        await using _second = await start();
        await collect(ada.page, ada.frame, url);
        await ada.frame.getByText("Ada (you)").waitFor();
        await bo.frame.getByRole("button", { name: "Leave" }).click();
        await bo.frame.getByRole("button", { name: "Quick match" }).click();
        await bo.frame.getByText("Public room").waitFor();
      },
    );

    await t.step("the card table passes its tests, and is played", async () => {
      await run(project, "npx", "tickwire", "init", "../cards", "--template", "cards");
      const cards = `${outside.path}/cards`;
      assertStringIncludes(await run(cards, "npm", "test"), "2 passed");
      await run(cards, "npm", "run", "build");
      await using server = await launch(cards, "npm", "start", "--", "--host", "127.0.0.1");
      const { page, errors } = await openPage(browser, server.url, VIEWPORT);
      for (const name of ["Quick match", "Deal"]) await page.getByRole("button", { name }).click();
      await page.getByRole("group", { name: "Your hand" }).getByRole("button").first().click();
      await until(async () => await page.locator("span.card").count() === 3);
      await shot(page, "cards");
      assertEquals(errors, []);
    });
  },
);
