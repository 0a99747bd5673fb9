import { folderOf } from "../server/fixtures.ts";
import { authenticate, codeOf, go, hall, race } from "./games.ts";
import { GameSession } from "tickwire/client";
import type { Server } from "tickwire/server";
import { localCluster } from "../cluster/rig.ts";
import { assertEquals } from "../support/assert.ts";
import { startNats } from "../support/nats.ts";
import { testWith, until } from "../support/needs.ts";
import { type Loose, startServer } from "../support/server.ts";
import { startPostgres } from "../support/postgres.ts";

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

const halls = [hall("inn", 0), hall("cave", 20)];

/** A party and two others wait at different nodes, while each node in turn, and so the queue's, is replaced. */
async function queueAcrossNodes(start: () => Promise<Server>) {
  const nodes = [await start(), await start()];
  const options = (at: number, auth: string) => ({ url: nodes[at % 2].url, auth, storage: null });
  const party = [];
  for (const [at, auth] of ["ann", "bo"].entries()) {
    party.push(await GameSession.connect("inn", { ...options(at, auth), room: "r" }));
  }
  let status: Loose;
  const waits = party.map((it) => it.follow("cave"));
  await go(party[0], { game: "cave", queue: "pairs" });
  waits.push(
    GameSession.connect("cave", {
      ...options(1, "cy"),
      queue: "pairs",
      onQueue: (it) => status = it,
    }),
  );
  for (const at of [0, 1]) {
    await until(() => status?.waiting === 3);
    const { waitedMs } = status, next = await start();
    await nodes[at].close();
    nodes[at] = next;
    await until(() => status.waitedMs > waitedMs + 1000 && status.waiting === 3);
  }
  waits.push(GameSession.connect("cave", { ...options(0, "di"), queue: "pairs" }));
  const players: Loose[] = await Promise.all(waits);
  assertEquals([new Set(players.map(({ room }) => room.id)).size, players[0].player % 2], [
    1,
    players[1].player % 2,
  ]);

  await until(() => players[0].state.people === 4);
  players[3].disconnect({ keepSeat: true });
  players[3] = await GameSession.connect("cave", { ...options(1, "di"), queue: "pairs" });
  await players[0].act("earn");
  go(players[0], { game: "inn", private: true }, true);
  const home: Loose[] = await Promise.all(players.map((it) => it.follow("inn")));
  assertEquals(home.map(({ state }) => state.rating), [1501, 1500, 1500, 1500]);
  for (const session of home) session.disconnect();
}

testWith(
  "permissions",
  "queues and transfers span nodes that share a folder, and outlast them",
  async () => {
    await using folder = await folderOf({});
    await using cluster = await localCluster({ games: halls, authenticate, data: folder.path });
    await queueAcrossNodes(() => cluster.add());
  },
);

testWith(
  ["nats-server", "postgresql"],
  "queues and transfers span nodes on NATS, and outlast them",
  async () => {
    await using nats = await startNats();
    await using postgres = await startPostgres();
    await using stack = new AsyncDisposableStack();
    await queueAcrossNodes(async () =>
      stack.use(
        await startServer({
          games: halls,
          authenticate,
          data: undefined,
          nats: nats.url,
          database: postgres.url,
        }),
      )
    );
  },
);
