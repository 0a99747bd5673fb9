/**
 * `--workers N`: runs N nodes as children, and keeps them running. The supervisor serves nothing
 * itself, and the workers find each other as any nodes do, through the directory.
 *
 * @module
 */
import { tmpdir } from "node:os";

import type { Logger } from "../server/base/log.ts";
import { DEFAULT_PORT } from "../server/server_types.ts";
import { ChildServer, type Listening } from "./children.ts";
import { UsageError } from "./command_line.ts";
import { publicUrlOf, type Settings } from "./flags.ts";
import { HEAP_FLAG } from "./heap.ts";

/** Tells a server that it is a worker. It then stops when its standard input closes. */
export const WORKER_VARIABLE = "TICKWIRE_WORKER";

const BACKOFF_FIRST_MS = 100;
const BACKOFF_MAX_MS = 10_000;
/** A worker that lasted this long was not failing at its start. */
const STEADY_MS = 30_000;

export interface WorkersPlan {
  /** The workers' command line. */
  readonly args: readonly string[];
  readonly count: number;
  /** The first worker's. If it is 0, each picks its own. */
  readonly port: number;
  /** May hold `{n}` and `{port}`. */
  readonly publicUrl: string | undefined;
  readonly data: string;
  readonly log: Logger;
  readonly stop: Promise<void>;
}

/** Throws a {@link UsageError} unless each worker would have a port and an address of its own. */
export function checkWorkers({ workers, port = DEFAULT_PORT, publicUrl = "" }: Settings): void {
  const fail = (message: string): never => {
    throw new UsageError(message);
  };
  const patterned = /\{(n|port)\}/.test(publicUrl);
  if (workers === undefined) {
    if (patterned) fail("Bad --public-url: {n} and {port} need --workers");
    return;
  }
  if (port + workers > 65536) fail(`Bad --workers: there are not ${workers} ports from ${port}`);
  if (port === 0 && publicUrl.includes("{port}")) {
    fail("Bad --public-url: {port} needs a fixed --port");
  }
  if (publicUrl && !patterned && workers > 1) {
    fail(
      "Bad --public-url: each worker needs its own, so put {n} or {port} in it, as in https://play.example.com/w{n}",
    );
  }
}

/** Runs until `stop`, and gives the exit code: a worker's own, if it could not start. */
export async function runWorkers(plan: WorkersPlan): Promise<number> {
  const workers = Array.from({ length: plan.count }, (_, at) => new WorkerSlot(at + 1, plan));
  const [first, ...rest] = workers;
  async function start(): Promise<number | undefined> {
    // One goes ahead, so that a game that cannot load says so once, and only one makes the store.
    return await first.start() ??
      (await Promise.all(rest.map((it) => it.start()))).find((code) => code !== undefined);
  }
  try {
    const code = await Promise.race([start(), plan.stop.then(() => 0)]);
    if (code !== undefined) return code;
    let rolling = Promise.resolve();
    if (Deno.build.os !== "windows") {
      Deno.addSignalListener("SIGUSR2", () => {
        rolling = rolling.then(async () => {
          for (const worker of workers) await worker.replace();
        });
      });
    }
    const lines = workers.map((it) => `Worker ${it.number}: ${it.url} (pid ${it.pid})`);
    console.log(
      [`Listening on ${first.url}`, `Transport: ${first.transport}`, ...lines].join("\n"),
    );
    await plan.stop;
    return 0;
  } finally {
    await Promise.all(workers.map((it) => it.stop()));
  }
}

/** One place among the workers, which a series of processes fill. */
class WorkerSlot {
  url = "";
  transport = "";
  #port: number;
  #child: ChildServer | undefined;
  /** Resolves when the next process to start is listening. */
  #listening = Promise.withResolvers<void>();
  #failures = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #stopped = false;

  constructor(readonly number: number, private readonly plan: WorkersPlan) {
    this.#port = plan.port === 0 ? 0 : plan.port + number - 1;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** Resolves once it is listening, or with its exit code if it never does. */
  async start(): Promise<number | undefined> {
    if (this.#stopped) return 0;
    const exit = await Promise.race([this.#listening.promise, this.#spawn()]);
    return exit === undefined ? undefined : Number(exit) || 1;
  }

  /** Has it hand its rooms over and exit. Resolves when its successor is listening. */
  replace(): Promise<void> {
    if (!this.#stopped) this.#child?.stop("SIGTERM");
    return this.#listening.promise;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#timer);
    await this.#child?.stop();
  }

  /** Resolves when the process has ended. */
  async #spawn(): Promise<number | string> {
    const { args, publicUrl, data } = this.plan;
    const own = ["--port", String(this.#port)];
    if (publicUrl) own.push("--public-url", publicUrlOf(publicUrl, this.number, this.#port));
    const heap = Deno.env.has("DENO_V8_FLAGS") ? [] : [HEAP_FLAG];
    const startedAtMs = performance.now();
    const child = this.#child = new ChildServer(
      [...heap, ...permissionFlags(data)],
      [...args, ...own],
      { [WORKER_VARIABLE]: String(this.number) },
      (at) => this.#started(at),
    );
    const exit = await child.exited;
    this.#child = undefined;
    if (exit === 0 || performance.now() - startedAtMs >= STEADY_MS) this.#failures = 0;
    if (this.url) this.#restart(exit);
    return exit;
  }

  #restart(why: string | number): void {
    if (this.#stopped) return;
    const inMs = Math.min(BACKOFF_MAX_MS, BACKOFF_FIRST_MS * 2 ** this.#failures++);
    const level = why === 0 ? "info" : "error";
    this.plan.log[level]("A worker has ended, and will restart", {
      worker: this.number,
      why,
      inMs,
    });
    this.#timer = setTimeout(
      () => this.#spawn().catch(({ message }) => this.#restart(message)),
      inMs,
    );
  }

  #started({ url, port, transport }: Listening): void {
    if (this.url) {
      this.plan.log.info("A worker has restarted", { worker: this.number, pid: this.pid });
    }
    // Clients and proxies look for a worker where it was, even if the port was picked for it.
    [this.url, this.#port, this.transport] = [url, port, transport];
    this.#listening.resolve();
    this.#listening = Promise.withResolvers();
  }
}

/** What this process may do. Of a permission that it has in part, a worker gets what it needs. */
function permissionFlags(data: string): string[] {
  const names = ["net", "read", "write", "env", "run", "sys", "ffi"] as const;
  const granted = names.filter((name) => Deno.permissions.querySync({ name }).state === "granted");
  if (granted.length === names.length) return ["-A"];
  const flags = ["--no-prompt", ...granted.map((name) => `--allow-${name}`)];
  if (!granted.includes("run")) flags.push(`--allow-run=${Deno.execPath()}`);
  if (!granted.includes("write")) flags.push(`--allow-write=${data},${tmpdir()}`);
  return flags;
}
