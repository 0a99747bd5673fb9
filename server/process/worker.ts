/**
 * What makes a process one of a supervisor's workers.
 *
 * @module
 */

/** A worker's number and port, such as `2:8001`. */
export const WORKER_VARIABLE = "TICKWIRE_WORKER";

export interface WorkerPlace {
  /** From 1. */
  readonly number: number;
  readonly port: number;
}

/** This process's place, if it is a worker. */
export function workerPlace(): WorkerPlace | undefined {
  const place = Deno.env.get(WORKER_VARIABLE);
  if (!place) return undefined;
  const [number, port] = place.split(":").map(Number);
  return { number, port };
}

/** A worker's own public URL. */
export function publicUrlOf(pattern: string, { number, port }: WorkerPlace): string {
  return pattern.replaceAll("{n}", String(number)).replaceAll("{port}", String(port));
}
