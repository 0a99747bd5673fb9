import { GameSession } from "tickwire/client";
import { folderOf } from "../server/fixtures.ts";
import { simulateServer } from "tickwire/testing/server";
import { uniqueName } from "../../arena/room/names.ts";
import { RoomLocator } from "../../client/connection/room_locator.ts";
import { post } from "../../client/platform.ts";
import { MemoryStorage } from "../hosting/rig.ts";
import { assertEquals, assertRejects, assertStringIncludes } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { type Loose, startServer } from "../support/server.ts";
import { attempt, CHECKOUT } from "../support/shell.ts";
import { walk } from "./game.ts";

testWith(
  "permissions",
  "a wildcard allows its sub-domains and no others, and sources add to the policy",
  async () => {
    await using server = await startServer({
      games: [walk()],
      allowOrigin: ["https://*.Portal.test"],
      cspAdd: "script-src unsafe-eval; frame-src https://ads.test",
    });
    const post = (origin: string) =>
      fetch(`${server.url}/api/session`, { method: "POST", headers: { origin } });
    const origins = [
      "https://a.portal.test",
      "https://a.b.portal.test",
      "https://portal.test",
      "https://evilportal.test",
      "http://a.portal.test",
      "https://a.portal.test.evil.test",
      "https://a.portal.test:8",
      "null",
    ];
    assertEquals(await Promise.all(origins.map(async (it) => (await post(it)).ok)), [
      true,
      true,
      false,
      false,
      false,
      false,
      false,
      false,
    ]);
    const policy = (await post(origins[0])).headers.get("content-security-policy")!;
    for (
      const part of [
        "script-src 'self' 'wasm-unsafe-eval' 'unsafe-eval'",
        "frame-src 'self' https://ads.test",
        "frame-ancestors 'self' https://*.portal.test",
      ]
    ) assertStringIncludes(policy, part);
    await assertRejects(
      () => startServer({ games: [], cspAdd: "'unsafe-eval'" }),
      Error,
      "not a directive and its sources",
    );
  },
);

testWith(
  "permissions",
  "a flag names the header with the client's address, and the log says when one is needed",
  async () => {
    for (
      const [options, address, advice] of [[{}, "127.0.0.1", "--trust-proxy"], [
        { trustProxy: ["127.0.0.1"] },
        "198.51.100.1",
        "--client-header",
      ], [
        { trustProxy: ["127.0.0.1"], clientHeader: "Fly-Client-IP" },
        "203.0.113.7",
        undefined,
      ]] as const
    ) {
      const seen: unknown[] = [];
      await using server = await startServer({
        games: [walk()],
        ...options,
        log: ({ message }) => seen.push(/--[\w-]+/.exec(message)?.[0]),
        authenticate: (it) => (seen.push(it.address), {}),
      });
      await fetch(`${server.url}/api/games/walk/match`, {
        method: "POST",
        body: "{}",
        headers: { "x-forwarded-for": "203.0.113.7, 198.51.100.1", "fly-client-ip": "203.0.113.7" },
      });
      assertEquals(seen, [...advice ? [advice] : [], address]);
    }
  },
);

testWith(
  "permissions",
  "serve() reads the environment, with a CR, quotes or nothing in it",
  async () => {
    await using folder = await folderOf({});
    const program = `import { serve } from "tickwire/server";
await using server = await serve({ games: [], gracefulShutdown: false });
const { status } = await fetch(server.url + "/api/admin/metrics", { headers: { authorization: "Bearer a-token-for-this-test" } });
console.log(status);`;
    const variables = [
      'TICKWIRE_ADMIN_TOKEN="a-token-for-this-test"\r',
      `TICKWIRE_DATA=${folder.path}/rooms\r`,
      "PORT=0 ",
      "TICKWIRE_HOST=",
      "TICKWIRE_NATS=\r",
    ];
    const { output } = await attempt(CHECKOUT, "env", ...variables, "deno", "eval", program);
    assertEquals([output.trim(), [...Deno.readDirSync(folder.path)].map(({ name }) => name)], [
      "200",
      ["rooms"],
    ]);
  },
);

testWith(
  "permissions",
  "a client behind a prefix dials nothing but its URL, and gets a seat though its cookies are dropped",
  async () => {
    await using sim = await simulateServer({ games: [walk({ requireCookie: true })] });
    for (const room of [undefined, "r"]) {
      const { dial, fetch, ...rest }: Loose = sim.clientOptions(), urls: string[] = [];
      const inner = (
        url: string,
      ) => (urls.push(url), url.replace("portal.test/.proxy", "localhost"));
      const session = await sim.resolve(GameSession.connect("walk", {
        ...rest,
        room,
        url: "http://portal.test/.proxy",
        dial: (url, listener) => dial(inner(url), listener),
        fetch: (url, init: Loose) =>
          fetch(inner(String(url)), { ...init, headers: { ...init.headers, cookie: "" } }),
      }));
      assertEquals([session.player, urls.filter((it) => !it.includes("portal.test/.proxy/"))], [
        0,
        [],
      ]);
    }
  },
);

Deno.test("a proxied client reaches another node under its own URL", () => {
  const after = (url: string, moved: string, proxied = true) => {
    const locator = new RoomLocator("g", undefined, { url, room: "r", proxied });
    locator.learn(["wss://elsewhere.test"]);
    locator.moveTo(`${moved}/play/g/r`);
    return locator.url!.replace("/play/g/r", "");
  };
  assertEquals(
    after("https://app.test/.proxy/api", "wss://play.test/w2"),
    "wss://app.test/.proxy/api/w2",
  );
  assertEquals(
    after("https://play.test/games", "wss://play.test/games/w2"),
    "wss://play.test/games/w2",
  );
  assertEquals(after("https://app.test/.proxy", "wss://play.test/w2", false), "wss://play.test/w2");
});

testWith("permissions", "a proxy's own cookie does not displace the session's", async () => {
  const answer = () =>
    Promise.resolve(
      new Response("{}", {
        headers: [["set-cookie", "node=1; Path=/"], [
          "set-cookie",
          "tickwire_session=a.b; HttpOnly",
        ]],
      }),
    );
  assertEquals(
    (await post("http://localhost", {}, {}, answer)).cookie,
    "node=1; tickwire_session=a.b",
  );
});

testWith("permissions", "connect, abort, connect is as if called once", async () => {
  await using sim = await simulateServer({ games: [walk()], link: { roundTripMs: 40 } });
  const storage = new MemoryStorage(),
    seats = async () =>
      (await sim.resolve(sim.server.rooms("walk"))).map(({ freeSeats }) => freeSeats);
  const strict = async (abortAfterMs?: number) => {
    const abort = new AbortController();
    sim.connect("walk", { storage, signal: abort.signal }).catch(() => {});
    if (abortAfterMs) await sim.wait(abortAfterMs);
    abort.abort();
    return await sim.join("walk", { storage });
  };
  let session = await strict();
  const { token } = session;
  assertEquals(await seats(), [3]);
  for (const afterMs of [undefined, 10, 50, 70]) {
    session.disconnect({ keepSeat: true });
    session = await strict(afterMs);
    assertEquals([session.token, await seats()], [token, [3]]);
  }
});

testWith("permissions", "after a sleep of 50 s, a session can take a new seat", async () => {
  await using sim = await simulateServer({ games: [walk()] });
  const sessions = [
      await sim.join("walk", { room: "r", rejoin: true }),
      await sim.join("walk", { room: "r" }),
      await sim.join("walk", { code: true, rejoin: true }),
    ],
    { token } = sessions[0];
  for (const session of sessions) sim.link(session).drop(), sim.link(session).suspend(50_000);
  await sim.wait(55_000);
  assertEquals([
    sessions.map(({ status }) => status),
    sessions[0].token === token,
    sessions[0].owned("walker").length,
  ], [["connected", "closed", "connected"], false, 1]);
});

Deno.test("a name keeps the joiners that its script needs, and no others", () => {
  const typed = [
    "\u0639\u0644\u06cc\u200c\u0631\u0636\u0627",
    "\u0dc1\u0dca\u200d\u0dbb\u0dd3",
    "A\u200cda",
  ];
  assertEquals(typed.map((it) => uniqueName(it, [])), [typed[0], typed[1], "Ada"]);
  assertEquals(uniqueName(typed[0], [typed[0].replace("\u200c", "")]), `${typed[0]} 2`);
});
