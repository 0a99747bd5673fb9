import { crc32 } from "../../wire/storage/envelope.ts";
import { pack, unpack } from "../../wire/storage/pack.ts";
import type { Loose } from "../support/server.ts";
import type { Dice } from "./dice.ts";

export const HEAD_BYTES = 12;

/** Another body in the same envelope. */
export function reseal(sealed: Uint8Array, body: Uint8Array) {
  const bytes = new Uint8Array(HEAD_BYTES + body.length);
  bytes.set(sealed.subarray(0, HEAD_BYTES));
  bytes.set(body, HEAD_BYTES);
  new DataView(bytes.buffer).setUint32(8, crc32(body), true);
  return bytes;
}

const opened = new WeakMap<Uint8Array, Loose>();

/** Damage that mostly has a good checksum, so that it reaches the parser behind. */
export function damageSealed(sealed: Uint8Array, dice: Dice) {
  if (dice.oneIn(10)) return dice.damageBytes(sealed);
  const body = sealed.subarray(HEAD_BYTES);
  if (dice.oneIn(3)) return reseal(sealed, dice.damageBytes(body));
  if (!opened.has(sealed)) opened.set(sealed, unpack(body));
  return reseal(sealed, pack(dice.damageValue(opened.get(sealed))));
}
