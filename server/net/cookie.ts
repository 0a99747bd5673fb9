import { createHmac, timingSafeEqual } from "node:crypto";
import { SESSION_COOKIE } from "../../wire/protocol/connection.ts";
import { randomId } from "../base/secrets.ts";

const PATTERN = new RegExp(`(?:^|;) *${SESSION_COOKIE}=([^; ]+)`, "g");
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
    return (headers.get("cookie") ?? "").matchAll(PATTERN).map(([, value]) => this.verify(value))
      .find(Boolean);
  }

  /** The session id in a cookie's value, likewise. A frame that is allowed no cookies sends that itself. */
  verify(value: string | null | undefined): string | undefined {
    const [, id, signature] = /^([0-9a-f]{24})\.([0-9a-f]{64})$/.exec(value ?? "") ?? [];
    return id && timingSafeEqual(this.#sign(id), Uint8Array.fromHex(signature)) ? id : undefined;
  }

  /** The cookie's value. */
  signed(id: string): string {
    return `${id}.${this.#sign(id).toHex()}`;
  }

  /** A `Set-Cookie` value that renews a session, or starts one. */
  write(session: string | undefined, { secure, crossSite }: CookieUse): string {
    const id = session ?? randomId();
    // Browsers send a cookie from another site's page only if it is Secure, and kept for that site.
    const sameSite = secure && crossSite ? "None; Partitioned" : "Lax";
    const attributes = `Path=/; Max-Age=${MAX_AGE_S}; HttpOnly; SameSite=${sameSite}`;
    return `${SESSION_COOKIE}=${this.signed(id)}; ${attributes}${secure ? "; Secure" : ""}`;
  }

  #sign(id: string): Uint8Array {
    return createHmac("sha256", this.key).update(`${SESSION_COOKIE}=${id}`).digest();
  }
}
