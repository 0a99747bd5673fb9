import { createCipheriv, createDecipheriv } from "node:crypto";
import { Buffer } from "node:buffer";
import type { QueueMember } from "./queue_types.ts";
import { badToken } from "../../arena/room/roster.ts";
import { entropy } from "../base/secrets.ts";

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/**
 * A place in a queue, which its client keeps so that no server has to. It is encrypted, since it has the
 * rating and what `authenticate` gave. It lapses with the wait that it stands for.
 */
export class QueueTokens {
  constructor(private readonly key: Uint8Array) {}

  issue(member: QueueMember): string {
    const nonce = entropy(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.key, nonce);
    const body = [cipher.update(JSON.stringify(member), "utf8"), cipher.final()];
    return Buffer.concat([nonce, cipher.getAuthTag(), ...body]).toString("base64url");
  }

  /** Throws a `Refusal` unless this server issued it, for this queue. */
  read(token: string, game: string, queue: string): QueueMember {
    const bytes = Buffer.from(token, "base64url");
    try {
      const decipher = createDecipheriv("aes-256-gcm", this.key, bytes.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      const body = Buffer.concat([
        decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)),
        decipher.final(),
      ]);
      const member: QueueMember = JSON.parse(body.toString());
      if (member.game === game && member.queue === queue) return member;
    } catch {
      // It is refused below.
    }
    throw badToken();
  }
}
