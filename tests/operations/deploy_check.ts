/**
 * Runs the files in deploy/ with the real programs, on loopback, and checks /metrics with promtool.
 * It needs nginx, caddy, promtool, systemd-analyze, openssl and curl on PATH, so it is not part of
 * the suite: `deno test -A tests/operations/deploy_check.ts`.
 */
import type { AuthRequest } from "../../server/mod.ts";
import { folderOf, pawns } from "../server/fixtures.ts";
import { assert, assertEquals, assertStringIncludes } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { Child, RawClient, startServer } from "../support/server.ts";

const TOKEN = "operator-secret-0123456789";

const deployed = (name: string) =>
  Deno.readTextFileSync(new URL(`../../deploy/${name}`, import.meta.url));

async function shell(line: string, cwd?: string) {
  const { success, stdout, stderr } = await new Deno.Command("sh", { args: ["-ec", line], cwd })
    .output();
  return { success, text: new TextDecoder().decode(success ? stdout : stderr) };
}

function freePort() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

/** Each gives the files and the command that run its example with only ports and paths changed. */
const PROXIES = {
  nginx: (dir: string, port: number, upstream: string) => ({
    command: ["nginx", "-e", "stderr", "-p", dir, "-c", `${dir}/config`],
    config: `daemon off; pid pid; events {} http { access_log off; ${
      deployed("nginx.conf")
        .replace("listen 80", `listen 127.0.0.1:${freePort()}`)
        .replace("listen 443", `listen 127.0.0.1:${port}`)
        .replaceAll("/etc/letsencrypt/live/play.example.com", dir)
        .replace("127.0.0.1:8000", upstream)
    } }`,
  }),
  caddy: (dir: string, port: number, upstream: string) => ({
    command: ["caddy", "run", "--adapter", "caddyfile", "--config", `${dir}/config`],
    config: "{\nadmin off\nauto_https off\n}\n" + deployed("Caddyfile")
      .replace(
        "play.example.com {",
        `https://localhost:${port} {\nbind 127.0.0.1\ntls ${dir}/fullchain.pem ${dir}/privkey.pem`,
      )
      .replace("127.0.0.1:8000", upstream),
  }),
};

const CERTIFY = `new="openssl req -x509 -newkey rsa:2048 -nodes -days 1"
$new -subj /CN=root -keyout ca.key -out ca.pem
$new -subj /CN=localhost -keyout privkey.pem -out fullchain.pem -CA ca.pem -CAkey ca.key \
  -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE`;

for (const [name, configure] of Object.entries(PROXIES)) {
  testWith("permissions", `${name} carries play, addresses and the dashboard`, async () => {
    await using folder = await folderOf({});
    const dir = folder.path;
    assert((await shell(CERTIFY, dir)).success);
    const asked: AuthRequest[] = [];
    await using server = await startServer({
      games: [pawns({ actions: { say() {}, crash() {}, finish() {}, kick() {} } }).game],
      trustProxy: ["127.0.0.1"],
      adminToken: TOKEN,
      authenticate: (request) => void asked.push(request),
    });
    const port = freePort();
    const url = `https://localhost:${port}`;
    const { command: [program, ...args], config } = configure(dir, port, new URL(server.url).host);
    Deno.writeTextFileSync(`${dir}/config`, config);
    const env = { HOME: dir, XDG_CONFIG_HOME: dir, XDG_DATA_HOME: dir };
    await using _proxy = new Deno.Command(program, { args, env }).spawn();
    const curl = async (path: string, flags = "") =>
      (await shell(`curl -4si --noproxy '*' --cacert ca.pem ${flags} ${url}${path}`, dir)).text;
    await until(async () => (await curl("/healthz")).includes('"status":"ok"'));

    const forged = "-H 'X-Forwarded-For: 192.0.2.9' -H 'X-Forwarded-Host: forged.example'";
    const fromAfar = `--interface 127.0.0.2 ${forged} -H 'Origin: ${url}' -X POST`;
    const match = await curl("/api/games/pawns/match", fromAfar);
    assertStringIncludes(match, `"url":"wss://localhost:${port}/play/pawns/`);
    assertEquals(asked.map(({ address }) => address), ["127.0.0.2"]);
    assertStringIncludes(await curl("/api/session", "-X POST"), "; Secure");
    for (const path of ["/metrics", "/metrics/", "/METRICS"]) {
      assertStringIncludes((await curl(path)).split("\n")[0], "404", path);
    }
    assertStringIncludes(await curl("/dashboard/"), "dashboard/main.js");
    const rooms = await curl("/api/admin/rooms", `-H 'Authorization: Bearer ${TOKEN}'`);
    assertStringIncludes(rooms, '"total":1');

    const flags = `load pawns --url ${url} --room r --clients 4 --ramp 0 --hold 2 --json`;
    await using load = new Child(flags.split(" "), { env: { DENO_CERT: `${dir}/ca.pem` } });
    assertEquals(await load.exited, 0, load.stdout + load.stderr);
    const { seated, tickRateSeen, server: figures } = JSON.parse(load.stdout);
    assertEquals([seated, tickRateSeen.least > 0, figures], [4, true, null]);
    const upgrades = asked.filter(({ room }) => room === "r");
    assertEquals(
      upgrades.map((it) => it.headers.get("x-forwarded-for")),
      Array(4).fill("127.0.0.1"),
    );
  });
}

testWith("permissions", "promtool accepts /metrics, and not a damaged copy", async () => {
  await using server = await startServer({ games: [pawns().game] });
  using player = await RawClient.join(`${server.url}/play/pawns/r`);
  using stranger = await RawClient.join(`${server.url}/play/nothing/r`);
  await Promise.all([player.first(), stranger.first()]);
  const text = await (await fetch(`${server.url}/metrics`)).text();
  await using folder = await folderOf({ good: text, bad: text.replace('"pawns"', "pawns") });
  assertEquals(await shell("promtool check metrics < good", folder.path), {
    success: true,
    text: "",
  });
  assert(!(await shell("promtool check metrics < bad", folder.path)).success);
});

testWith(
  "permissions",
  "systemd finds no fault in the unit, and does in a damaged copy",
  async () => {
    const unit = deployed("tickwire.service").replaceAll("/usr/local/bin/deno", Deno.execPath());
    await using folder = await folderOf({
      "good.service": unit,
      "bad.service": unit.replace("Restart=always", "Restart=often"),
    });
    const verify = (name: string) => shell(`systemd-analyze verify ./${name} 2>&1`, folder.path);
    assertEquals(await verify("good.service"), { success: true, text: "" });
    assertStringIncludes((await verify("bad.service")).text, "often");
  },
);
