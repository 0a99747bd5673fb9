import { isRecord } from "../../wire/json.ts";
import { FRAME_MAX } from "../../wire/protocol/replicator.ts";
import type { HelloEvent } from "../../wire/protocol/sim_events.ts";
import { expect, expectRates, expectWhole, isPrecision } from "../../wire/schema/checks.ts";

/**
 * Throws unless a `hello`, which a player host may have made up, is safe to start from. The client
 * counts ticks and sizes buffers by these numbers, so a wild one would hang it or fill its memory.
 */
export function checkHello({ schema, tick, timeMs, state }: HelloEvent): void {
  expectRates(schema.tickRate, schema.sendEvery);
  // Every coordinate is scaled by its precision.
  for (const { x } of Object.values(schema.entities)) {
    if (x?.type === "position") {
      expect(isPrecision(x.precision), "a precision", "from 1e-9 to 1e9", x.precision);
    }
  }
  expectWhole(tick ?? null, "tick", 0, FRAME_MAX);
  const timely = typeof timeMs === "number" && timeMs >= 0 && timeMs <= 1000 * FRAME_MAX;
  expect(timely, "timeMs", "a room's time", timeMs);
  expect(isRecord(state), "state", "an object", state);
}
