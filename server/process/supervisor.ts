/**
 * `workers`: runs N nodes as children, and keeps them running. The supervisor serves nothing
 * itself, and the workers find each other as any nodes do, through the directory.
 *
 * @module
 */
import { tmpdir } from "node:os";

import type { Logger } from "../base/log.ts";
import { ChildServer, type Command, type Listening } from "./children.ts";
import { HEAP_FLAG } from "./heap.ts";
import { DEFAULT_DATA } from "../store/sqlite/open_store.ts";
import { IN_MEMORY } from "../store/sqlite/sqlite_store.ts";
import { readOption, StartError } from "../base/start_error.ts";
import { DEFAULT_PORT, type TransportName } from "../net/transport.ts";
import { WORKER_VARIABLE } from "./worker.ts";
import { copyJson } from "../../wire/json.ts";
import { type Limits, resolveLimits } from "../base/limits.ts";
import { show } from "../../wire/errors.ts";
import { unavailable } from "../base/refusals.ts";

export const WORKERS_MAX = 256;

const BACKOFF_FIRST_MS = 100;
const BACKOFF_MAX_MS = 10_000;
/** A worker that lasted this long was not failing at its start. */
const STEADY_MS = 30_000;

/** The options of `serve` that a supervisor reads. */
interface SupervisorOptions {
  readonly workers?: number;
  readonly port?: number;
  readonly publicUrl?: string;
  readonly data?: string;
  readonly nats?: unknown;
  readonly limits?: Partial<Limits>;
}

interface WorkersPlan {
  /** The first worker's. If it is 0, each picks its own. */
  readonly port: number;
  readonly data: string;
  readonly silenceMs: number;
  readonly log: Logger;
}

/** The first worker did not start, and has said why. */
export class WorkerExit extends StartError {
  constructor(readonly code: number) {
    super(`A worker ended with code ${code} before it was listening`);
  }
}

/** Throws a {@link StartError} unless each worker would have a port and an address of its own. */
export function checkWorkers(
  { workers, port = DEFAULT_PORT, publicUrl = "", data, nats }: SupervisorOptions,
): void {
  const fail = (message: string): never => {
    throw new StartError(message);
  };
  const patterned = /\{(n|port)\}/.test(publicUrl);
  if (workers === undefined) {
    if (patterned) fail("Bad --public-url: {n} and {port} need --workers");
    return;
  }
  if (!Number.isInteger(workers) || workers < 1 || workers > WORKERS_MAX) {
    fail(`workers must be a whole number from 1 to ${WORKERS_MAX}, but is ${show(workers)}`);
  }
  if (data === IN_MEMORY && !nats) {
    fail(`--workers share a folder, so --data cannot be ${IN_MEMORY}`);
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

/** Runs this same program again as each worker, with the same arguments. */
export class Supervisor {
  readonly #workers: WorkerSlot[];
  #rolling = Promise.resolve();

  constructor(
    { workers, port = DEFAULT_PORT, data = DEFAULT_DATA, limits }: SupervisorOptions,
    log: Logger,
  ) {
    const silenceMs = readOption("limits", () => resolveLimits(limits)).workerSilenceMs;
    const plan = { port, data, silenceMs, log };
    this.#workers = Array.from({ length: workers! }, (_, at) => new WorkerSlot(at + 1, plan));
  }

  get workers(): readonly Pick<WorkerSlot, "number" | "url" | "transport" | "pid">[] {
    return this.#workers;
  }

  /** Resolves when all are listening. Throws a {@link WorkerExit}, having stopped the rest. */
  async start(): Promise<void> {
    const [first, ...rest] = this.#workers;
    // One goes ahead, so that a game that cannot load says so once, and only one makes the store.
    const code = await first.start() ??
      (await Promise.all(rest.map((it) => it.start()))).find((code) => code !== undefined);
    if (code !== undefined) {
      await this.close();
      throw new WorkerExit(code);
    }
    if (Deno.build.os !== "windows") Deno.addSignalListener("SIGUSR2", this.#replaceAll);
  }

  /** Any worker can pass a command on to the room's own. */
  async command(...[game, room, name, data = {}]: Command): Promise<void> {
    const child = this.#workers.find((it) => it.listener)?.listener;
    if (!child) throw unavailable();
    await child.command([game, room, name, copyJson(data, name)]);
  }

  async close(): Promise<void> {
    if (Deno.build.os !== "windows") Deno.removeSignalListener("SIGUSR2", this.#replaceAll);
    await Promise.all(this.#workers.map((it) => it.stop()));
  }

  readonly #replaceAll = (): void => {
    this.#rolling = this.#rolling.then(async () => {
      for (const worker of this.#workers) await worker.replace();
    });
  };
}

/** One place among the workers, which a series of processes fill. */
class WorkerSlot {
  url = "";
  transport: TransportName = "deno";
  /** Its process, while that is listening. */
  listener: ChildServer | undefined;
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
    const { data } = this.plan;
    const heap = Deno.env.has("DENO_V8_FLAGS") ? [] : [HEAP_FLAG];
    const startedAtMs = performance.now();
    const child = this.#child = new ChildServer(
      [...heap, ...permissionFlags(data)],
      Deno.args,
      { [WORKER_VARIABLE]: `${this.number}:${this.#port}` },
      (at) => this.#started(at),
    );
    const exit = await child.exited;
    this.#child = this.listener = undefined;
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
    const { silenceMs, log } = this.plan;
    this.listener = this.#child;
    this.#child!.killIfSilent(silenceMs, () => {
      log.error("A worker has been silent for too long, and is replaced (workerSilenceMs)", {
        worker: this.number,
      });
    });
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
