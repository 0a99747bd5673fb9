import { createHmac } from "node:crypto";
import { GUEST_PREFIX } from "../hooks/verdicts.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { randomId, sameSecret } from "../base/secrets.ts";

/** Guests' credentials, `id.signature`. Nothing is stored for one, so they cost nothing to give out. */
export class Guests {
  constructor(private readonly key: Uint8Array) {}

  mint(): { account: string; guest: string } {
    const id = randomId();
    return { account: GUEST_PREFIX + id, guest: `${id}.${this.#sign(id)}` };
  }

  /** The account that a credential stands for. Throws a `Refusal` if this server did not sign it. */
  read(credential: string): string {
    const [id] = credential.split(".");
    if (sameSecret(credential, `${id}.${this.#sign(id)}`)) return GUEST_PREFIX + id;
    throw new Refusal(
      "bad_guest",
      "That is not a guest credential of this server: POST /api/guest for one",
    );
  }

  #sign(id: string): string {
    return createHmac("sha256", this.key).update(`guest ${id}`).digest("base64url");
  }
}
