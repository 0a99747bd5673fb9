import type { Json } from "../wire/json.ts";
import type { ErrorCode, Transfer } from "../wire/protocol/sim_events.ts";

/** Why a session could not start, or why it ended. */
export class SessionError extends Error {
  /** `"SessionError"`. */
  override readonly name = "SessionError";
  /** True if the server said no; false if it could not be reached, or the socket just failed. */
  readonly refused: boolean;
  /** The server's error code, or `"socket_failed"`. */
  readonly code: ErrorCode | "socket_failed";

  /** With `"transferred"`: where the seat is now. Give it to `GameSession.connect`, or call `session.follow`. */
  transfer?: Transfer;

  /** What the seat's room closed with, if it has just closed. */
  result?: Json;

  /** Makes an error with the server's code, or with `"socket_failed"`. */
  constructor(code: ErrorCode | "socket_failed", message: string) {
    super(message);
    this.code = code;
    this.refused = code !== "socket_failed";
  }
}

/** Whether a refusal says that the seat, or its room, is no longer there. */
export function hasLapsed(code: string | undefined): boolean {
  return code === "bad_token" || code === "no_such_room";
}
