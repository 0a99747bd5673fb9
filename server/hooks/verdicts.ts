/**
 * What `authenticate` can return besides data.
 *
 * @module
 */
import { copyJson, type Json } from "../../wire/json.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { show } from "../../wire/errors.ts";

export const GUEST_PREFIX = "guest:";
const MESSAGE_LENGTH_MAX = 200;
/** Codes that would make a client go elsewhere, or forget what it has stored. */
const RESERVED_CODES = ["moved", "restarting", "cookie", "bad_token", "bad_guest", "no_such_room"];

/** Who someone is, as `authenticate` had it. It passes between nodes as JSON. */
export interface AuthResult {
  readonly data: Json;
  readonly account?: string;
  readonly name?: string;
  readonly link?: boolean;
}

/** What {@link account} takes besides the id. */
export interface AccountDetails {
  /** The name to play under, in place of the one that the client asked for. */
  readonly name?: string;
  /** Becomes `player.data`. */
  readonly data?: Json;
  /** If the client showed a guest's credential, moves that guest's profiles and scores to this account. */
  readonly link?: boolean;
}

/** What {@link account} and {@link refuse} give, for `authenticate` to return. */
export interface Verdict {
  /** For Tickwire's own use; it may change in any release. */
  readonly "~verdict": unknown;
}

const verdicts = new WeakSet<object>();

/** For `authenticate` to return: lets the client in as this account. */
export function account(id: string, { name, data = null, link }: AccountDetails = {}): Verdict {
  if (checkAccountId(id).startsWith(GUEST_PREFIX)) {
    throw new RangeError(`Only a guest's id may start with ${GUEST_PREFIX}`);
  }
  return verdict({
    account: id,
    name: name === undefined ? name : String(name),
    link,
    data: copyJson(data, "data"),
  });
}

/** For `authenticate` to return or throw: the client's `SessionError` gets this code and message. */
export function refuse(code: string, message: string): Verdict {
  if (!/^[a-z][a-z0-9_]{0,31}$/.test(code) || RESERVED_CODES.includes(code)) {
    throw new RangeError(
      `Cannot refuse with ${show(code)}: a code is up to 32 small letters, digits and _, and not ${
        RESERVED_CODES.join(", ")
      }`,
    );
  }
  return verdict(new Refusal(code, checkReason(message)));
}

/** What a verdict stands for, or nothing for any other value. */
export function readVerdict(value: unknown): AuthResult | Refusal | undefined {
  return verdicts.has(value as object)
    ? (value as Verdict)["~verdict"] as AuthResult | Refusal
    : undefined;
}

/** Throws a `RangeError` unless it can be stored as an account's id. */
export function checkAccountId(id: string): string {
  if (typeof id === "string" && /^\P{C}{1,128}$/u.test(id)) return id;
  throw new RangeError(`An account's id is 1 to 128 printable characters, but this is ${show(id)}`);
}

/** Throws a `RangeError` unless it can be shown to a player. */
export function checkReason(text: string): string {
  if (typeof text === "string" && text.length <= MESSAGE_LENGTH_MAX && !text.includes("\0")) {
    return text.toWellFormed();
  }
  throw new RangeError(
    `A reason is text of at most ${MESSAGE_LENGTH_MAX} characters, but this is ${show(text)}`,
  );
}

function verdict(meaning: AuthResult | Refusal): Verdict {
  const made = Object.freeze({ "~verdict": meaning });
  verdicts.add(made);
  return made;
}
