/** Why a server could not start, in words that need no stack. */
export class StartError extends Error {
  override readonly name = "StartError";
}

/** Runs `read`, and turns what it throws into a {@link StartError} that names the option. */
export function readOption<T>(name: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw new StartError(`Bad ${name}: ${(cause as Error).message}`, { cause });
  }
}
