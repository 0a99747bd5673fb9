import { defineGame, defineSchema, shape, t } from "tickwire";
import type { TokenStorage } from "tickwire/client";

export const counter = defineSchema({
  name: "counter",
  tickRate: 30,
  entities: { dot: t.position() },
  input: { push: t.axis() },
  actions: { add: { by: t.u8() } },
  events: { added: { by: t.u8() } },
  view: shape<{ sum: number }>(),
  move: { dot: (body, input) => void (body.x += input.push) },
});

export const game = defineGame(counter, {
  seats: 2,
  requireCookie: true,
  state: () => ({ sum: 0 }),
  view: (state) => state,
  join: (world, owner) => void world.spawn("dot", {}, { owner }),
  actions: {
    add(world, _player, { by }) {
      world.state.sum += by;
      world.emit("added", { by });
    },
  },
});

export function memoryStorage(): TokenStorage & { items: Map<string, string> } {
  const items = new Map<string, string>();
  return {
    items,
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => void items.set(key, value),
    removeItem: (key) => void items.delete(key),
  };
}
