import { createHmac, timingSafeEqual } from "node:crypto";
import { randomId } from "./entropy.ts";

const NAME = "tickwire_session";
const PATTERN = new RegExp(`(?:^|;) *${NAME}=([0-9a-f]{24})\\.([0-9a-f]{64}) *(?=;|$)`, "g");
const MAX_AGE_S = 30 * 24 * 60 * 60;

/** The session cookie, `id.signature`: proof that a client has been to this server over HTTP. */
export class SessionCookies {
  readonly #key: Uint8Array;

  constructor(key: Uint8Array) {
    this.#key = key;
  }

  /** The session id in a request, if it carries one that was signed with this key. */
  read(headers: Headers): string | undefined {
    for (const [, id, signature] of (headers.get("cookie") ?? "").matchAll(PATTERN)) {
      if (timingSafeEqual(this.#sign(id), Uint8Array.fromHex(signature))) return id;
    }
    return undefined;
  }

  /** A `Set-Cookie` value that renews a session, or starts one. */
  write(session: string | undefined, secure: boolean): string {
    const id = session ?? randomId();
    const attributes = `Path=/; Max-Age=${MAX_AGE_S}; HttpOnly; SameSite=Lax`;
    return `${NAME}=${id}.${this.#sign(id).toHex()}; ${attributes}${secure ? "; Secure" : ""}`;
  }

  #sign(id: string): Uint8Array {
    return createHmac("sha256", this.#key).update(`${NAME}=${id}`).digest();
  }
}
