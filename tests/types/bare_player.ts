/** Never run. A hook that takes the bare `Player` type must leave the schema's types as they are. */
import { defineGame, defineSchema, type Player, t } from "tickwire";
import { simulate } from "tickwire/testing";

const schema = defineSchema({
  name: "bare",
  tickRate: 30,
  entities: { pawn: { ...t.position(), hp: t.u8() } },
  actions: { heal: { by: t.u8() } },
});

const game = defineGame(schema, {
  seats: 2,
  state: () => ({ joins: 0 }),
  join(world, player: Player) {
    world.state.joins++;
    world.spawn("pawn", { hp: 1 }, { owner: player });
    // @ts-expect-error: the schema has no such kind.
    world.spawn("rook");
  },
  actions: {
    heal(world, player: Player, { by }) {
      for (const pawn of world.owned(player, "pawn")) pawn.hp += by;
    },
  },
});

// @ts-expect-error: the schema has no such action.
simulate(game).join().act("hurt", { by: 1 });
