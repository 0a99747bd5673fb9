import { defineGame, defineSchema, t } from "tickwire";
import type { Loose } from "../support/server.ts";

export function race(rules: Loose = {}, tickRate = 20): Loose {
  const schema = defineSchema({
    name: "race",
    tickRate,
    options: { track: t.u8(), laps: t.u8().default(3), title: t.string(24) },
    actions: { start: {} },
    commands: { count: { by: t.u8() }, finish: {}, odd: {}, fail: {} },
  });
  return defineGame(schema as Loose, {
    seats: 3,
    state: () => ({ phase: "waiting", tally: { count: 0 } }),
    view: (_: Loose, viewer: Loose, { options }: Loose) => ({
      ...options,
      data: viewer?.data ?? null,
    }),
    matchBy: ["track", "laps"],
    listing: ({ phase }: Loose, { options }: Loose) => ({ phase, ...options }),
    actions: {
      start(world: Loose) {
        world.state.phase = "racing";
        world.lock();
      },
    },
    commands: {
      count: ({ state: { tally } }: Loose, { by }: Loose) => (tally.count += by, tally),
      finish: (world: Loose) => (world.close(), "over"),
      odd: () => new Map(),
      fail() {
        throw new Error("on purpose");
      },
    },
    ...rules,
  });
}

export const codeOf = (promise: Promise<unknown>) =>
  promise.then(() => "admitted", ({ code }) => code);
