/** What a stretch of play cost one session. Each check gives what is wrong, if anything. */
import type { Measurement } from "../client/measurement.ts";

const NAMED_MAX = 5;

/** Names the fields that were corrected, the most often first. */
export function findCorrections({ correctionsByField }: Measurement): string | undefined {
  return Object.entries(correctionsByField).slice(0, NAMED_MAX).map(([name, { count, worst }]) => {
    const [had, was] = [worst.predicted, worst.actual].map((it) => JSON.stringify(it));
    return `${name} × ${count}, worst for entity ${worst.id} on tick ${worst.tick}: ` +
      `predicted ${had}, but was ${was}`;
  }).join("; ") || undefined;
}

/** Says how far these messages went over `bytesMax`, and where most came from. */
export function findExcess(
  messages: readonly (string | Uint8Array)[],
  { bytesBySource }: Measurement,
  bytesMax: number,
): string | undefined {
  // A measurement counts text by its characters, which is too few for anything but ASCII.
  const utf8 = new TextEncoder(), sources = Object.entries(bytesBySource);
  const total = messages.reduce(
    (sum, it) => sum + (typeof it === "string" ? utf8.encode(it) : it).length,
    0,
  );
  if (total < bytesMax) return undefined;
  const largest = sources.slice(0, NAMED_MAX).map(([name, it]) => `${name} ${Math.round(it)}`);
  return `${total} bytes, which is not under ${bytesMax}: ${largest.join(", ")}`;
}
