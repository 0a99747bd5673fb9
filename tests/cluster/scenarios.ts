/** What a cluster of real processes must do, whatever its back end. */
import { assert, assertEquals } from "../support/assert.ts";
import { until } from "../support/needs.ts";
import { type Child, type Loose, RawClient } from "../support/server.ts";
import { TICK_RATE } from "../store/games/counter.ts";
import { getJson, MODULES, play } from "../store/processes.ts";

/** A cluster with no nodes yet. Every scenario can share one, or have its own. */
export interface ClusterRig {
  /** Starts one more node, with these arguments too. The child must be the node itself. */
  start(args: string[]): Promise<Child>;
  /** The lease that its nodes take. */
  readonly leaseMs: number;
}

/** Running nodes. Disposing of them kills them. */
export class Nodes implements AsyncDisposable {
  readonly all: Child[] = [];

  private constructor(readonly rig: ClusterRig) {}

  static async start(rig: ClusterRig, count: number) {
    const nodes = new Nodes(rig);
    try {
      while (nodes.all.length < count) await nodes.add();
      return nodes;
    } catch (error) {
      await nodes[Symbol.asyncDispose]();
      throw error;
    }
  }

  get running() {
    return this.all.filter((it) => it.running);
  }

  async add() {
    const node = await this.rig.start(MODULES);
    this.all.push(node);
    return node;
  }

  /** The node that lets a spectator into a room, rather than sending them on. */
  async ownerOf(game: string, room: string) {
    const { client, url } = await follow(`${this.running.at(-1)!.url}/play/${game}/${room}`, {
      role: "watch",
    });
    await client.close();
    assertEquals(client.messages[0].type, "hello");
    return this.running.find((it) => new URL(it.url).port === new URL(url).port)!;
  }

  async [Symbol.asyncDispose]() {
    await Promise.all(this.all.map((it) => it[Symbol.asyncDispose]()));
  }
}

/** Joins as a raw client would. Being sent on more than once is a failure. */
export async function follow(url: string, join = {}, headers = {}) {
  for (let moves = 0;; moves++) {
    const client = await RawClient.join(url, join, headers);
    const first = await client.first();
    if (first.code !== "moved") return { client, first, url };
    assertEquals(moves, 0, `Sent on a second time, to ${first.url}`);
    url = first.url;
  }
}

/** Notes what a session was last shown before each drop, and first shown after it. */
function watchGaps(session: Loose) {
  const gaps: { lastTick: number; resumedTick?: number }[] = [];
  let lastTick = session.tick;
  session.on("update", () => {
    const gap = gaps.at(-1);
    if (gap) gap.resumedTick ??= session.tick;
    lastTick = session.tick;
  });
  session.on("status", ({ status }: Loose) => status === "reconnecting" && gaps.push({ lastTick }));
  return gaps;
}

async function add(session: Loose) {
  assertEquals((await session.act("add", {})).ok, true);
}

/** 50 simultaneous creates of one id, over every node, make one room. */
export async function oneRoomFromManyCreates(nodes: Nodes) {
  const { running } = nodes;
  const attempts = await Promise.all(
    Array.from(
      { length: 50 },
      (_, at) =>
        follow(`${running[at % running.length].url}/play/ticks/contested`, { role: "create" }),
    ),
  );
  const outcomes = attempts.map(({ first }) => first.code ?? first.type);
  assertEquals(outcomes.sort(), ["hello", ...Array(49).fill("room_exists")]);
  assertEquals(new Set(attempts.map(({ url }) => new URL(url).port)).size, 1);
  for (const node of running) {
    await until(async () => {
      const { rooms } = await getJson(`${node.url}/api/rooms`);
      const listed = rooms.filter(({ room }: Loose) => room === "contested");
      return listed.length === 1 && listed[0].players === 1;
    }, "every node to list the room");
  }
  for (const { client } of attempts) client[Symbol.dispose]();
}

/** After `kill -9`, players who knew only the dead node are back in their seats. Gives the figures. */
export async function ownerIsKilled(nodes: Nodes, game: "ticks" | "turns" = "ticks") {
  const room = `killed-${game}`;
  using first = await play(nodes.running[0].url, game, { room });
  const owner = await nodes.ownerOf(game, room);
  using second = await play(owner.url, game, { room });
  const seats = [first.player, second.player];
  await add(second);
  const { tick } = second;
  if (game === "ticks") await until(() => second.tick > tick + 1.5 * TICK_RATE, "some play");
  const gaps = [first, second].map(watchGaps);

  const killedAtMs = performance.now();
  owner.kill("SIGKILL");
  await until(
    () => gaps.every((it) => it[0]?.resumedTick !== undefined),
    "the players' return",
    30_000,
  );
  const backInMs = performance.now() - killedAtMs;

  assertEquals([first.player, second.player], seats);
  assertEquals(second.state.count, 1);
  await add(first);
  await until(() => second.state.count === 2, "play to go on");
  const lostTicks = Math.max(...gaps.map(([it]) => it.lastTick - it.resumedTick!));
  assert(lostTicks <= (game === "ticks" ? TICK_RATE : 0), `${lostTicks} ticks were lost`);
  return { backInMs, lostTicks };
}

/** An owner that wakes after losing its lease changes nothing, and sends its clients on. */
export async function ownerIsFrozen(nodes: Nodes) {
  const room = "frozen";
  const { client, first, url } = await follow(`${nodes.running[0].url}/play/turns/${room}`);
  using stranded = client;
  const owner = await nodes.ownerOf("turns", room);
  const other = nodes.running.find((it) => it !== owner)!;
  stranded.send({ type: "action", name: "add", data: {}, id: 1 });
  assertEquals((await stranded.next("action_result")).ok, true);

  owner.kill("SIGSTOP");
  try {
    // It finds these waiting when it wakes.
    stranded.send({ type: "action", name: "add", data: {}, id: 2 });
    stranded.send({ type: "action", name: "finish", data: {}, id: 3 });
    using player = await play(other.url, "turns", { room, token: first.you.token });
    assertEquals([player.player, player.state.count], [first.you.player, 1]);
    for (let count = 0; count < 3; count++) await add(player);
    const heard = stranded.messages.length;

    owner.kill("SIGCONT");
    const sentOn = await stranded.next("error");
    const later = stranded.messages.slice(heard).filter(({ type }) => type !== "nodes");
    assertEquals(later, [sentOn]);
    assertEquals(sentOn.code, "moved");
    assert(new URL(sentOn.url).port !== new URL(url).port);

    // Moving the room once more shows what the store has.
    const successor = await nodes.ownerOf("turns", room);
    assertEquals(new URL(sentOn.url).port, new URL(successor.url).port);
    const gaps = watchGaps(player);
    successor.kill("SIGTERM");
    await successor.exited;
    await until(() => gaps[0]?.resumedTick !== undefined, "the player's return");
    assertEquals(player.state.count, 4);
  } finally {
    owner.kill("SIGCONT");
  }
}

/** Every node is replaced in turn while a room is played, and no tick is lost. */
export async function rollingRestart(nodes: Nodes) {
  const room = "rolling";
  using player = await play(nodes.running[0].url, "ticks", { room });
  const seat = player.player;
  const gaps = watchGaps(player);
  let count = 0;
  for (const old of nodes.running) {
    await nodes.add();
    const owns = await nodes.ownerOf("ticks", room) === old;
    const moves = gaps.length;
    // The stop follows at once, when a crash would lose this.
    await add(player);
    count++;
    old.kill("SIGTERM");
    assertEquals(await old.exited, 0);
    if (owns) await until(() => gaps[moves]?.resumedTick !== undefined, "the player's return");
    await until(() => player.state.count === count, "the count to be kept");
  }
  assert(gaps.length > 0, "The room never moved");
  for (const { lastTick, resumedTick } of gaps) {
    assert(
      resumedTick! >= lastTick,
      `Tick ${lastTick} was shown, but it resumed at ${resumedTick}`,
    );
  }
  assertEquals(player.player, seat);
}
