import type { Routes } from "../../server/mod.ts";
import { assert, assertEquals, assertRejects, assertStringIncludes } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { from, rig, testOnEach } from "./fixtures.ts";

const routes: Routes = {
  "GET /scores/:game": (_, { params, address }) => Response.json({ ...params, address }),
  "GET /files/:rest*": (_, { params }) => Response.json(params),
  "PUT /echo": async (request) => Response.json(await request.json(), { status: 201 }),
  "GET /away": (request) => Response.redirect(new URL("/scores/x", request.url)),
  "GET /throws": () => {
    throw new Error("the password is hunter2");
  },
  "GET /nothing": () => "text" as never,
};

testOnEach("an author's route turns a Request into a Response", async (rig) => {
  await using it = await rig({ routes, trustProxy: ["127.0.0.1"] });
  const scores = await it.call("/scores/a%20b", { headers: from("192.0.2.1") });
  assertEquals(scores.body, { game: "a b", address: "192.0.2.1" });
  assertEquals(scores.headers.get("x-content-type-options"), "nosniff");
  assertEquals((await it.call("/files/a/b")).body, { rest: "a/b" });
  const echo = await it.call("/echo", { method: "PUT", body: "[1]" });
  assertEquals([echo.status, echo.body], [201, [1]]);
  assertEquals((await it.call("/away")).body.game, "x");
  const wrong = await it.call("/echo");
  assertEquals([wrong.status, wrong.headers.get("allow")], [405, "PUT"]);
});

testOnEach(
  "a route that throws, gives no Response or never answers is a logged 500",
  async (rig) => {
    let asked = false;
    const hangs = () => (asked = true, new Promise<Response>(() => {}));
    await using it = await rig({ routes: { ...routes, "GET /hangs": hangs } });
    const answers = [await it.call("/throws"), await it.call("/nothing")];
    const late = it.call("/hangs");
    await until(() => asked);
    it.clock.advance(10_000);
    for (const { status, body } of [...answers, await late]) {
      assertEquals([status, body.code], [500, "internal"]);
      assert(!body.message.includes("hunter2"));
    }
    const failures = it.logs.filter(({ message }) => message === "A route failed");
    ["hunter2", "must give a Response", "requestMs"].forEach((why, at) =>
      assertStringIncludes(String(failures[at].fields.error), why)
    );
  },
);

testOnEach("an author's route is under the origin rules and the limits", async (rig) => {
  const limits = { bodyBytes: 8, requestsPerSecondPerAddress: 5 };
  await using it = await rig({ routes, limits, allowOrigin: ["https://friend.example"] });
  const put = (body: string, headers = {}) => it.call("/echo", { method: "PUT", body, headers });
  assertEquals((await put("1", { origin: "https://other.example" })).body.code, "bad_origin");
  const { headers } = await put("1", { origin: "https://friend.example" });
  assertEquals(headers.get("access-control-allow-origin"), "https://friend.example");
  assertEquals((await put("1234567890")).status, 413);
  let status = 200;
  for (let i = 0; i < 200 && status === 200; i++) ({ status } = await it.call("/scores/x"));
  assertEquals(status, 429);
});

testWith("permissions", "a bad route stops the server from starting", async () => {
  const ok = () => new Response();
  const cases = [
    [{ "/scores": ok }, "give a method and a path"],
    [{ "get /scores": ok }, "give a method and a path"],
    [{ "GET /:a-:b": ok }, "give a method and a path"],
    [{ "GET /scores": 1 }, "must be a function"],
    [{ "GET /healthz": ok }, "Tickwire answers GET /healthz"],
    [{ "GET /dashboard/mine": ok }, "Tickwire answers"],
    [[], "routes must be an object"],
  ] as const;
  for (const [routes, why] of cases) {
    await assertRejects(() => rig({ routes: routes as never }), Error, why);
  }
});
