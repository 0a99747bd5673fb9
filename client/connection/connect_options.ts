/**
 * What a program's connect options stand for.
 *
 * @module
 */
import { roomOfCode } from "../../wire/protocol/room_code.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import { SessionError } from "../errors.ts";
import type { ConnectOptions } from "../session_types.ts";

/** A server's WebSocket URL, with no trailing slash. Throws a `TypeError` if it cannot be one. */
export function socketUrlOf(given: string | URL): string {
  const url = parseUrl(given);
  if (!url || !/^(http|ws)s?:$/.test(url.protocol)) {
    throw new TypeError(`Cannot connect to "${given}": the URL must start with http or ws`);
  }
  return (url.origin + url.pathname).replace(/^http/, "ws").replace(/\/$/, "");
}

/** `URL.parse` and `URL.canParse` are newer than the oldest browsers that can play. */
export function parseUrl(text: string | URL): URL | undefined {
  try {
    return new URL(text);
  } catch {
    return undefined;
  }
}

/** In a page, a game that keeps anything for accounts is played as a guest by default. */
export function withDefaultGuest<Options extends Pick<ConnectOptions, "guest">>(
  layout: Layout | undefined,
  options: Options,
): Options {
  return {
    ...options,
    guest: options.guest ?? (!!layout?.keepsAccounts && "document" in globalThis),
  };
}

/** Whether the client makes up the id of a room that it is not given. */
export function inventsRoom(options: ConnectOptions): boolean {
  return options.role === "create" || options.private === true;
}

/** What a seat is remembered under: the room that was asked for, or a word for how one is to be found. */
export function seatKeyOf(options: ConnectOptions): string {
  const { room, queue } = options;
  return room ??
    (inventsRoom(options) ? "(new)" : queue === undefined ? "(match)" : `(queue ${queue})`);
}

/** The options with the room and role that a `code` stands for. */
export function withCode(options: ConnectOptions): ConnectOptions {
  const { code, role = "auto" } = options;
  if (code === false || code === undefined || code === null) return options;
  if (options.room !== undefined) throw new TypeError("Give a room or a code, not both");
  if (code === true) return { ...options, role: "create" };
  const room = roomOfCode(code);
  if (room) return { ...options, room, role: role === "auto" ? "join" : role };
  throw new SessionError(
    "no_such_room",
    "That is not a room's code, which is 6 letters with no vowels",
  );
}
