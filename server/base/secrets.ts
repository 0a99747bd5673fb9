import { createHash, timingSafeEqual } from "node:crypto";

/** Bytes that nobody can predict. */
export function entropy(bytes: number): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(bytes));
}

/** 96 random bits, in a form that is fit for a room id. */
export function randomId(): string {
  return entropy(12).toHex();
}

/** Compares digests, which are of one length, so that the time taken tells nothing of the secret. */
export function sameSecret(shown: string, secret: string): boolean {
  const digest = (text: string): Uint8Array => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(shown), digest(secret));
}
