/**
 * Checks the TypeScript in the manual and in JSDoc. Every block is type-checked, and is run, with no
 * permissions, unless it is marked `no-run`. A block that starts with a comment such as `// game.ts`
 * is saved under that name, for the other blocks of its page to import; otherwise `game.ts` and `shared.ts` are the starter's.
 * A block marked `from=PATH` is an excerpt, and is compared with that file, which has tests of its own.
 */
import { globSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { folderOf } from "../server/fixtures.ts";
import { assert, assertEquals, assertStringIncludes } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { blocksOf } from "./blocks.ts";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const PAGES = ["README.md", "docs/**/*.md", "examples/README.md"];
const JSX =
  "/** @jsxRuntime automatic */\n/** @jsxImportSource react */\n/** @jsxImportSourceTypes @types/react */\n";
const SOURCES = ["mod.ts", "{wire,arena,client,server,testing}/**/*.ts"];

function read(patterns: string[]): Record<string, string> {
  const paths = globSync(patterns, { cwd: ROOT });
  return Object.fromEntries(paths.map((it) => [it, Deno.readTextFileSync(ROOT + it)]));
}

/** Gives what Deno printed if any block fails. */
async function check(pages: Record<string, string>): Promise<{ blocks: number; failure?: string }> {
  const files: Record<string, string> = {};
  const given: Record<string, string> = {};
  const starter = read(["starter/*.ts"]);
  const toRun: string[] = [];
  // Only these may have permissions, which shows that the rest need none.
  const servers: string[] = [];
  for (const [page, text] of Object.entries(pages)) {
    const prose = page.endsWith(".ts") ? text.replace(/^ *\* ?/gm, "") : text;
    const blocks = blocksOf(prose).filter(({ language, from }) => /^tsx?$/.test(language) && !from);
    const running = blocks.filter(({ runs }) => runs);
    for (const { language, name, line, code, runs } of blocks) {
      const path = `${page}/${name ?? `line_${line}.${language}`}`;
      for (const name of ["game.ts", "shared.ts"]) {
        given[`${page}/${name}`] = starter[`starter/${name}`];
      }
      files[path] = `${language === "tsx" ? JSX : ""}${code}\nexport {};\n`;
      const isImported = name && running.some((it) => it.code.includes(`./${name}";`));
      if (runs && !isImported) {
        (code.includes("tickwire/testing/server") ? servers : toRun).push(path);
      }
    }
  }
  await using folder = await folderOf({ ...given, ...files });
  const blocks = Object.keys(files).length;
  const commands = [["check", ...Object.keys(files)], ["test", "--no-check", ...toRun]];
  if (servers.length > 0) commands.push(["test", "--no-check", "-A", ...servers]);
  for (const command of commands) {
    const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
      args: command.toSpliced(1, 0, "--config", `${ROOT}deno.json`),
      cwd: folder.path,
      env: { NO_COLOR: "1" },
    }).output();
    const output = [stdout, stderr].map((it) => new TextDecoder().decode(it)).join("");
    if (!success) return { blocks, failure: output.replace(/^Check .*\n/gm, "") };
  }
  return { blocks };
}

testWith("permissions", "the examples in the manual and in JSDoc check and run", async () => {
  const { blocks, failure } = await check(read([...PAGES, ...SOURCES]));
  assert(!failure, failure);
  assert(blocks >= 25, `Only ${blocks} examples were found`);
});

testWith("permissions", "an example with a wrong type, or that throws, is caught", async () => {
  const page = (code: string) => ({ "page.md": `Text.\n\n\`\`\`ts\n${code}\n\`\`\`\n` });
  const mistyped = await check(page('Math.abs("four");'));
  assertStringIncludes(mistyped.failure ?? "", "TS2345");
  const throwing = await check(page('"x".repeat(-1);'));
  assertStringIncludes(throwing.failure ?? "", "RangeError");
});

testWith("permissions", "each excerpt in the manual is in the file that it names", () => {
  // The formatter wraps an excerpt by its own indentation, and ends it with a semicolon.
  const bare = (code: string) => code.replace(/[\s,;]/g, "");
  const excerpts = Object.entries(read(PAGES)).flatMap(([page, text]) =>
    blocksOf(text).filter(({ from }) => from).map((block) => ({ page, ...block }))
  );
  const stale = excerpts.filter(({ from, code }) =>
    !bare(Deno.readTextFileSync(ROOT + from)).includes(bare(code))
  );
  assertEquals(stale.map(({ page, line, from }) => `${page}:${line} is not in ${from}`), []);
  assert(excerpts.length >= 10, `Only ${excerpts.length} excerpts were found`);
});

testWith("permissions", "every link in the manual leads to a file and a heading", () => {
  const broken = [];
  for (const [page, text] of Object.entries(read(PAGES))) {
    for (const [, target, anchor] of text.matchAll(/\]\((?!https?:)([^)# ]*)(?:#([^)]*))?\)/g)) {
      const path = fileURLToPath(new URL(target, new URL(`../../${page}`, import.meta.url)));
      const exists = globSync(path).length > 0;
      const headings = exists && anchor ? Deno.readTextFileSync(path).match(/^#+ .*/gm) ?? [] : [];
      const anchors = headings.map((it) =>
        it.toLowerCase().replace(/^#+ |[^\w -]/g, "").replaceAll(" ", "-")
      );
      if (!exists || (anchor && !anchors.includes(anchor))) {
        broken.push(`${page}: ${target}#${anchor ?? ""}`);
      }
    }
  }
  assertEquals(broken, []);
});
