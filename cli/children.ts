/** A server stops within 5 s, unless a rule is looping. */
const STOP_MS = 6000;

/** Asks a process to end, and kills it if it does not. */
export async function end(
  child: Deno.ChildProcess,
  ask: (child: Deno.ChildProcess) => void,
): Promise<void> {
  const timer = setTimeout(() => signal(child, "SIGKILL"), STOP_MS);
  ask(child);
  await child.status;
  clearTimeout(timer);
}

/** Signals a process, if it is still there. */
export function signal(child: Deno.ChildProcess, name: Deno.Signal): void {
  try {
    child.kill(name);
  } catch {
    // It has just ended.
  }
}
