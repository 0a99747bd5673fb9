/** The soak's game: light, so that what is measured is the server around it. */
import { defineGame, defineSchema, t } from "tickwire";

/** A room of this variation closes with its last player. Any other is left to lapse. */
export const TIDY = 1;
const PAGE = "x".repeat(30_000);

export const schema = defineSchema({
  name: "soak",
  tickRate: 10,
  entities: { pawn: { ...t.position(), reading: t.bool().secret() } },
  input: { push: t.axis() },
  actions: { wave: {}, read: {} },
  events: { waved: {}, page: { text: t.string(PAGE.length) } },
  move: { pawn: (body, input, { dt }) => void (body.x += input.push * dt) },
});

export default defineGame(schema, {
  seats: 8,
  graceMs: 3000,
  join: (world, owner) => void world.spawn("pawn", {}, { owner }),
  leave(world, { id }) {
    if (world.variation === TIDY && world.players.every((it) => it.id === id)) world.close();
  },
  actions: {
    wave: (world) => world.emit("waved", {}),
    read: (world, player) => void (world.owned(player, "pawn")[0].reading = true),
  },
  step(world) {
    // The kernel buffers megabytes on loopback, so a backlog takes this much to build.
    for (const { reading, owner } of world.all("pawn")) {
      if (reading) world.emit("page", { text: PAGE }, { to: owner! });
    }
  },
});
