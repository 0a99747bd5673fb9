/** What a stretch of play cost one session. Each check gives what is wrong, if anything. */
import type { GameSession } from "../client/session.ts";
import type { SimulatedLink } from "./simulated_link.ts";

const NAMED_MAX = 5;

/** Names the fields that were corrected during `play`, the most often first. */
export function findCorrections(session: GameSession, play: () => void): string | undefined {
  const fields = new Map<string, { count: number; first: string }>();
  const stop = session.on("rewind", ({ tick, corrections }) => {
    for (const { id, kind, field, predicted, actual } of corrections) {
      const [had, was] = [predicted, actual].map((it) => JSON.stringify(it));
      const first = `entity ${id} on tick ${tick}: predicted ${had}, but was ${was}`;
      const seen = fields.get(`${kind}.${field}`) ?? { count: 0, first };
      fields.set(`${kind}.${field}`, seen);
      seen.count++;
    }
  });
  try {
    play();
  } finally {
    stop();
  }
  return [...fields].sort(([, a], [, b]) => b.count - a.count).slice(0, NAMED_MAX)
    .map(([name, { count, first }]) => `${name} × ${count}, first ${first}`).join("; ") ||
    undefined;
}

/** Says how far the messages that arrived during `play` went over `bytesMax`. */
export function findExcess(
  { received }: SimulatedLink,
  bytesMax: number,
  play: () => void,
): string | undefined {
  const before = received.length;
  play();
  let [text, binary] = [0, 0];
  for (const message of received.slice(before)) {
    if (typeof message === "string") text += new TextEncoder().encode(message).length;
    else binary += message.length;
  }
  if (text + binary < bytesMax) return undefined;
  return `${
    text + binary
  } bytes, which is not under ${bytesMax}: ${binary} in binary frames and ${text} in JSON`;
}
