/**
 * Servers that run as children of `dev` or of the workers' supervisor. A child says where it listens
 * over an IPC channel, and that it is alive, and stops when its standard input closes.
 *
 * @module
 */
import { type ChildProcess, spawn } from "node:child_process";
import process from "node:process";
import { childEnv } from "../base/child_env.ts";
import type { JsonObject } from "../../wire/json.ts";
import { inheritedFlags } from "../base/installation.ts";
import type { TransportName } from "../net/transport.ts";

/** A server stops within 5 s, unless a rule is looping. */
const STOP_MS = 6000;
const HEARTBEAT_MS = 500;
/** How long an ended child's channel is read for. A process that it started may hold that open. */
const LAST_MESSAGES_MS = 500;

export interface Listening {
  readonly url: string;
  readonly port: number;
  readonly transport: TransportName;
}

/** What `server.command` was given, for a supervisor that has no rooms itself. */
export type Command = [game: string, room: string, name: string, data?: JsonObject];

type ToChild = { readonly id: number; readonly command: Command };
type ToParent =
  | { readonly type: "listening"; readonly at: Listening }
  | { readonly type: "alive" }
  | { readonly type: "failed"; readonly error: string }
  | { readonly type: "answer"; readonly id: number; readonly error?: string };

/** Serves the parent, if there is one, and resolves when it says to stop or is gone. */
export async function serveParent(
  server: Omit<Listening, "port"> & { command(...command: Command): Promise<void> },
): Promise<void> {
  const { url, transport } = server;
  const { port, protocol } = new URL(url);
  // With a callback, a parent that has just gone is no error.
  const tell = (message: ToParent): unknown =>
    process.connected && process.send?.(message, () => {});
  tell({
    type: "listening",
    at: { url, transport, port: Number(port || (protocol === "https:" ? 443 : 80)) },
  });
  const heartbeat = setInterval(() => tell({ type: "alive" }), HEARTBEAT_MS);
  process.on("message", ({ id, command }: ToChild) => {
    server.command(...command).then(() => undefined, (error: Error) => error.message)
      .then((error) => tell({ type: "answer", id, error }));
  });
  await Deno.stdin.readable.pipeTo(new WritableStream());
  clearInterval(heartbeat);
}

/** Tells the parent, if there is one, why this server could not start. */
export function reportFailure(error: string): Promise<unknown> {
  const message: ToParent = { type: "failed", error };
  return new Promise((resolve) =>
    process.connected && process.send ? process.send(message, resolve) : resolve(null)
  );
}

/** This same program, in a child process that prints where this one does. */
export class ChildServer {
  /** Its exit code, the signal that ended it, or why it could not be started. */
  readonly exited: Promise<number | string>;
  /** Why it could not start, if it said. */
  failure: string | undefined;
  readonly #process: ChildProcess;
  readonly #commands = new Map<number, PromiseWithResolvers<void>>();
  #lastCommand = 0;
  #silentBeats = 0;

  constructor(
    denoFlags: readonly string[],
    args: readonly string[],
    env: Record<string, string>,
    onListening: (at: Listening) => void,
  ) {
    const child = this.#process = spawn(Deno.execPath(), [
      "run",
      ...denoFlags,
      ...inheritedFlags(),
      Deno.mainModule,
      ...args,
    ], {
      env: { ...Deno.env.toObject(), ...childEnv(), ...env },
      stdio: ["pipe", "inherit", "inherit", "ipc"],
    });
    child.on("message", (message: ToParent) => {
      this.#silentBeats = 0;
      if (message.type === "listening") onListening(message.at);
      else if (message.type === "failed") this.failure = message.error;
      else if (message.type === "answer") this.#answer(message.id, message.error);
    });
    // Closing the input of a process that has just ended is no error.
    child.stdin?.on("error", () => {});
    this.exited = new Promise((resolve) => {
      // A busy parent hears of the exit before the messages that came ahead of it.
      child.on("exit", (code, signal) => {
        const timer = setTimeout(resolve, LAST_MESSAGES_MS, signal ?? code!);
        child.on("close", () => {
          clearTimeout(timer);
          resolve(signal ?? code!);
        });
      });
      child.on("error", ({ message }) => resolve(message));
    });
    this.exited.then(() => {
      for (const id of this.#commands.keys()) {
        this.#answer(id, "The worker ended before it answered");
      }
    });
  }

  command(command: Command): Promise<void> {
    const id = ++this.#lastCommand, answer = Promise.withResolvers<void>();
    this.#commands.set(id, answer);
    this.#process.send(
      { id, command } satisfies ToChild,
      (error) => error && this.#answer(id, error.message),
    );
    return answer.promise;
  }

  /** Kills it if it says nothing for this long. Beats are counted, so a frozen parent kills nobody. */
  killIfSilent(silenceMs: number, onKill: () => void): void {
    const timer = setInterval(() => {
      if ((this.#silentBeats++ - 1) * HEARTBEAT_MS < silenceMs) return;
      clearInterval(timer);
      onKill();
      this.#process.kill("SIGKILL");
    }, HEARTBEAT_MS);
    this.exited.then(() => clearInterval(timer));
  }

  #answer(id: number, error: string | undefined): void {
    const answer = this.#commands.get(id);
    this.#commands.delete(id);
    if (error === undefined) answer?.resolve();
    else answer?.reject(new Error(error));
  }

  get pid(): number | undefined {
    return this.#process.pid;
  }

  /** Asks it to stop, by a signal or else by closing its input, and kills it if it does not. */
  async stop(signal?: "SIGTERM"): Promise<void> {
    const timer = setTimeout(() => this.#process.kill("SIGKILL"), STOP_MS);
    if (signal) this.#process.kill(signal);
    else this.#process.stdin?.end();
    await this.exited;
    clearTimeout(timer);
  }
}
