/**
 * Servers that run as children of `dev` or of the workers' supervisor. A child says where it listens
 * over an IPC channel, and stops when its standard input closes.
 *
 * @module
 */
import { type ChildProcess, spawn } from "node:child_process";
import process from "node:process";
import { childEnv } from "../server/base/child_env.ts";
import type { Server } from "../server/server_types.ts";

/** A server stops within 5 s, unless a rule is looping. */
const STOP_MS = 6000;

export type Listening = Pick<Server, "url" | "transport"> & { readonly port: number };

/** Tells the parent, if there is one to tell, that the server is up. Says whether there was. */
export function reportListening({ url, transport }: Server): boolean {
  const { port, protocol } = new URL(url);
  process.send?.({ url, transport, port: Number(port || (protocol === "https:" ? 443 : 80)) });
  return process.send !== undefined;
}

/** This same program, in a child process that prints where this one does. */
export class ChildServer {
  /** Its exit code, the signal that ended it, or why it could not be started. */
  readonly exited: Promise<number | string>;
  readonly #process: ChildProcess;

  constructor(
    denoFlags: readonly string[],
    args: readonly string[],
    env: Record<string, string>,
    onListening: (at: Listening) => void,
  ) {
    const child = this.#process = spawn(Deno.execPath(), [
      "run",
      ...denoFlags,
      Deno.mainModule,
      ...args,
    ], {
      env: { ...Deno.env.toObject(), ...childEnv(), ...env },
      stdio: ["pipe", "inherit", "inherit", "ipc"],
    });
    child.on("message", (message) => onListening(message as Listening));
    // Closing the input of a process that has just ended is no error.
    child.stdin?.on("error", () => {});
    this.exited = new Promise((resolve) => {
      child.on("exit", (code, signal) => resolve(signal ?? code!));
      child.on("error", ({ message }) => resolve(message));
    });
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
