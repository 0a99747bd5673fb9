import { defineGame, defineSchema, t } from "tickwire";
import type { Loose } from "../support/server.ts";

export const walk = (rules: Loose = {}): Loose =>
  defineGame(
    defineSchema({
      name: "walk",
      tickRate: 20,
      entities: { walker: { ...t.position(), hat: t.u8() } },
      input: { moveX: t.axis() },
      actions: { dress: {}, score: {} },
      move: { walker: (body, { moveX }) => void (body.x += moveX) },
    }) as Loose,
    {
      seats: 4,
      state: () => ({ score: 0, clock: 0 }),
      view: (state: Loose) => state,
      join: (world: Loose, owner: Loose) => void world.spawn("walker", {}, { owner }),
      step: (world: Loose) => void world.state.clock++,
      actions: {
        dress: (world: Loose, { id }: Loose) => void world.owned(id, "walker")[0].hat++,
        score: (world: Loose) => void world.state.score++,
      },
      ...rules,
    },
  );

export default walk();
