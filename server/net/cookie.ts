import { createHmac, timingSafeEqual } from "node:crypto";
import { randomId } from "../base/secrets.ts";

const NAME = "tickwire_session";
const PATTERN = new RegExp(`(?:^|;) *${NAME}=([0-9a-f]{24})\\.([0-9a-f]{64}) *(?=;|$)`, "g");
const MAX_AGE_S = 30 * 24 * 60 * 60;

/** Whether the server is reached over TLS, and from a page on another site. */
interface CookieUse {
  readonly secure: boolean;
  readonly crossSite: boolean;
}

/** The session cookie, `id.signature`: proof that a client has been to this server over HTTP. */
export class SessionCookies {
  constructor(private readonly key: Uint8Array) {}

  /** The session id in a request, if it carries one that was signed with this key. */
  read(headers: Headers): string | undefined {
    for (const [, id, signature] of (headers.get("cookie") ?? "").matchAll(PATTERN)) {
      if (timingSafeEqual(this.#sign(id), Uint8Array.fromHex(signature))) return id;
    }
    return undefined;
  }

  /** A `Set-Cookie` value that renews a session, or starts one. */
  write(session: string | undefined, { secure, crossSite }: CookieUse): string {
    const id = session ?? randomId();
    // Browsers send a cookie from another site's page only if it is Secure, and kept for that site.
    const sameSite = secure && crossSite ? "None; Partitioned" : "Lax";
    const attributes = `Path=/; Max-Age=${MAX_AGE_S}; HttpOnly; SameSite=${sameSite}`;
    return `${NAME}=${id}.${this.#sign(id).toHex()}; ${attributes}${secure ? "; Secure" : ""}`;
  }

  #sign(id: string): Uint8Array {
    return createHmac("sha256", this.key).update(`${NAME}=${id}`).digest();
  }
}
