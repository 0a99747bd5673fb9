/**
 * A short code is a spelling of a private room's id, so it needs no index, on one server or many.
 *
 * @module
 */

/** With no vowels a code is never a word, and with no digits none is mistaken for a letter. */
const ALPHABET = "BCDFGHJKLMNPQRSTVWXZ";
const LENGTH = 6;
const PREFIX = "_code_";
const ROOM = new RegExp(`^${PREFIX}([${ALPHABET}]{${LENGTH}})$`);

/** The id of a room with a random code. `source` is the platform's cryptographic generator. */
export function newCodeRoom(
  source: { getRandomValues(array: Uint32Array<ArrayBuffer>): Uint32Array },
): string {
  const draws = source.getRandomValues(new Uint32Array(LENGTH));
  return PREFIX + Array.from(draws, (draw) => ALPHABET[draw % ALPHABET.length]).join("");
}

/** A room's code, if it has one. */
export function codeOfRoom(id: string): string | undefined {
  return ROOM.exec(id)?.[1];
}

/** The id for a code as it was typed or pasted, or nothing if no code is spelt so. */
export function roomOfCode(typed: string): string | undefined {
  const id = PREFIX + typed.normalize("NFKC").replace(/[^\p{L}\p{N}]/gu, "").toUpperCase();
  return codeOfRoom(id) && id;
}
