/**
 * Refusals that more than one part of the server gives, in one wording each.
 *
 * @module
 */
import { Refusal } from "../../wire/protocol/connection.ts";
import { show } from "../../wire/errors.ts";
import type { Logger } from "./log.ts";

/** Also the answer for a private room, which must not be told apart from an absent one. */
export function noSuchRoom(id: string): Refusal {
  return new Refusal("no_such_room", `There is no room ${show(id)}`);
}

export function restarting(): Refusal {
  return new Refusal("restarting", "The server is stopping", { retry: true });
}

/** What a client is told while its room has no node that can run it. */
export function unavailable(): Refusal {
  const message = "No server can run the room just now: try again";
  return new Refusal("restarting", message, { retry: true });
}

/** Sends a client to the node that has its room. */
export function moved(url: string): Refusal {
  return new Refusal("moved", `The room is on another node: ${url}`, { retry: true, url });
}

/** What to tell a client of a throw. One that is no refusal is our fault: logged, and not shown. */
export function refusalFor(error: unknown, log: Logger): Refusal {
  if (error instanceof Refusal) return error;
  log.error("A request failed", { error });
  return new Refusal("internal", "The server failed; its log says why", { retry: true });
}

/** Whether an error means only that a node could not serve just then. */
export function isTransient(error: unknown): boolean {
  return error instanceof Refusal && error.code === "restarting";
}

export function roomExists(id: string): Refusal {
  return new Refusal("room_exists", `There is already a room ${show(id)}`);
}
