/**
 * Stops a program's servers in good order when the process is told to stop.
 *
 * @module
 */
import type { Logger } from "../base/log.ts";
import { mayRead } from "../base/installation.ts";

import process from "node:process";

const STOP_SIGNALS = ["SIGINT", Deno.build.os === "windows" ? "SIGBREAK" : "SIGTERM"] as const;

const SAME_SIGNAL_MS = 100;
/** How long a listener that was added before this module loaded has to call `close` itself. */
const EXIT_GRACE_MS = 1000;

// Deno cannot be asked who listens for a signal, and a program that does must stay in charge of how
// it ends. So the listeners that are added once this module has loaded are noted.
const { addSignalListener, removeSignalListener } = Deno;
const programListeners = new Map(
  STOP_SIGNALS.map((signal): [Deno.Signal, Set<unknown>] => [signal, new Set()]),
);
/** A listener that runs once has removed itself by the time that ours runs. */
let removedAtMs = -Infinity;
Object.assign(Deno, {
  addSignalListener(signal: Deno.Signal, listener: () => void): void {
    addSignalListener(signal, listener);
    programListeners.get(signal)?.add(listener);
  },
  removeSignalListener(signal: Deno.Signal, listener: () => void): void {
    removeSignalListener(signal, listener);
    programListeners.get(signal)?.delete(listener);
    removedAtMs = performance.now();
  },
});
process.on("removeListener", (name: string) => {
  if (programListeners.has(name as Deno.Signal)) removedAtMs = performance.now();
});

/** What a signal needs of a server. */
export interface Stoppable {
  close(): Promise<void>;
  /** Stores every room, and plays on. */
  save(): Promise<void>;
  /** Whether the program has called `close` itself. */
  readonly closedByProgram: boolean;
}

const servers = new Set<Stoppable>();
let exiting = false;
let mainFailure: Promise<{ error: unknown } | undefined> | undefined;

/**
 * Calls `listener` for each signal to stop, and gives a function that ends that. Under `deno task`
 * one Ctrl-C can arrive twice.
 */
export function onStopSignal(
  listener: (signal: Deno.Signal, programListens: boolean) => void,
): () => void {
  const removers = STOP_SIGNALS.map((signal) => {
    const heard = (): void => {
      const listeners = programListeners.get(signal)!.size + process.listenerCount(signal);
      listener(signal, listeners > 0 || performance.now() - removedAtMs < SAME_SIGNAL_MS);
    };
    addSignalListener(signal, heard);
    return () => removeSignalListener(signal, heard);
  });
  return () => removers.splice(0).forEach((remove) => remove());
}

/**
 * Until the returned function is called, a signal closes the server and ends the process. If the
 * program listens for that signal itself, the rooms are only stored.
 */
export function stopOnSignal(server: Stoppable): () => void {
  servers.add(server);
  const stopListening = onStopSignal((_, programListens) => {
    if (programListens) server.save();
    // After the signal's other listeners, one of which may have been added before this module loaded.
    else setTimeout(closeAndExit);
  });
  return () => {
    servers.delete(server);
    if (!exiting || server.closedByProgram) stopListening();
  };
}

async function closeAndExit(): Promise<void> {
  if (exiting) return;
  exiting = true;
  const open = [...servers];
  await Promise.allSettled(open.map((server) => server.close()));
  Deno.unrefTimer(Number(setTimeout(() => {
    exiting = false;
    // Outright, because a socket whose peer is silent would keep the process alive.
    if (open.length > 0 && !open.some((server) => server.closedByProgram)) Deno.exit(0);
  }, EXIT_GRACE_MS)));
}

/** A promise that one game forgot to await would otherwise end every room in the process. */
export function logStrayRejections(log: Logger): () => void {
  const listener = (event: PromiseRejectionEvent): void => {
    if (event.defaultPrevented) return;
    event.preventDefault();
    log.error("A promise was rejected and nothing handled it", { error: event.reason });
    // Deno reports the failure of the main module itself in the same way, and that must end it.
    const main = new URL(Deno.mainModule);
    if (main.protocol !== "file:" || !mayRead(main)) return;
    mainFailure ??= import(main.href).then(() => undefined, (error) => ({ error }));
    mainFailure.then(async (failure) => {
      if (!failure || failure.error !== event.reason) return;
      await Promise.allSettled([...servers].map((server) => server.close()));
      Deno.exit(1);
    });
  };
  addEventListener("unhandledrejection", listener);
  return () => removeEventListener("unhandledrejection", listener);
}
