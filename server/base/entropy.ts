/** Bytes that nobody can predict. */
export function entropy(bytes: number): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(bytes));
}

/** 96 random bits, in a form that is fit for a room id. */
export function randomId(): string {
  return entropy(12).toHex();
}
