import { GameSession } from "tickwire/client";
import type { Server } from "tickwire/server";
import { localCluster } from "../cluster/rig.ts";
import { assertEquals } from "../support/assert.ts";
import { startNats } from "../support/nats.ts";
import { testWith, until } from "../support/needs.ts";
import { type Loose, startServer } from "../support/server.ts";
import { codeOf, race } from "./games.ts";

/** Each step goes to the next node, so that some meet a room that another runs. */
async function acrossNodes(nodes: Server[]) {
  let turn = 0;
  const next = () => nodes[turn++ % nodes.length];
  using sessions = new DisposableStack();
  const join = async (options: Loose): Promise<Loose> =>
    sessions.adopt(
      await GameSession.connect("race", { url: next().url, storage: null, ...options }),
      (it) => it.disconnect(),
    );

  const { id, code } = await next().createRoom("race", { code: true });
  assertEquals(await codeOf(next().createRoom("race", { id })), "room_exists");
  const groups = await Promise.allSettled(
    nodes.map((node) => node.room("race", id).reserve([{}, {}])),
  );
  const held = groups.flatMap((it) => it.status === "fulfilled" ? it.value : []);
  assertEquals([
    held.length,
    groups.flatMap((it) => it.status === "rejected" ? it.reason.code : []),
  ], [2, ["full", "full"]]);
  for (const ticket of held) assertEquals((await join(ticket)).code, code);
  await join({ code: code!.toLowerCase() });
  assertEquals(await codeOf(join({ code, spectate: false })), "full");

  for (const [at, node] of nodes.entries()) {
    assertEquals(await node.ask("race", id, "count", { by: 1 }), { count: at + 1 });
  }

  const tracks = [1, 2, 1, 2, 1, 2];
  const matched = await Promise.all(tracks.map((track) => join({ options: { track } })));
  assertEquals(matched.map(({ state }) => state.track), tracks);
  for (const node of nodes) {
    await until(async () =>
      (await node.rooms("race")).map(({ listing }) => listing?.track).sort().join() === "1,2"
    );
  }
}

testWith(
  "permissions",
  "codes, reservations, matches and listings span nodes that share a folder",
  async () => {
    await using cluster = await localCluster({ games: [race()] });
    await acrossNodes([await cluster.add(), await cluster.add(), await cluster.add()]);
  },
);

testWith(
  "nats-server",
  "codes, reservations, matches and listings span nodes on NATS",
  async () => {
    await using nats = await startNats();
    await using stack = new AsyncDisposableStack();
    const start = async () =>
      stack.use(await startServer({ games: [race()], data: undefined, nats: nats.url }));
    await acrossNodes([await start(), await start(), await start()]);
  },
);
