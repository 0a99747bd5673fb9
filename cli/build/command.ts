/**
 * `build`: writes a folder that Deno alone can serve, with no network and no `node_modules`.
 *
 * @module
 */
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { fromShell, typedPath } from "../../server/base/environment.ts";
import { ownModule, PACKED, PROGRAM } from "../../server/base/installation.ts";
import { LIMITS } from "../../server/base/limits.ts";
import { StartError } from "../../server/base/start_error.ts";
import { BundleError, runBundler } from "../../server/page/bundler.ts";
import { VIEWER } from "../../server/start_server.ts";
import { describeFlags, parseCommandLine, UsageError } from "../command_line.ts";
import { loadGames } from "../game_modules.ts";
import { writeFile, writePage } from "./page.ts";

const HELP = `Usage: ${PROGRAM} build [flags] game.ts ...

Writes a folder with the server, these games and the page. Start it with: deno run -A DIR/main.js

${describeFlags("build")}`;

/** Marks a folder as one that a build wrote, and so may replace. */
const MARK = ".tickwire-build";
/** CommonJS packages, such as one of oak's, read these, and the bundler leaves them undefined. */
export const COMMONJS_PATHS =
  "var __dirname = import.meta.dirname, __filename = import.meta.filename;\n";

/** Runs the command, and gives its exit code: 2 for bad arguments, 1 if it cannot build. */
export async function runBuild(args: readonly string[]): Promise<number> {
  try {
    const { help, settings, words } = parseCommandLine(args, () => undefined, "build");
    if (help) {
      console.log(HELP);
      return 0;
    }
    if (words.length === 0) {
      throw new UsageError("Name the game modules to build, as in: build game.ts");
    }
    const out = fromShell(settings.out ?? "build");
    await build(
      words.map(typedPath),
      typeof settings.page === "string" ? typedPath(settings.page) : settings.page,
      out,
    );
    console.log(
      `Wrote ${out}. To start it:\n\n  ${PACKED ? "npx " : ""}deno run -A ${
        relative(fromShell("."), join(out, "main.js"))
      }`,
    );
    return 0;
  } catch (error) {
    if (
      !(error instanceof UsageError || error instanceof StartError || error instanceof BundleError)
    ) throw error;
    console.error(error.message);
    return error instanceof UsageError ? 2 : 1;
  }
}

async function build(
  modules: readonly URL[],
  page: URL | false | undefined,
  out: string,
): Promise<void> {
  if (existsSync(out) && !existsSync(join(out, MARK)) && [...Deno.readDirSync(out)].length > 0) {
    throw new StartError(
      `Cannot build in ${out}: it holds files that no build wrote. Choose another with --out`,
    );
  }
  // Loading them finds a mistake now, and tells which files a page must not have.
  const { games } = await loadGames(modules);
  const written = await Deno.makeTempDir({
    dir: await Deno.mkdir(out, { recursive: true }).then(() => out),
    prefix: MARK,
  });
  await Deno.writeTextFile(join(out, MARK), "");
  try {
    if (page) await writePage(page, join(written, "page"), games);
    await writePage(VIEWER, join(written, "static"), []);
    await writeServer(modules, page, written);
    // A server that was started from inside the folder keeps its rooms there.
    for (const { name } of Deno.readDirSync(out)) {
      if (!name.startsWith(".tickwire")) await Deno.remove(join(out, name), { recursive: true });
    }
    for (const { name } of Deno.readDirSync(written)) {
      await Deno.rename(join(written, name), join(out, name));
    }
  } finally {
    await Deno.remove(written, { recursive: true });
  }
}

async function writeServer(
  modules: readonly URL[],
  page: URL | false | undefined,
  folder: string,
): Promise<void> {
  const text = (url: URL): string => JSON.stringify(url.href);
  // Beside the first game, so that its imports resolve as that one's do.
  const entry = fileURLToPath(new URL(`.tickwire-entry-${Deno.pid}.js`, modules[0]));
  await Deno.writeTextFile(
    entry,
    `import { runStart } from ${text(ownModule("cli/start"))};
const modules = [${modules.map((url) => `() => import(${text(url)})`).join(", ")}];
const page = ${page ? 'new URL("page/", import.meta.url)' : page};
Deno.exit(await runStart(Deno.args, [], { modules, page }));
`,
  );
  try {
    const thread = "server/store/sqlite/thread_main";
    for (
      const [from, to] of [[entry, "main.js"], [fileURLToPath(ownModule(thread)), `${thread}.js`]]
    ) {
      const timeout = AbortSignal.timeout(10 * LIMITS.bundleMs);
      const bundle = await runBundler(from, ["--platform=deno"], timeout);
      await writeFile(join(folder, to), await new Blob([COMMONJS_PATHS, bundle]).bytes());
    }
  } finally {
    await Deno.remove(entry);
  }
  // Without it, Deno would take the settings and packages of whatever project the folder is in.
  await Deno.writeTextFile(
    join(folder, "deno.json"),
    '{ "lock": false, "nodeModulesDir": "none" }\n',
  );
}
