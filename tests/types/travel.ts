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
