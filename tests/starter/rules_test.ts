/** A page never carries the rules of a game that its players do not host. */
import { pathToFileURL } from "node:url";
import { assert, assertEquals, assertRejects, assertStringIncludes } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { folderOf, rawRequest, rig } from "../server/fixtures.ts";

const TICKWIRE = new URL("../../mod.ts", import.meta.url);

/** A project whose folder has an awkward name, with its rules in `rulesPath`. */
async function project(playerHosting: boolean, rulesPath = "game.ts", prelude = "") {
  const files = {
    "deno.json": JSON.stringify({ imports: { "#rules": `./${rulesPath}` } }),
    [rulesPath]: `import { defineGame, defineSchema } from "${TICKWIRE}";
      ${prelude}
      export const SEATS = 2;
      export default defineGame(defineSchema({ name: "vault", tickRate: 0 }), {
        seats: SEATS, playerHosting: ${playerHosting}, state: () => ({ code: "RULES_MARKER" }),
      });`,
    "helper.ts": 'export { SEATS } from "#rules";',
    "page/direct.ts": 'import game from "#rules"; console.log(game);',
    "page/indirect.ts": 'import { SEATS } from "../helper.ts"; console.log(SEATS);',
    "page/lazy.ts": 'console.log(await import("#rules"));',
    "page/types.ts": 'import type game from "#rules"; export let it: typeof game;',
  };
  const folder = await folderOf(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`a é (1)/${name}`, text])),
  );
  const root = `${folder.path}/a é (1)`;
  const { default: game } = await import(pathToFileURL(`${root}/${rulesPath}`).href);
  return { ...folder, root, options: { games: [game], page: `${root}/page` } };
}

testWith("permissions", "a script that imports the rules is refused, by whatever way", async () => {
  await using it = await project(false);
  await Deno.symlink("../game.ts", `${it.root}/page/link.ts`);
  await using site = await rig(it.options);
  for (const script of ["direct", "indirect", "lazy"]) {
    const response = await fetch(`${site.server.url}/${script}.js`);
    const text = await response.text();
    assertEquals([response.status, text.includes("RULES_MARKER")], [500, false], script);
    assertStringIncludes(text, "game.ts, which would give every player the rules of vault");
  }
  assertStringIncludes(String(site.logs[0].fields.error), "playerHosting");
  assertEquals((await fetch(`${site.server.url}/types.js`)).status, 200);

  const paths = "/game.ts /game.js /../game.js /..%2fgame.js /%2e%2e/game.ts /link.js /link.ts";
  for (const path of [...paths.split(" "), encodeURI(`/${it.root}/game.js`)]) {
    using response = await rawRequest(site.server.url, path);
    assertEquals(response.status, 404, path);
  }
});

testWith("permissions", "the guard holds whatever a program does to stack traces", async () => {
  const { stackTraceLimit, prepareStackTrace } = Error;
  try {
    const prelude = 'Error.stackTraceLimit = 0; Error.prepareStackTrace = () => "none";';
    await using it = await project(false, "page/game.ts", prelude);
    assertEquals([Error.stackTraceLimit, new Error().stack], [0, "none"]);
    await assertRejects(() => rig(it.options), Error, "Give the page a folder of its own");
  } finally {
    Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  }
});

testWith("permissions", "a server does not start with the rules in its page folder", async () => {
  await using it = await project(false, "page/game.ts");
  await assertRejects(() => rig(it.options), Error, "Give the page a folder of its own");
});

testWith(
  "permissions",
  "a page may import a player-hosted game, whose module has no URL",
  async () => {
    await using it = await project(true, "page/game.ts");
    await using site = await rig(it.options);
    assert((await (await fetch(`${site.server.url}/direct.js`)).text()).includes("RULES_MARKER"));
    assertEquals((await fetch(`${site.server.url}/game.js`)).status, 404);
  },
);
