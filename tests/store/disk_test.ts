/** Disks that really refuse: each server has a mount of its own, in a private namespace. */
import { folderOf } from "../server/fixtures.ts";
import { assertEquals, assertStringIncludes } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { type Child, spawnServer } from "../support/server.ts";
import { getJson, MODULES, play } from "./processes.ts";

function mounting(mount: string, path: string) {
  return ["unshare", "-rm", "sh", "-c", `mount ${mount} "$0" && exec "$@"`, path];
}

function testMounting(name: string, fn: (path: string) => Promise<void>) {
  testWith("permissions", name, async (t) => {
    await using folder = await folderOf({});
    const [command, ...args] = [...mounting("-t tmpfs none", folder.path), "true"];
    const able = await Promise.try(() => new Deno.Command(command, { args }).output())
      .then(({ success }) => success, () => false);
    const name = "with Linux's user namespaces";
    await t.step({ name, ignore: !able, fn: () => fn(folder.path) });
  });
}

async function assertDegraded(child: Child) {
  await until(async () => (await getJson(`${child.url}/healthz`)).status === "degraded");
  assertStringIncludes(await (await fetch(`${child.url}/metrics`)).text(), "tickwire_store_ok 0");
  await until(() => child.stderr.includes("Cannot write the store"));
}

testMounting("play goes on while the disk is full, and is stored once it is not", async (path) => {
  const under = mounting("-t tmpfs -o size=2m none", path);
  await using child = await spawnServer(["--data", path, ...MODULES], { under });
  const inside = `/proc/${child.pid}/root${path}`;
  using turns = await play(child.url, "turns");
  await Deno.writeFile(`${inside}/filler`, new Uint8Array(2 << 20)).catch(() => {});
  using ticks = await play(child.url, "ticks");
  for (const session of [turns, turns, ticks]) assertEquals(await session.act("add"), { ok: true });
  await assertDegraded(child);
  assertStringIncludes(child.stderr, "disk is full");

  await Deno.remove(`${inside}/filler`);
  await until(async () => (await getJson(`${child.url}/healthz`)).status === "ok");
  child.kill("SIGSTOP");
  for (const name of ["store.db", "store.db-wal"]) {
    await Deno.copyFile(`${inside}/${name}`, `${path}/${name}`);
  }
  child.kill("SIGKILL");
  await child.exited;
  await using _next = await spawnServer([
    "--data",
    path,
    ...MODULES,
    "--port",
    new URL(child.url).port,
  ]);
  using turnsAgain = await play(child.url, "turns");
  using ticksAgain = await play(child.url, "ticks");
  assertEquals([turnsAgain.state.count, ticksAgain.state.count], [2, 1]);
});

testMounting("a read-only disk is played on, with the rooms that it has", async (path) => {
  const under = mounting('--bind -o ro "$0"', path);
  const args = ["--data", path, ...MODULES];
  for (const [count, signal] of [[0], [1, "SIGTERM"], [2, "SIGKILL"]] as const) {
    if (signal) {
      await using writer = await spawnServer(args);
      using session = await play(writer.url, "turns");
      await session.act("add");
      writer.kill(signal);
      await writer.exited;
    }
    await using child = await spawnServer(args, { under });
    using turns = await play(child.url, "turns");
    assertEquals([turns.state.count, await turns.act("add")], [count, { ok: true }]);
    await assertDegraded(child);
    child.kill("SIGTERM");
    assertEquals(await child.exited, 0);
  }
});
