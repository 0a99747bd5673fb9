import { createHash, timingSafeEqual } from "node:crypto";
import { Refusal } from "../../wire/protocol/connection.ts";
import { readOption } from "../options.ts";

/** Nothing limits guesses at the token, so it has to be too long to guess. */
const LENGTH_MIN = 16;

/** Throws a `RangeError`, which does not quote it, unless `token` will do as the admin token. */
export function checkAdminToken(token: unknown): string {
  if (typeof token === "string" && token.length >= LENGTH_MIN && /^[!-~]+$/.test(token)) {
    return token;
  }
  throw new RangeError(`it must be ${LENGTH_MIN} or more ASCII characters, with no spaces`);
}

/** Knows the operator by the admin token. With none set, nobody is the operator. */
export class Admin {
  readonly #digest: Uint8Array | undefined;

  /** Throws a `StartError` for a token that will not do. */
  constructor(token: string | undefined) {
    if (token === undefined) return;
    this.#digest = digest(readOption("adminToken", () => checkAdminToken(token)));
  }

  /** False if no token was shown. Throws a `Refusal` for a wrong one, so that a typo is noticed. */
  recognises(shown: unknown): boolean {
    if (shown === undefined) return false;
    this.require(shown);
    return true;
  }

  /** Throws a `Refusal` unless `shown` is the token. */
  require(shown: unknown): void {
    if (!this.#digest) {
      throw new Refusal("unauthorized", "This server has no admin token: set --admin-token");
    }
    // Digests are of one length, so the time taken tells nothing of the token's.
    if (typeof shown === "string" && timingSafeEqual(digest(shown), this.#digest)) return;
    const why = shown === undefined ? "This needs the admin token" : "That is not the admin token";
    throw new Refusal("unauthorized", why);
  }
}

/** The token in a request's `Authorization: Bearer` header. Another scheme is a proxy's own. */
export function bearerOf(request: Request): string | undefined {
  return /^Bearer +(.*)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
}

function digest(text: string): Uint8Array {
  return createHash("sha256").update(text).digest();
}
