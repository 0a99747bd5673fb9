import { fileURLToPath } from "node:url";
import { assert, assertEquals, assertMatch, assertStringIncludes } from "../support/assert.ts";
import { findProgram, testWith, until } from "../support/needs.ts";
import { Child, RawClient, spawnServer } from "../support/server.ts";
import { MODULES, play } from "../store/processes.ts";
import { follow } from "./scenarios.ts";

const answers = (url: string) => fetch(`${url}/healthz`).then((it) => it.json(), () => undefined);

async function workersOf(supervisor: Child, count: number) {
  return await until(() => {
    const lines = [...supervisor.stdout.matchAll(/^Worker \d+: (\S+) \(pid (\d+)\)$/gm)];
    return lines.length === count && lines.map(([, url, pid]) => ({ url, pid: Number(pid) }));
  }, "the list of workers");
}

async function folder() {
  const path = await Deno.makeTempDir();
  return { path, [Symbol.asyncDispose]: () => Deno.remove(path, { recursive: true }) };
}

testWith(
  "permissions",
  "a supervisor keeps its workers running, and takes them with it",
  async (t) => {
    await using data = await folder();
    const flags = ["--data", data.path, ...MODULES];
    // The start task's permissions, in place of the -A that follows `deno run`.
    const narrow = 'deno=$1; shift 3; exec "$deno" run --no-prompt --allow-net --allow-read ' +
      '--allow-write --allow-env --allow-run="$deno" "$@"';
    await using supervisor = await spawnServer(["--workers", "2", "--lease-ms", "1500", ...flags], {
      under: ["sh", "-c", narrow, "sh"],
    });
    const workers = await workersOf(supervisor, 2);
    const restarts = () =>
      (supervisor.stdout + supervisor.stderr).split("A worker has restarted").length - 1;
    assertEquals(supervisor.url, workers[0].url);
    using player = await play(supervisor.url, "turns");
    const add = () => until(async () => (await player.act("add", {})).ok, "a move to be taken");
    await add();

    await t.step("a plain server is kept out of their folder", async () => {
      await using plain = new Child(["--port", "0", ...flags]);
      assertEquals(await plain.exited, 1);
      assertStringIncludes(plain.stderr, "Another server is using");
    });

    await t.step("a dead worker returns on its port, and its room comes back", async () => {
      const { url } = await follow(`${supervisor.url}/play/turns/r`, { role: "watch" });
      const owner = workers.find((it) => new URL(it.url).port === new URL(url).port)!;
      Deno.kill(owner.pid, "SIGKILL");
      await until(() => restarts() === 1 && answers(owner.url), "the worker to restart");
      await add();
      assertEquals(player.state.count, 2);
    });

    await t.step("SIGUSR2 replaces each in turn", async () => {
      supervisor.kill("SIGUSR2");
      await until(() => restarts() === 3, "both to restart");
      await add();
      assertEquals(player.state.count, 3);
      assertEquals(supervisor.stdout.match(/Listening on/g)?.length, 1);
    });

    await t.step("when it is killed they stop, and a plain server has their rooms", async () => {
      supervisor.kill("SIGKILL");
      // Its workers share its standard error, which ends only when they have.
      await supervisor.exited;
      for (const { url } of workers) assertEquals(await answers(url), undefined);
      await using plain = await spawnServer(flags);
      using watcher = await RawClient.open(`${plain.url}/watch/turns/r`);
      assertEquals((await watcher.first()).state.count, 3);
    });
  },
);

testWith("permissions", "workers that cannot start say why once", async () => {
  await using data = await folder();
  const workers = ["--workers", "2", "--port", "0", "--data", data.path];
  const cases: [string[], number, RegExp][] = [
    [[...workers, "--data", ":memory:"], 2, /^--workers share a folder.*\n$/],
    [[...workers, "--public-url", "https://a.example"], 2, /^Bad --public-url: each.*\n$/],
    [["--public-url", "https://a.example/{n}"], 2, /^Bad --public-url: .* need --workers\n$/],
    [[...workers, `${data.path}/absent.ts`], 1, /^Cannot load the game.*\n$/],
  ];
  for (const [args, code, message] of cases) {
    await using child = new Child(args);
    assertEquals(await child.exited, code);
    assertMatch(child.stderr, message);
  }
});

testWith("nginx", "workers play behind the example proxy", async () => {
  await using dir = await folder();
  const probe = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const front = `127.0.0.1:${probe.addr.port}`;
  await using supervisor = await spawnServer([
    ...["--workers", "2", "--data", `${dir.path}/data`, "--trust-proxy", "127.0.0.1"],
    ...["--public-url", `http://${front}/w{n}`, ...MODULES],
  ]);
  const workers = await workersOf(supervisor, 2);
  probe.close();

  // The example with two workers and no TLS.
  const example = Deno.readTextFileSync(
    fileURLToPath(new URL("../../deploy/nginx-workers.conf", import.meta.url)),
  )
    .replace(/^.*(ssl_|:800[23]).*\n/gm, "")
    .replace(/127\.0\.0\.1:800(\d)/g, (_, at) => new URL(workers[at].url).host)
    .replace("443 ssl", front);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((it) =>
    `${it}_temp_path ${it};`
  );
  const config = `daemon off; master_process off; pid pid; events {}
    http { access_log off; ${temporary.join(" ")}\n${example} }`;
  Deno.writeTextFileSync(`${dir.path}/config`, config);
  await using _nginx = new Deno.Command(findProgram("nginx")!, {
    args: ["-e", "stderr", "-p", dir.path, "-c", `${dir.path}/config`],
  }).spawn();
  await until(() => answers(`http://${front}`), "nginx to listen");

  const origin = `http://${front}`;
  const rooms = await Promise.all(
    [..."abcd"].map((id) => follow(`${origin}/w1/play/turns/${id}`, {}, { origin })),
  );
  assert(rooms.every(({ first }) => first.you));
  const { url } = rooms.find(({ url }) => url.startsWith(`ws://${front}/w2/play/turns/`))!;
  using player = await play(origin, "turns", { room: url.at(-1) });
  assertEquals((await player.act("add", {})).ok, true);
  for (const path of ["/metrics", "/w2/metrics"]) {
    assertEquals((await fetch(origin + path)).status, 404);
  }

  supervisor.kill("SIGTERM");
  for (const { client } of rooms) assertEquals((await client.next("error")).code, "restarting");
  assertEquals(await supervisor.exited, 0);
});
