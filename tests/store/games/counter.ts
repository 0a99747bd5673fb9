/** A game that counts, ticking or turn-based, for telling what a restart has kept. */
import { defineGame, defineSchema, shape, t } from "tickwire";
import type { Loose } from "../../support/server.ts";

export const TICK_RATE = 50;

export function counter(tickRate: number, rules: Loose = {}, fields: Loose = {}) {
  const schema = defineSchema({
    name: tickRate > 0 ? "ticks" : "turns",
    tickRate,
    entities: { pawn: { ...t.position(), score: t.u32(), ...fields as Record<never, never> } },
    actions: { add: {}, arm: { inMs: t.u32() }, finish: {} },
    timers: { ring: {} },
    events: { added: { count: t.u32() }, left: {} },
    view: shape<{ count: number; rang: boolean }>(),
    ...tickRate > 0 && {
      input: { push: t.axis() },
      move: {
        pawn: (body: Loose, input: Loose, { dt }: Loose) => void (body.x += input.push * dt),
      },
    } as Record<never, never>,
  });
  return defineGame(schema, {
    seats: 4,
    state: () => ({ count: 0, rang: false }),
    view: (state) => state,
    join: (world, player) => void world.spawn("pawn", {}, { owner: player }),
    leave: (world) => world.emit("left", {}),
    timers: { ring: (world) => void (world.state.rang = true) },
    actions: {
      add(world, player) {
        world.owned(player, "pawn")[0].score++;
        world.emit("added", { count: ++world.state.count });
      },
      arm: (world, _, { inMs }) => world.after(inMs, "ring", {}),
      finish: (world) => world.close({ count: world.state.count }),
    },
    ...rules as Record<never, never>,
  });
}
