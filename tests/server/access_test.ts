import { fileURLToPath } from "node:url";
import { parseCommandLine, UsageError } from "../../cli/command_line.ts";
import { networkConfig } from "../../server/options.ts";
import {
  assert,
  assertEquals,
  assertMatch,
  assertStringIncludes,
  assertThrows,
} from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { RawClient, spawnServer } from "../support/server.ts";
import { RawPeer } from "../transport/rig.ts";
import { folderOf, rig, testOnEach, TRANSPORTS } from "./fixtures.ts";

const ROOT = new URL("../../", import.meta.url);
const FRIEND = "https://friend.example";
const flags = (...args: string[]) => parseCommandLine(args, () => undefined).settings;

Deno.test("deno is never the default where strangers can reach the server", () => {
  const transport = (...args: string[]) =>
    networkConfig({ games: [], ...flags(...args) }).transport;
  for (const host of ["127.0.0.1", "localhost", "[::1]"]) {
    assertEquals(transport("--host", host), "deno");
  }
  for (
    const flag of ["--host=0.0.0.0", "--host=::", "--trust-proxy=::1", `--public-url=${FRIEND}`]
  ) {
    assertMatch(transport(flag), /^(ws|polled)$/);
    assertEquals(transport(flag, "--transport=deno"), "deno");
  }
});

Deno.test("lists add up, and a bad value names its flag", () => {
  assertEquals(flags("--limit=rooms=1", "--limit=joinMs=2").limits, { rooms: 1, joinMs: 2 });
  assertEquals(flags("--allow-origin=HTTPS://A.example:443/,capacitor://localhost").allowOrigin, [
    "https://a.example",
    "capacitor://localhost",
  ]);
  for (
    const flag of ("--transport=uws --limit=rooms --allow-origin=a.example --csp=\n " +
      "--allow-origin=https://a;b --allow-origin=https://a/b --public-url=https://u:p@a").split(" ")
  ) assertThrows(() => flags(flag), UsageError, `Bad ${flag.split("=")[0]}:`);
});

testOnEach("a foreign page can neither open a socket nor change anything", async (rig) => {
  await using it = await rig();
  await it.enter("r");
  for (const origin of [FRIEND, "null", "http://127.0.0.1:1", `${it.server.url}.example`]) {
    for (const path of ["/play/pawns/r", "/watch/pawns/r", "/replay/play/pawns/1"]) {
      const { code, message, fatal } = await (await it.open(path, { origin })).first();
      assertEquals([code, fatal], ["bad_origin", true]);
      assertStringIncludes(message, "--allow-origin");
    }
    const { status, body } = await it.match({}, { origin });
    assertEquals([status, body.code], [403, "bad_origin"]);
    const { headers } = await it.call("/api/rooms", { headers: { origin } });
    assertEquals(headers.get("access-control-allow-origin"), null);
  }
  assertEquals((await it.rooms())[0].freeSeats, 3);
  assertEquals((await it.enter("r", {}, { origin: it.server.url })).first.type, "hello");
  assertEquals((await it.match({}, { origin: it.server.url })).status, 200);
});

testOnEach("an allowed origin gets CORS with credentials, on refusals too", async (rig) => {
  for (const allowed of [FRIEND, "*"]) {
    await using it = await rig({ allowOrigin: [allowed] });
    const origin = FRIEND;
    const asking = await fetch(`${it.server.url}/api/games/pawns/match`, {
      method: "OPTIONS",
      headers: {
        origin,
        "access-control-request-method": "POST",
        "access-control-request-headers": "content-type",
      },
    });
    assertEquals(asking.headers.get("access-control-allow-headers"), "content-type");
    const answers = [asking, await it.match({}, { origin }), await it.match([], { origin })];
    assertEquals(answers.map(({ status }) => status), [204, 200, 400]);
    for (const { headers } of answers) {
      assertEquals(headers.get("access-control-allow-origin"), origin);
      assertEquals(headers.get("access-control-allow-credentials"), "true");
      assertStringIncludes(headers.get("vary")!, "origin");
    }
    assertEquals((await it.enter("r", {}, { origin })).first.type, "hello");
    const other = await it.match({}, { origin: "https://other.example" });
    assertEquals(other.status, allowed === "*" ? 200 : 403);
  }
});

testOnEach(
  "a name that was pointed at loopback is refused, unless it is the server's",
  async (rig) => {
    const statusAs = async (url: string, host: string) => {
      using peer = (await RawPeer.connect(url)).listen();
      await peer.write(`GET /api/rooms HTTP/1.1\r\nHost: ${host}\r\n\r\n`);
      return Number(await until(() => peer.heard.split(" ")[1]));
    };
    await using it = await rig({ publicUrl: FRIEND });
    for (const host of ["localhost:1", "a.localhost", "[::1]:1", "friend.example"]) {
      assertEquals(await statusAs(it.server.url, host), 200, host);
    }
    for (const host of ["rebound.example", "localhost.example"]) {
      assertEquals(await statusAs(it.server.url, host), 403, host);
    }
    await using proxied = await rig({ trustProxy: ["127.0.0.1"] });
    assertEquals(await statusAs(proxied.server.url, "any.example"), 200);
  },
);

testOnEach("only a trusted proxy says which origin is the server's own", async (rig) => {
  const forwarded = { "x-forwarded-host": "friend.example", "x-forwarded-proto": "https" };
  await using it = await rig({ trustProxy: ["127.0.0.1"] });
  await using direct = await rig();
  assertEquals((await it.match({}, { ...forwarded, origin: FRIEND })).status, 200);
  assertEquals((await it.match({}, { ...forwarded, origin: "http://friend.example" })).status, 403);
  assertEquals((await direct.match({}, { ...forwarded, origin: FRIEND })).status, 403);
});

testOnEach("the public URL decides a match's URL, the cookie and the policy", async (rig) => {
  await using it = await rig({ publicUrl: "https://play.example/one/", allowOrigin: [FRIEND] });
  const { room, url } = (await it.match({}, { origin: "https://play.example" })).body;
  assertEquals(url, `wss://play.example/one/play/pawns/${room}`);
  const { headers } = await it.call("/api/session", { method: "POST" });
  assertMatch(headers.get("set-cookie")!, /; HttpOnly; SameSite=Lax; Secure$/);
  assertMatch(headers.get("content-security-policy")!, /connect-src [^;]* wss:\/\/play\.example;/);
  assert(headers.has("strict-transport-security"));
  const embedded = await it.call("/api/session", {
    method: "POST",
    headers: { origin: FRIEND, "sec-fetch-site": "cross-site" },
  });
  assertMatch(embedded.headers.get("set-cookie")!, /; SameSite=None; Partitioned; Secure$/);
});

Deno.test("siblings count as the server's own, as they come and go", () => {
  const siblings: string[] = [];
  const { origins } = networkConfig({ games: [], publicUrl: `${FRIEND}/a` }, () => siblings);
  siblings.push("https://two.example");
  assertEquals(origins.own(), [FRIEND, "https://two.example"]);
});

testWith("permissions", "the policy is strict by default, and can be replaced", async () => {
  const policy = async (csp?: string | false) => {
    await using it = await rig({ csp });
    const response = await fetch(it.server.url);
    await response.body?.cancel();
    assertEquals(response.headers.get("x-content-type-options"), "nosniff");
    return response.headers.get("content-security-policy");
  };
  assertMatch((await policy())!, /^default-src 'self'; script-src 'self' 'wasm-unsafe-eval';/);
  assertEquals([await policy("img-src *"), await policy(false)], ["img-src *", null]);
});

testWith("permissions", "the JWT example in the docs runs, and no token is logged", async () => {
  const { SignJWT } = await import("jose");
  const page = await Deno.readTextFile(new URL("docs/access.md", ROOT));
  const [, example] = /```ts.*\n(import [^`]*"jose"[^`]*)```/.exec(page)!;
  const game = `export { default } from "${new URL("games/dice/game.ts", ROOT)}";\n`;
  await using folder = await folderOf({ "game.ts": example + game });
  const secret = "0123456789abcdef".repeat(2);
  await using child = await spawnServer([`${folder.path}/game.ts`], {
    env: { JWT_SECRET: secret },
  });
  const sign = (key: string, expiry: string, audience = "my-game") =>
    new SignJWT({}).setProtectedHeader({ alg: "HS256" }).setSubject("ann").setAudience(audience)
      .setExpirationTime(expiry).sign(new TextEncoder().encode(key));
  const good = await sign(secret, "1m");
  const bad = [sign(secret, "-1m"), sign(`${secret}!`, "1m"), sign(secret, "1m", "another")];
  const secrets = [good, ...await Promise.all(bad)];
  for (const auth of [...secrets, undefined]) {
    using client = await RawClient.join(`${child.url}/play/dice/r`, { auth });
    const { type, code, you } = await client.first();
    assertEquals(code ?? type, auth === good ? "hello" : "unauthorized");
    if (you) secrets.push(you.token);
  }
  child.kill("SIGTERM");
  await child.exited;
  assertEquals(secrets.filter((it) => (child.stdout + child.stderr).includes(it)), []);
});

testWith(
  "permissions",
  "the start task serves a game, its page and its data from elsewhere",
  async () => {
    await using folder = await folderOf({
      "game.ts": `export { default } from "${new URL("games/dice/game.ts", ROOT)}";
      for (const name of ["ffi", "sys", "run"]) {
        console.log(name, Deno.permissions.querySync({ name }).state === "granted");
      }`,
      "page/main.ts": "console.log(42 as number);",
    });
    const args = [
      "task",
      "--quiet",
      "--config",
      fileURLToPath(new URL("deno.json", ROOT)),
      "start",
    ];
    const data = `${folder.path}/data`;
    const task = new Deno.Command(Deno.execPath(), {
      args: [...args, ..."--port 0 --trust-proxy ::1 --page page game.ts --data".split(" "), data],
      cwd: folder.path,
      env: { NO_COLOR: "1", INIT_CWD: folder.path, LD_LIBRARY_PATH: folder.path },
      stdout: "piped",
    }).spawn();
    let output = "";
    const metrics = task.stdout.pipeThrough(new TextDecoderStream())
      .pipeTo(new WritableStream({ write: (text) => void (output += text) }));
    try {
      const url = await until(() => /Listening on (\S+)\n/.exec(output)?.[1]);
      await until(() => output.includes(`Transport: ${TRANSPORTS.at(-1)}`));
      assertStringIncludes(output, "ffi true\nsys false\nrun false\n");
      assertStringIncludes(await (await fetch(`${url}/main.js`)).text(), "log(42)");
      using client = await RawClient.join(`${url}/play/dice/r`);
      assertEquals((await client.first()).type, "hello");
      assertEquals((await fetch(`${url}/metrics`, { method: "HEAD" })).status, 200);
    } finally {
      task.kill("SIGTERM");
      await Promise.all([task.status, metrics]);
    }
  },
);
