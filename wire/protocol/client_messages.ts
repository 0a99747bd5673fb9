/**
 * The text frames that a client sends, and the checks that they pass before anything reads them.
 *
 * @module
 */
import { Refusal } from "./connection.ts";
import { show } from "../errors.ts";
import { isCount, isRecord, type Json, type JsonObject } from "../json.ts";
import { type Format, PROTOCOL, REVISION } from "./sim_events.ts";
import type { SchemaDescription } from "../schema/layout.ts";

/** How deep a client's JSON may nest, unless the server says otherwise. */
export const MESSAGE_DEPTH_MAX = 16;

/** Asks for a sign of life. */
export const PING = '{"type":"ping"}';
/** Gives up a seat. */
export const LEAVE = '{"type":"leave"}';

/** A client's text frame, parsed but not yet understood. */
export interface ClientMessage extends JsonObject {
  readonly type: string;
}

/** A `join` message, checked and with its defaults filled in. */
export interface JoinMessage {
  readonly role: "create" | "join" | "watch" | "auto";
  readonly format: Format;
  readonly host: "server" | "player";
  readonly variation: number;
  readonly private: boolean;
  /** Whether to watch if there is no seat to be had, rather than be refused. */
  readonly spectate: boolean;
  /** Whether the client could take over a player-hosted room. */
  readonly canHost: boolean;
  /** Whether `token` is to work only if `authenticate` gives what it gave for that seat. */
  readonly verify: boolean;
  /** Whether `token` is to work only if its room is one that a match for `options` could give. */
  readonly rematch: boolean;
  /** Whether to be given a seat that the session cookie has left waiting. */
  readonly reclaim: boolean;
  /** A guest's credential. */
  readonly guest: string | undefined;
  /** The session cookie's value, from a page that cannot send the cookie. */
  readonly session: string | undefined;
  /** Whether a compact client can do without `hello.entities`. */
  readonly brief: boolean;
  /** The newest revision that both sides have. */
  readonly revision: number;
  readonly options?: JsonObject;
  readonly name?: string;
  readonly auth?: Json;
  readonly token?: string;
  /** The fingerprint of the client's schema, if it has one. */
  readonly schema?: string;
}

/** Parses a peer's JSON. Nesting is measured first, so that nothing later can overflow a stack. */
export function parseJson(text: string, depthMax: number = MESSAGE_DEPTH_MAX): unknown {
  let depth = 0;
  let quoted = false;
  for (let i = 0; i < text.length; i++) {
    const char = text[i];
    if (char === '"') quoted = !quoted;
    else if (quoted) i += char === "\\" ? 1 : 0;
    else if (char === "]" || char === "}") depth--;
    else if ((char === "[" || char === "{") && ++depth > depthMax) {
      throw new Refusal(
        "too_large",
        `A message may nest at most ${depthMax} levels deep (messageDepth)`,
      );
    }
  }
  try {
    return JSON.parse(text);
  } catch {
    throw new Refusal("bad_message", "A text message must be JSON");
  }
}

/** Parses a text frame. Throws a {@link Refusal} unless it is an object with a `type`. */
export function parseMessage(text: string, depthMax?: number): ClientMessage {
  const message = parseJson(text, depthMax);
  if (isRecord(message) && typeof message.type === "string") return message as ClientMessage;
  throw new Refusal("bad_message", 'A text message must be a JSON object with a "type"');
}

/** Checks the fields of a `join` message. Throws a {@link Refusal} that names a wrong one. */
export function readJoin(message: JsonObject): JoinMessage {
  const read = <T>(key: string, wanted: string, ok: (value: unknown) => boolean): T | undefined => {
    const value = message[key] ?? undefined;
    if (value === undefined || ok(value)) return value as T | undefined;
    // A token must not come back in a message that may be logged.
    const got = ["token", "guest", "session"].includes(key) ? "" : `, but is ${show(value)}`;
    throw new Refusal("bad_message", `join.${key} must be ${wanted}${got}`);
  };
  const choice = <const T>(key: string, ...choices: T[]): T =>
    read<T>(key, choices.map(show).join(" or "), (it) => choices.includes(it as T)) ?? choices[0];
  const text = (key: string): string | undefined =>
    read(key, "text", (it) => typeof it === "string");
  const isVariation = (it: unknown): boolean => typeof it === "number" && it === (it & 0xffff);

  choice("protocol", PROTOCOL);
  return {
    role: choice("role", "auto", "create", "join", "watch"),
    format: choice("format", "plain", "compact"),
    host: choice("host", "server", "player"),
    private: choice("private", false, true),
    spectate: choice("spectate", true, false),
    canHost: choice("canHost", false, true),
    verify: choice("verify", false, true),
    rematch: choice("rematch", false, true),
    reclaim: choice("reclaim", true, false),
    guest: text("guest"),
    session: text("session"),
    brief: choice("brief", false, true),
    revision: Math.min(
      REVISION,
      read<number>("revision", "a whole number from 1", (it) => isCount(it) && it >= 1) ?? 1,
    ),
    variation: read<number>("variation", "a whole number from 0 to 65535", isVariation) ?? 0,
    options: read("options", "an object", isRecord),
    name: text("name"),
    auth: message.auth,
    token: text("token"),
    schema: text("schema"),
  };
}

/** Throws a {@link Refusal} if a client's schema and a room's are both known, and differ. It brings the room's `schema`, so that the client can see whether that matters. */
export function requireSchema(
  clients: string | undefined,
  rooms: string | undefined,
  schema?: SchemaDescription,
): void {
  if (!clients || !rooms || clients === rooms) return;
  throw new Refusal("schema_mismatch", "The client was built for another version of this game", {
    schema,
  });
}
