import { dirname } from "node:path";
import { childEnv } from "../base/child_env.ts";
import { inheritedFlags } from "../base/installation.ts";
import type { Logger } from "../base/log.ts";
import { type Asset, makeAsset } from "./asset.ts";
import { type RulesFile, splitBundle } from "./rules_files.ts";

const SCRIPT_TYPE = "text/javascript; charset=utf-8";

/** A script that could not be bundled. Its message is the bundler's own report. */
export class BundleError extends Error {
  override readonly name = "BundleError";
}

/**
 * Bundles a page's TypeScript when it is first asked for, and keeps the result in memory.
 *
 * It runs `deno bundle` as a child rather than `Deno.bundle`, which needs an unstable flag in the
 * author's project. The child also keeps the work off the ticking thread, its memory out of this
 * process, and its download notices out of the log.
 */
export class Bundler {
  readonly #bundles = new Map<string, Promise<Asset>>();
  readonly #closing = new AbortController();
  /** One child runs at a time, however many scripts are asked for. */
  #queue: Promise<unknown> = Promise.resolve();

  /** A bundle that has code from one of the `secrets` counts as a failure. */
  constructor(
    private readonly log: Logger,
    private readonly bundleMs: number,
    private readonly secrets: readonly RulesFile[],
  ) {}

  /** Rejects with a {@link BundleError}. A failure is not kept, so a reload tries again. */
  bundle(entry: string): Promise<Asset> {
    let bundle = this.#bundles.get(entry);
    if (bundle) return bundle;
    this.#bundles.set(entry, bundle = this.#queue.then(() => this.#run(entry)));
    this.#queue = bundle.catch(({ message: error }) => {
      this.#bundles.delete(entry);
      if (!this.#closing.signal.aborted) {
        this.log.error("Cannot bundle a script", { entry, error });
      }
    });
    return bundle;
  }

  close(): void {
    this.#closing.abort();
  }

  async #run(entry: string): Promise<Asset> {
    if (this.#closing.signal.aborted) throw new BundleError("The server is stopping");
    const map = this.secrets.length > 0 ? ["--sourcemap=inline"] : [];
    const signal = AbortSignal.any([this.#closing.signal, AbortSignal.timeout(this.bundleMs)]);
    const bundle = await runBundler(
      entry,
      ["--platform=browser", "--minify", ...map],
      signal,
      `it may take ${this.bundleMs} ms (bundleMs)`,
    );
    return await makeAsset(SCRIPT_TYPE, this.#vetted(bundle, entry));
  }

  #vetted(bundle: Uint8Array<ArrayBuffer>, entry: string): Uint8Array<ArrayBuffer> {
    if (this.secrets.length === 0) return bundle;
    const { code, paths } = splitBundle(new TextDecoder().decode(bundle), dirname(entry));
    const leak = this.secrets.find(({ path }) => paths.has(path));
    if (!leak) return new TextEncoder().encode(code);
    throw new BundleError(
      `${entry} imports ${leak.path}, which would give every player the rules of ${leak.game}. ` +
        "Move the schema, and whatever else the page needs, to a module of its own. " +
        "If players are meant to run the game, set playerHosting.",
    );
  }
}

/**
 * Answers for a script that failed to bundle. A browser runs no script that comes with an error
 * status, and would show a blank page, so it is sent one that shows the report.
 */
export function bundleFailure(request: Request, report: string): Response {
  const headers = { "cache-control": "no-store" };
  if (request.headers.get("sec-fetch-dest") !== "script") {
    return new Response(report, { status: 500, headers });
  }
  const script = `const report = document.createElement("pre");
report.textContent = ${JSON.stringify(report)};
report.style.cssText = "position:fixed;inset:0;z-index:9999;margin:0;padding:2em;overflow:auto;" +
  "white-space:pre-wrap;background:#200;color:#fdd";
document.documentElement.append(report);
throw new Error(report.textContent);
`;
  return new Response(script, { headers: { ...headers, "content-type": SCRIPT_TYPE } });
}

/** Rejects with a {@link BundleError}. `limit` says why the `signal` may abort. */
export async function runBundler(
  entry: string,
  flags: readonly string[],
  signal: AbortSignal,
  limit = "it took too long",
): Promise<Uint8Array<ArrayBuffer>> {
  const { success, signal: killed, stdout, stderr } = await Promise.try(() =>
    new Deno.Command(Deno.execPath(), {
      args: ["bundle", "--quiet", ...flags, ...inheritedFlags(), entry],
      // Imports resolve by the entry's own deno.json, wherever the server was started.
      cwd: dirname(entry),
      env: { ...childEnv(), NO_COLOR: "1", RUST_BACKTRACE: "0" },
      stdin: "null",
      signal,
    }).output()
  ).catch((error) => {
    throw new BundleError(`Cannot run deno bundle: ${error.message}`);
  });
  if (success) return stdout;
  throw new BundleError(
    killed ? `deno bundle was stopped; ${limit}` : new TextDecoder().decode(stderr).trim(),
  );
}
