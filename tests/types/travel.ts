/** Never run. A session that may be of several games narrows to one. */
import { defineSchema, shape, t } from "tickwire";
import { readBoard, travel } from "tickwire/client";
import { useGameState, useSession } from "tickwire/react";

const view = shape<{ gold: number }>(), url = "http://127.0.0.1";
const town = defineSchema({
  name: "town",
  tickRate: 0,
  view,
  actions: { buy: {} },
  boards: { gold: "latest" },
});
const cave = defineSchema({ name: "cave", tickRate: 20, view, entities: { bat: t.position() } });

for await (const session of travel([town, cave], { url })) {
  if (session.is(cave)) session.all("bat")[0].x.toFixed();
  else session.act("buy");
  // @ts-expect-error: a cave has no such action.
  if (session.is(cave)) session.act("buy");
}

const { session } = useSession([town, cave], { url });
if (session) useGameState(session).gold.toFixed();
if (session?.is(town)) useGameState(session, ({ gold }) => gold).toFixed();
// @ts-expect-error: it has no such board.
readBoard(town, "wins", { url });

// The name alone tells schemas apart, though one may still stand for another of the same shape.
const shared = { tickRate: 0, actions: { wave: {} } };
const east = defineSchema({ name: "east", ...shared });
const west = defineSchema({ name: "west", ...shared });
const pit = defineSchema({ name: "pit", tickRate: 0, actions: { wave: {}, dig: {} } });
for await (const session of travel([east, west, pit], { url })) {
  if (session.is(pit)) session.act("dig");
  else if (session.is(east)) session.act("wave");
  else session.room.game satisfies "west";
}
west satisfies typeof east;
