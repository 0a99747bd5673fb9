/** Never run. A game types the server's side too, and code that names games by text compiles as it did. */
import { defineGame, defineSchema, t } from "tickwire";
import { GameSession } from "tickwire/client";
import { type RoomEvent, serve } from "tickwire/server";

const schema = defineSchema({
  name: "shop",
  tickRate: 0,
  options: { stock: t.u8(), mode: t.enum("calm", "rush") },
  commands: { restock: { count: t.u8() }, shut: {} },
  events: { sold: { price: t.u16() }, greeted: { who: t.string(8), tags: t.list(t.u8(), 4) } },
  boards: { sales: "sum" },
});
const game = defineGame(schema, { seats: 2, commands: { restock() {}, shut() {} } });

const server = await serve({
  games: [game],
  onEvent(event: RoomEvent<typeof game>) {
    if (event.type !== "game_event") return event.result;
    if (event.name === "sold") return event.data.price.toFixed();
    // @ts-expect-error: the schema has no such event.
    return event.name === "bought" || event.data.who.length;
  },
});
await serve({ games: [game], onEvent: (it) => it.name === "any" && it.data.anything });

await server.command(game, "r", "restock", { count: 1 });
await server.ask(game, "r", "shut");
await server.createRoom(game, { options: { mode: "rush" } });
await server.board(game, "sales");
// @ts-expect-error: the schema has no such command.
await server.command(game, "r", "restok", { count: 1 });
// @ts-expect-error: count is a number.
await server.ask(game, "r", "restock", { count: "1" });
// @ts-expect-error: it has no such mode.
await server.createRoom(game, { options: { mode: "wild" } });
// @ts-expect-error: it has no such board.
await server.board(game, "wins");
await server.command(schema.name, "r", String(Math.random()), { anything: 1 });

const session = await GameSession.connect(schema, { url: server.url });
session.room.options.stock.toFixed();
session.room.options.mode satisfies "calm" | "rush";
