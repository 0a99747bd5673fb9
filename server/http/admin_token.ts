import { Refusal } from "../../wire/protocol/connection.ts";
import { sameSecret } from "../base/secrets.ts";
import { readOption } from "../base/start_error.ts";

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
  readonly #token: string | undefined;

  /** Throws a `StartError` for a token that will not do. */
  constructor(token: string | undefined) {
    if (token === undefined) return;
    this.#token = readOption("adminToken", () => checkAdminToken(token));
  }

  /** Whether there is an operator at all. */
  get exists(): boolean {
    return this.#token !== undefined;
  }

  /** False if no token was shown. Throws a `Refusal` for a wrong one, so that a typo is noticed. */
  recognises(shown: unknown): boolean {
    if (shown === undefined) return false;
    this.require(shown);
    return true;
  }

  /** Throws a `Refusal` unless `shown` is the token. */
  require(shown: unknown): void {
    if (!this.#token) {
      throw new Refusal("unauthorized", "This server has no admin token: set --admin-token");
    }
    if (typeof shown === "string" && sameSecret(shown, this.#token)) return;
    const why = shown === undefined ? "This needs the admin token" : "That is not the admin token";
    throw new Refusal("unauthorized", why);
  }
}

/** The token in a request's `Authorization: Bearer` header. Another scheme is a proxy's own. */
export function bearerOf(request: Request): string | undefined {
  return /^Bearer +(.*)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
}
