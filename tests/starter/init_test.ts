import { assert, assertEquals, assertStringIncludes } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { attempt, CHECKOUT, edit, launch, run } from "../support/shell.ts";
import { folderOf } from "../server/fixtures.ts";

const INIT = ["deno", "task", "--config", `${CHECKOUT}deno.json`, "init"];

const names = (folder: string) => [...Deno.readDirSync(folder)].map(({ name }) => name).sort();

testWith(
  "permissions",
  "a new game passes every check, and is served without its rules",
  async () => {
    await using here = await folderOf({});
    const name = `it's "my" game #1 100% é`;
    const printed = await run(here.path, ...INIT, name);
    const game = `${here.path}/${name}`;
    assertEquals(
      names(game).join(" "),
      ".dockerignore .gitignore Dockerfile README.md deno.json game.ts game_test.ts page shared.ts",
    );
    const cd = printed.match(/^ {2}(cd .*)\n {2}deno task dev$/m)![1];
    assertEquals(
      await run(here.path, "sh", "-c", `${cd} && pwd -P`),
      `${Deno.realPathSync(game)}\n`,
    );

    const config = JSON.parse(Deno.readTextFileSync(`${game}/deno.json`));
    const ours = JSON.parse(Deno.readTextFileSync(`${CHECKOUT}deno.json`));
    assertEquals(config.imports.three, ours.imports.three);
    assertEquals(
      config.tasks.start.split(" tickwire/cli")[0],
      ours.tasks.start.split(" main.ts")[0],
    );
    await run(game, "deno", "fmt", "--check");
    await Promise.all([run(game, "deno", "lint"), run(game, "deno", "check")]);
    assertStringIncludes(await run(game, "deno", "test", "--no-check"), "2 passed | 0 failed");
    for (const file of ["game.ts", "shared.ts"]) {
      const lines = Deno.readTextFileSync(`${game}/${file}`).trimEnd().split("\n").length;
      assert(lines < 60, `${file} has ${lines} lines`);
    }

    await edit(`${game}/game.ts`, "seats: 8,", 'seats: 8, standingRooms: ["RULES_MARKER"],');
    await edit(`${game}/shared.ts`, 'name: "gems"', 'name: "SHARED_MARKER"');
    await using server = await launch(
      `${game}/page`,
      "deno",
      "task",
      "start",
      "--data",
      ":memory:",
    );
    const text = (path: string) => fetch(server.url + path).then((it) => it.text());
    assertStringIncludes(await text("/api/games"), "RULES_MARKER");
    const bundle = await text("/main.js");
    assert(bundle.includes("SHARED_MARKER"), bundle.slice(0, 1000));
    assert(!bundle.includes("RULES_MARKER") && !bundle.includes("sourceMappingURL"));
    assertStringIncludes(await text("/icon.svg"), "<svg");
  },
);

testWith("permissions", "init fills an empty folder, and touches no other", async () => {
  await using here = await folderOf({
    ...{ "empty/.git/HEAD": "", "empty/README.md": "mine", "empty/.gitignore": "*.log" },
    ...{ "used/game.ts": "mine", "file": "" },
  });
  const printed = await run(`${here.path}/empty`, ...INIT, ".");
  assert(names(`${here.path}/empty`).includes("game.ts") && !printed.includes("cd "));
  assertEquals(Deno.readTextFileSync(`${here.path}/empty/README.md`), "mine");
  assertStringIncludes(Deno.readTextFileSync(`${here.path}/empty/.gitignore`), "*.log\n.tickwire/");

  for (
    const [target, why] of [["used", "already holds game.ts"], ["file", "Cannot start a game"]]
  ) {
    const { code, output } = await attempt(here.path, ...INIT, target);
    assertEquals(code, 1);
    assertStringIncludes(output, why);
  }
  assertEquals(names(`${here.path}/used`), ["game.ts"]);
  assertEquals(Deno.readTextFileSync(`${here.path}/used/game.ts`), "mine");

  for (const args of [[], ["my", "game"], ["--force"]]) {
    const { code, output } = await attempt(here.path, ...INIT, ...args);
    assertEquals([code, output.includes("Usage:")], [2, true]);
  }
  assertEquals(names(here.path), ["empty", "file", "used"]);
});
