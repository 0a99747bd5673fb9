/** A game with a chatty state key, a misprediction, a secret, a profile and an action that throws. */
import { defineGame, defineProfile, defineSchema, t } from "tickwire";

const schema = defineSchema({
  name: "planted",
  tickRate: 30,
  profile: defineProfile("planted", { gold: t.u32() }),
  entities: {
    kite: { ...t.position(), hand: t.u8().owner(), luck: t.u8().secret() },
    rock: t.position(),
  },
  input: { moveX: t.axis(), boost: t.bool() },
  actions: {
    earn: { amount: t.int(1, 9) },
    explode: { why: t.string(20) },
    pack: {
      items: t.list(t.u8(), 4),
      mode: t.enum("calm", "rush"),
      at: t.object({ x: t.number(), turn: t.angle() }),
      maybe: t.optional(t.u8()),
    },
    depart: {},
  },
  events: { paid: { amount: t.u8() }, packed: { text: t.string(200) } },
  commands: { calm: {} },
  move: { kite: (body, { moveX }, { dt }) => void (body.x += 3 * moveX * dt) },
});

export default defineGame(schema, {
  seats: 4,
  state: () => ({ windy: true, gossip: "", round: 1, password: "swordfish" }),
  view: ({ gossip, round }) => ({ gossip, round }),
  create(world) {
    for (let x = -8; x <= 8; x += 4) world.spawn("rock", { x, z: x % 8 });
  },
  join: (world, owner) => void world.spawn("kite", { hand: 40 + owner.id, luck: 77 }, { owner }),
  commands: { calm: ({ state }) => void (state.windy = false) },
  actions: {
    earn(world, player, { amount }) {
      if (amount === 9) return "too_greedy";
      player.profile.gold += amount;
      world.emit("paid", { amount }, { to: player });
    },
    explode(_world, _player, { why }) {
      throw new Error(`Exploded: ${why}`);
    },
    pack: (world, _player, data) => world.emit("packed", { text: JSON.stringify(data) }),
    depart: (world) => void world.transfer(world.players, { game: "planted", private: true }),
  },
  step(world) {
    if (!world.state.windy) return;
    for (const kite of world.all("kite")) kite.z = (kite.z + 0.05) % 5;
    world.state.gossip = Array.from({ length: 8 }, () => world.random()).join(" ");
  },
});
