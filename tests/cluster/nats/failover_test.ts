/** Real nodes on real NATS servers, while one or the other is killed. */
import { fileURLToPath } from "node:url";
import { TICK_RATE } from "../../store/games/counter.ts";
import { getJson, MODULES, play } from "../../store/processes.ts";
import { assert, assertEquals } from "../../support/assert.ts";
import { startNats, startNatsCluster } from "../../support/nats.ts";
import { testWith, until } from "../../support/needs.ts";
import { Child, type Loose, spawnServer } from "../../support/server.ts";
import {
  Nodes,
  oneRoomFromManyCreates,
  ownerIsFrozen,
  ownerIsKilled,
  rollingRestart,
} from "../scenarios.ts";

const DEFAULT_LEASE_MS = 11_000;

function startNodes(url: string, count: number, leaseMs?: number) {
  const flags = ["--nats", url, ...leaseMs ? ["--lease-ms", String(leaseMs)] : []];
  const start = (args: string[]) => spawnServer([...flags, ...args]);
  return Nodes.start({ start, leaseMs: leaseMs ?? DEFAULT_LEASE_MS }, count);
}

/** Notes how long a session waits between updates, and whether it is ever dropped or goes back. */
function watch(session: Loose) {
  const seen = { longestWaitMs: 0, drops: 0, wentBack: false };
  let last = { tick: session.tick, atMs: performance.now() };
  session.on("update", () => {
    const now = { tick: session.tick, atMs: performance.now() };
    seen.longestWaitMs = Math.max(seen.longestWaitMs, Math.round(now.atMs - last.atMs));
    seen.wentBack ||= now.tick < last.tick;
    last = now;
  });
  session.on("status", ({ status }: Loose) => status === "reconnecting" && seen.drops++);
  return seen;
}

/** Waits until the store has a tick that has yet to be played, as `node` reads it. */
async function storeCatchesUp(url: string, session: Loose) {
  const tick = session.tick + TICK_RATE;
  const caughtUp = async () => {
    const { store } = await getJson(`${url}/healthz`);
    return session.status === "connected" && session.tick > tick && store.ok && store.lagMs < 500;
  };
  await until(caughtUp, "the store to catch up", 40_000);
}

async function add(session: Loose, count: number) {
  await until(async () => session.status === "connected" && (await session.act("add", {})).ok);
  await until(() => session.state.count === count, `a count of ${count}`);
}

testWith("nats-server", "three nodes on three NATS servers, with default leases", async (t) => {
  await using nats = await startNatsCluster();
  await using nodes = await startNodes(nats.url, 3);
  await t.step("50 creates of one id make one room", () => oneRoomFromManyCreates(nodes));

  await t.step("play survives kill -9 of the leader", async () => {
    using player = await play(nodes.running[0].url, "ticks", { room: "election" });
    const [seat, seen] = [player.player, watch(player)];
    const owner = await nodes.ownerOf("ticks", "election");
    await add(player, 1);
    // The leases are in the directory. `LEADER_OF=HISTORY` kills the journal's leader instead.
    const leader = await nats.leaderOf(`TICKWIRE_${Deno.env.get("LEADER_OF") ?? "DIRECTORY"}`);
    await leader.stop();
    await add(player, 2);
    for (const stream of ["DIRECTORY", "INDEX", "HISTORY"]) {
      assert(await nats.leaderOf(`TICKWIRE_${stream}`) !== leader);
    }
    await storeCatchesUp(owner.url, player);
    console.log(seen);
    // A slow election may outlast the lease and pause the room, but loses nothing.
    assertEquals([player.player, player.state.count, seen.wentBack], [seat, 2, false]);
  });

  await t.step("players outlive kill -9 of the owner, on the two that are left", async () => {
    console.log(await ownerIsKilled(nodes));
  });
});

testWith("nats-server", "three nodes on one NATS server, with short leases", async (t) => {
  await using nats = await startNats();
  await using nodes = await startNodes(nats.url, 3, Number(Deno.env.get("LEASE_MS") ?? 2500));
  await t.step("a frozen owner writes nothing when it wakes", () => ownerIsFrozen(nodes));
  await t.step("a rolling restart loses no tick", () => rollingRestart(nodes));

  await t.step("an outage longer than the lease pauses a match, and loses none of it", async () => {
    using player = await play(nodes.running[0].url, "ticks", { room: "outage" });
    const [seat, seen] = [player.player, watch(player)];
    await nats.stop();
    await add(player, 1);
    await until(() => seen.drops > 0, "the room to stop");
    await new Promise((resolve) => setTimeout(resolve, Number(Deno.env.get("OUTAGE_MS") ?? 0)));
    await nats.start();
    await add(player, 2);
    console.log(seen);
    assertEquals([player.player, seen.wentBack], [seat, false]);
  });
});

testWith("nats-server", "workers of the start task play through a restart of NATS", async () => {
  await using nats = await startNats({ config: "authorization { user: me, password: s3cret }" });
  const url = nats.url.replace("//", "//me:s3cret@");
  // The task's own permissions, in place of the child's -A.
  const root = new URL("../../../", import.meta.url);
  const { tasks } = JSON.parse(Deno.readTextFileSync(new URL("deno.json", root)));
  const under = [
    "sh",
    "-c",
    `deno() { "$0" "$@"; }; shift 3; exec "$0" ${tasks.start.slice(5)} "$@"`,
  ];
  const args = ["--nats", url, "--workers", "2", ...MODULES];
  await using server = await spawnServer(args, { under, cwd: fileURLToPath(root) });
  using player = await play(server.url, "ticks");
  const seen = watch(player);
  await nats.stop();
  await add(player, 1);
  await until(() => server.stderr.includes("The connection to NATS is lost"));
  await nats.start();
  await until(() => (server.stdout + server.stderr).split("NATS is connected again").length > 2);
  await storeCatchesUp(server.url, player);
  assertEquals([seen.drops, seen.wentBack], [0, false]);
  const { tick } = player;
  server.kill("SIGTERM");
  assertEquals(await server.exited, 0);
  assert(!(server.stdout + server.stderr).includes("s3cret"));

  const env = { TICKWIRE_NATS: url };
  const listing = new Child(["recordings", "list", "--json", ...MODULES], { env });
  assertEquals(await listing.exited, 0, listing.stderr);
  const [{ id, ticks }] = JSON.parse(listing.stdout).recordings;
  assert(ticks >= tick, `${ticks} of ${tick} ticks were recorded`);
  const check = new Child(["recordings", "verify", id, "--nats", url, ...MODULES]);
  assertEquals(await check.exited, 0, check.stdout + check.stderr);

  await nats.stop();
  const late = new Child(args);
  assertEquals([await late.exited, late.stdout], [1, ""]);
  assert(/^Cannot reach NATS at 127[^\n@]*\n$/.test(late.stderr), late.stderr);
});
