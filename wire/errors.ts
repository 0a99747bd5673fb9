/** Why some bytes could not be decoded. */
export type WireFault = "short" | "long" | "unknown_tag" | "malformed";

/** Bytes that do not follow the protocol. Reading them is a routine refusal, not a bug. */
export class WireError extends Error {
  /** `"WireError"`. */
  override readonly name = "WireError";
  /** What is wrong with the bytes. */
  readonly fault: WireFault;

  constructor(fault: WireFault, message: string) {
    super(message);
    this.fault = fault;
  }
}

/** A value that does not fit its field, or is not JSON where JSON is required. */
export class ValueError extends Error {
  override readonly name = "ValueError";
}

/** A mistake in what was given to `defineSchema` or `defineGame`. */
export class DefinitionError extends Error {
  override readonly name = "DefinitionError";
}

/** A value as an error message shows it: short, and never a dump of someone's data. */
export function show(value: unknown): string {
  if (typeof value === "string") {
    return JSON.stringify(value.length > 40 ? `${value.slice(0, 40)}...` : value);
  }
  if (typeof value === "function") return "a function";
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `an array of ${value.length}`;
  const type = Object.getPrototypeOf(value)?.constructor?.name ?? "Object";
  return type === "Object" ? "an object" : `an instance of ${type}`;
}
