/**
 * `deno task dev`: runs the server as a child, and starts it afresh whenever a source is saved.
 * Matches carry on because any restart lets them.
 *
 * @module
 */
import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

import { fileURLToPath, pathToFileURL } from "node:url";
import { ChildServer, type Listening } from "../server/process/children.ts";
import { serveFailure } from "../server/page/reload.ts";
import { stripVTControlCharacters } from "node:util";
import { readSources } from "../server/store/sources.ts";

/** Tells a server that it is the child. It then stops when its standard input closes. */
export const DEV_VARIABLE = "TICKWIRE_DEV_CHILD";

/** An editor saves in several steps, and a formatter may follow it. */
const QUIET_MS = 100;

export interface DevPlan {
  /** The server's own command line. */
  readonly args: readonly string[];
  readonly host: string | undefined;
  readonly modules: readonly URL[];
  readonly page: URL | false;
  /** The data folder, in case it is within the page's. */
  readonly data: string;
  readonly stop: Promise<void>;
}

/** Runs until `stop`. A server that fails, as on a syntax error, is started again by the next save. */
export async function runDev(plan: DevPlan): Promise<void> {
  let { args } = plan, last: Listening | undefined;
  for (let stopping = false; !stopping;) {
    using watch = watchSources(plan);
    const child = new ChildServer(["-A"], args, { [DEV_VARIABLE]: "1" }, (at) => {
      last = at;
      // Open pages look for the server where it was, even if the port was picked for it.
      args = [...plan.args, "--port", String(at.port)];
    });
    let expected = false;
    const standIn = child.exited.then((code) => {
      if (expected || code === 0) return;
      const advice = "The server has stopped. Save a file to try again.";
      console.error(advice);
      if (!last?.url.startsWith("http:")) return;
      const error = stripVTControlCharacters(
        `${child.failure ?? "See the server's log."}\n\n${advice}`,
      );
      return serveFailure(plan.host ?? "127.0.0.1", last.port, error);
      // Another program may have taken the port, which the log has said already.
    }).catch(() => undefined);
    const changed = await Promise.race([watch.changed, plan.stop]);
    expected = true;
    if (changed) console.log(`Restarting for ${relative(Deno.cwd(), changed)}`);
    await child.stop();
    await (await standIn)?.shutdown();
    stopping = !changed;
  }
}

/** Resolves `changed`, with a path, once a source has been saved and all is quiet again. */
function watchSources({ modules, page, data }: DevPlan): Disposable & { changed: Promise<string> } {
  const folder = page ? fileURLToPath(page) : "";
  const folders = existsSync(folder) ? [folder] : [];
  const scripts = folders.flatMap((it) => [...Deno.readDirSync(it)])
    .filter(({ name }) => /\.tsx?$/.test(name))
    .map(({ name }) => pathToFileURL(join(folder, name)));
  const files = new Set([...modules, ...scripts].flatMap((url) => [...readSources(url).keys()]));
  const matters = (path: string): boolean =>
    files.has(path) || folder !== "" && !path.startsWith(data + sep) && path !== data &&
      !relative(folder, path).split(sep).some((name) => /^[.#]|~$|^node_modules$/.test(name));

  // Folders rather than files, since many editors save by putting a new file in the old one's place.
  const parents = [...new Set(files.values().map(dirname))].filter((it) =>
    it !== "." && existsSync(it)
  );
  const watchers = [Deno.watchFs(parents, { recursive: false }), Deno.watchFs(folders)];
  const { promise: changed, resolve } = Promise.withResolvers<string>();
  let timer: ReturnType<typeof setTimeout> | undefined;
  watchers.forEach(async (watcher) => {
    for await (const { kind, paths } of watcher) {
      const path = kind === "access" ? undefined : paths.find(matters);
      if (path === undefined) continue;
      clearTimeout(timer);
      timer = setTimeout(resolve, QUIET_MS, path);
    }
  });
  return {
    changed,
    [Symbol.dispose]() {
      clearTimeout(timer);
      for (const watcher of watchers) watcher.close();
    },
  };
}
