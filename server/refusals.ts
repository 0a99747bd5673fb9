/**
 * Refusals that more than one part of the server gives, in one wording each.
 *
 * @module
 */
import { Refusal } from "../wire/connection.ts";
import { show } from "../wire/errors.ts";
import type { Logger } from "./log.ts";

/** Also the answer for a private room, which must not be told apart from an absent one. */
export function noSuchRoom(id: string): Refusal {
  return new Refusal("no_such_room", `There is no room ${show(id)}`);
}

export function restarting(): Refusal {
  return new Refusal("restarting", "The server is stopping", { retry: true });
}

/** What to tell a client of a throw. One that is no refusal is our fault: logged, and not shown. */
export function refusalFor(error: unknown, log: Logger): Refusal {
  if (error instanceof Refusal) return error;
  log.error("A request failed", { error });
  return new Refusal("internal", "The server failed; its log says why", { retry: true });
}
