import { folderOf } from "../server/fixtures.ts";
import { defineGame } from "tickwire";
import { cave, town } from "./page/places.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { findProgram, freePorts, testWith, until } from "../support/needs.ts";
import { type Loose, startServer } from "../support/server.ts";
import { walk } from "./game.ts";

const page = new URL("page/", import.meta.url);

async function serveReports(options: Loose = {}) {
  const reports: string[] = [];
  const routes = {
    "GET /report": (
      request: Request,
    ) => (reports.push(new URL(request.url).searchParams.get("what")!), new Response()),
  };
  return Object.assign(
    await startServer({ games: [walk({ requireCookie: true })], page, routes, ...options }),
    { reports },
  );
}

testWith(
  "chromium",
  "the hooks hold one seat, and render for state and not for motion",
  async () => {
    await using server = await startServer({ games: [walk()], page });
    await using browser = await launchBrowser({ webgl: false });
    const { page: tab, errors } = await openPage(browser, `${server.url}/hooks.html`);
    await tab.getByText("score 0, hats 0, connected, free 3").waitFor();
    const before = await tab.evaluate("session.setInput({ moveX: 1 }), { ...renders }");
    await until(() => tab.evaluate("session.all('walker')[0].x > 10"));
    assertEquals(await tab.evaluate("[renders, isShared]"), [before, true]);
    await tab.evaluate("session.act('score'), session.act('dress')");
    await tab.getByText("score 1, hats 1, connected").waitFor();
    await tab.evaluate("setPlaying(false)");
    await tab.getByText("idle, free 4").waitFor();
    assertEquals(errors, []);
  },
);

testWith(
  "chromium",
  "useSession follows transfers among its schemas, and a reload stays put",
  async () => {
    const games = [[town, cave], [cave, town]].map(([here, there]) =>
      defineGame(here, {
        seats: 2,
        actions: { go: (world, player) => void world.transfer(player, { game: there.name }) },
      })
    );
    await using server = await startServer({ games, page });
    await using browser = await launchBrowser({ webgl: false });
    const { page: tab, errors } = await openPage(browser, `${server.url}/travel.html`);
    await tab.getByText("town connected").click();
    await tab.getByText("cave connected").waitFor();
    await tab.reload();
    await tab.getByText("cave connected").click();
    await tab.getByText("town connected").waitFor();
    assertEquals([errors, (await server.rooms("cave")).map((it) => it.players)], [[], [0]]);
  },
);

testWith(
  "chromium",
  "a game that needs the cookie gives a seat in a cross-site frame, and in a sandboxed one",
  async () => {
    let url = "";
    await using portal = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      () =>
        new Response(
          `<iframe src="${url}/"></iframe><iframe sandbox="allow-scripts" src="${url}/"></iframe>`,
          { headers: { "content-type": "text/html" } },
        ),
    );
    const site = `http://localhost:${portal.addr.port}`;
    await using server = await serveReports({ allowOrigin: [site, "null"] });
    ({ url } = server);
    await using browser = await launchBrowser({ webgl: false });
    await openPage(browser, site);
    await until(() => server.reports.length === 2);
    assertEquals(server.reports.toSorted(), ['seat 0, {"ok":true}', 'seat 1, {"ok":true}']);
  },
);

testWith("chromium", "a page redials as soon as the browser says that it is online", async () => {
  await using folder = await folderOf({});
  const [port] = freePorts(1), first = await serveReports({ port, data: folder.path });
  await using browser = await launchBrowser({ webgl: false });
  const { page: tab } = await openPage(browser, "about:blank");
  await tab.clock.install();
  await tab.goto(first.url);
  await until(() => first.reports.length === 1);
  // With its timers stopped, nothing else can make it dial.
  await tab.clock.pauseAt(Date.now() + 500);
  await first.close();
  await using second = await serveReports({ port, data: folder.path });
  await tab.evaluate("dispatchEvent(new Event('online'))");
  await until(() => second.reports.includes("connected"));
});

testWith(
  "firefox-esr",
  "Firefox plays, and is back within seconds of a server that was away",
  async () => {
    await using folder = await folderOf({
      "profile/user.js": [
        "app.update.enabled",
        "network.captive-portal-service.enabled",
        "network.connectivity-service.enabled",
        "datareporting.policy.dataSubmissionEnabled",
      ].map((it) => `user_pref("${it}", false);`).join("\n"),
    });
    const [port] = freePorts(1),
      options = { port, data: `${folder.path}/data` },
      first = await serveReports(options);
    await using _firefox = new Deno.Command(findProgram("firefox-esr")!, {
      args: ["--headless", "--no-remote", "--profile", `${folder.path}/profile`, first.url],
      env: { HOME: folder.path },
      stdout: "null",
      stderr: "null",
    }).spawn();
    assertEquals(await until(() => first.reports[0], "Firefox"), 'seat 0, {"ok":true}');
    await first.close();
    // Firefox delays a socket by how many have failed, so what matters is that none is spent meanwhile.
    let [sockets, probes] = [0, 0];
    const away = Deno.listen({ hostname: "127.0.0.1", port });
    (async () => {
      for await (const connection of away) {
        const head = new Uint8Array(64);
        await connection.read(head).catch(() => {});
        if (new TextDecoder().decode(head).includes("/play/")) sockets++;
        else probes++;
        connection.close();
      }
    })();
    await until(() => probes > 8, "probes").finally(() => away.close());
    await using second = await serveReports(options);
    await until(() => second.reports.includes("connected"));
    assert(sockets <= 4, `${sockets}`);
  },
);
