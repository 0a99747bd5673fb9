/** Signals, freezes and crash loops, in real processes. */
import { DatabaseSync } from "node:sqlite";
import { folderOf } from "../server/fixtures.ts";
import { assert, assertEquals, assertMatch, assertStringIncludes } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { Child, type Loose, spawnServer } from "../support/server.ts";
import { enter, runProgram, workersOf } from "./processes.ts";

const health = async (url: string) => await (await fetch(`${url}/healthz`)).json();
const stateOf = (pid: number) =>
  Deno.readTextFileSync(`/proc/${pid}/status`).match(/^State:\s+(\w)/m)![1];

testWith(
  "permissions",
  "serve() stores its rooms on a signal, so a deploy loses nothing",
  async () => {
    for (
      const [ownHandler, signal, code, gold] of [
        [false, "SIGTERM", 0, 1],
        [false, "SIGINT", 0, 1],
        [true, "SIGTERM", 7, 11],
        ["once", "SIGTERM", 7, 11],
      ] as Loose
    ) {
      await using folder = await folderOf({});
      await using first = await runProgram({ data: folder.path, ownHandler });
      using session = await enter(first.url, "r", { reconnectMs: 0 });
      await (await fetch(`${first.url}/stray`)).text();
      await session.act("earn");
      first.kill(signal);
      assertEquals([await first.exited, await until(() => session.endedBy)], [code, "restarting"]);
      assertStringIncludes(first.stderr, "nothing handled it");
      await using second = await runProgram({ data: folder.path, addedField: true });
      using resumed = await enter(second.url, "r", { token: session.token });
      assert(resumed.tick > session.tick);
      assertEquals([resumed.state.gold, second.stderr], [gold, ""]);
    }
  },
);

testWith("permissions", "gracefulShutdown: false leaves signals to the program", async () => {
  await using child = await runProgram({ data: ":memory:", gracefulShutdown: false });
  child.kill("SIGTERM");
  assertEquals(await child.exited, 143);
});

testWith("permissions", "a program that fails after serve() still ends with 1", async () => {
  const main = new URL("./program.ts", import.meta.url);
  await using child = new Child([JSON.stringify({ data: ":memory:", failAtStart: true })], {
    main,
  });
  assertEquals(await child.exited, 1);
  assertStringIncludes(child.stderr, "no database");
});

testWith(
  "permissions",
  "serve() runs workers, commands them, and replaces a silent one",
  async () => {
    await using folder = await folderOf({});
    await using child = await runProgram({
      data: folder.path,
      workers: 2,
      leaseMs: 1500,
      limits: { workerSilenceMs: 2500 },
    });
    const workers = await until(() => workersOf(child).length === 2 && workersOf(child));
    using session = await enter(workers[1].url, "r");
    child.kill("SIGHUP");
    await until(() => session.state.gold === 5);
    Deno.kill(workers[0].pid, "SIGSTOP");
    await until(() => workersOf(child)[0].pid !== workers[0].pid, "a new first worker");
    assertMatch(child.stderr, /silent for too long.*worker=1/);
    assertEquals(workersOf(child)[0].url, workers[0].url);
    child.kill("SIGTERM");
    assertEquals(await child.exited, 0);
  },
);

testWith("permissions", "a process that is frozen in a tick keeps that room", async () => {
  await using child = await runProgram({ data: ":memory:", limits: { ruleMs: 400 } });
  using session = await enter(child.url, "r");
  await session.act("win");
  await until(() => child.stdout.includes("Event won"));
  const acting = session.act("fail", { how: "freeze" });
  await until(() => stateOf(child.pid) === "T");
  await new Promise((resolve) => setTimeout(resolve, 900));
  child.kill("SIGCONT");
  assertEquals((await acting).code, "disconnected");
  await until(() => session.status === "connected");
  assertEquals([session.state, (await health(child.url)).faults.runaways], [
    { gold: 0, wins: 1 },
    0,
  ]);
  assertMatch(child.stderr, /frozen.*room="r"/);
});

testWith("permissions", "dev tells pages why a server failed, though it ended unseen", async () => {
  const counter = JSON.stringify(new URL("../store/games/counter.ts", import.meta.url).href);
  await using folder = await folderOf({
    "game.ts": `import { counter } from ${counter}; export default counter(0);`,
  });
  await using dev = await spawnServer(["dev", `${folder.path}/game.ts`]);
  await Deno.writeTextFile(
    `${folder.path}/game.ts`,
    `Deno.kill(Deno.ppid, "SIGSTOP"); throw new Error("Mistake in " + Deno.pid + ".");`,
  );
  const [mistake, pid] = await until(() => dev.stderr.match(/Mistake in (\d+)\./));
  await until(() => stateOf(Number(pid)) === "Z");
  dev.kill("SIGCONT");
  const { error } = await until(() =>
    fetch(`${dev.url}/tickwire-dev.json`).then((it) => it.json(), () => undefined)
  );
  assertStringIncludes(error, mistake);
});

testWith(
  "permissions",
  "a room that kills each process is set aside, and its neighbours are not",
  async () => {
    await using folder = await folderOf({});
    await using child = await runProgram({
      data: folder.path,
      workers: 1,
      leaseMs: 1000,
      rollbackMs: 200,
    });
    const neighbours = await Promise.all(["a", "b", "c"].map((room) => enter(child.url, room)));
    using idle = await enter(child.url, "idle");
    idle.disconnect({ keepSeat: true });
    using culprit = await enter(child.url, "culprit");
    await neighbours[0].act("win");
    await culprit.act("arm", { how: "die", hook: "step", inTicks: 30 });
    await until(
      () => /set aside.*room="culprit"/.test(child.stderr),
      "the culprit to be named",
      60_000,
    );
    await until(() => neighbours.every(({ status }) => status === "connected"));
    using returned = await enter(child.url, "idle", { token: idle.token });
    for (const session of [...neighbours, returned]) assert((await session.act("earn")).ok);
    assertEquals([neighbours[0].state.wins, child.stderr.match(/set aside/g)!.length], [1, 1]);
    assertEquals([
      child.stderr.match(/A worker has ended/g)!.length,
      (await health(child.url)).faults.setAside,
    ], [3, 1]);
    for (const session of neighbours) session.disconnect();
  },
);

testWith(
  "permissions",
  "play goes on while the store's file is held, and health says so",
  async () => {
    await using folder = await folderOf({});
    await using child = await runProgram({ data: folder.path, durability: "power-loss" });
    using session = await enter(child.url, "r");
    using other = new DatabaseSync(`${folder.path}/store.db`);
    other.exec("PRAGMA busy_timeout = 5000; BEGIN IMMEDIATE");
    // A write waits a second for the lock. Only a store on another thread lets the server say so meanwhile.
    await until(async () => {
      const { store } = await health(child.url);
      return store.lagMs > 600 && store.failures === 0;
    });
    assert((await session.act("earn")).ok);
    await until(async () => (await health(child.url)).status === "degraded");
    other.exec("COMMIT");
    await until(async () => (await health(child.url)).status === "ok");
  },
);
