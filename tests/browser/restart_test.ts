import { folderOf } from "../server/fixtures.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { testWith, until } from "../support/needs.ts";
import { spawnServer } from "../support/server.ts";
import { untilSession } from "./viewer.ts";

testWith("chromium", "a page plays skirmish through a restart and a crash", async () => {
  await using folder = await folderOf({});
  await using stack = new AsyncDisposableStack();
  let server = stack.use(await spawnServer(["--data", folder.path]));
  const args = ["--data", folder.path, "--port", new URL(server.url).port];
  await using browser = await launchBrowser();
  const url = `${server.url}/?game=skirmish&room=main`;
  const { page } = await openPage(browser, url, { viewport: { width: 480, height: 360 } });
  const seat = "session.owned('fighter')[0] && [session.player, session.owned('fighter')[0].id]";
  const before = await untilSession(page, seat);
  await page.evaluate("globalThis.firstSession = tickwire.session");
  const [cookie] = await page.context().cookies();

  for (const [signal, key, sign] of [["SIGTERM", "KeyW", -1], ["SIGKILL", "KeyS", 1]] as const) {
    const tick = await untilSession(page, "session.tick > 30 && session.tick");
    server.kill(signal);
    await server.exited;
    await untilSession(page, "session.status === 'reconnecting'");
    await page.keyboard.down(key);
    const z = await page.evaluate("tickwire.session.owned('fighter')[0].z");
    server = stack.use(await spawnServer(args));
    const resumed = await untilSession(page, "session.status === 'connected' && session.tick");
    assert(resumed >= tick - (signal === "SIGKILL" ? 30 : 0), `tick ${tick}, then ${resumed}`);
    assertEquals(await untilSession(page, seat), before);
    await untilSession(page, `(session.owned('fighter')[0].z - ${z}) * ${sign} > 1`);
    await page.keyboard.up(key);
    assertEquals(await page.evaluate("firstSession.act('chat', { text: 'back' })"), { ok: true });
  }
  // A cookie that is still good is renewed under its own id.
  const headers = { cookie: `${cookie.name}=${cookie.value}` };
  const renewed = await fetch(`${server.url}/api/session`, { method: "POST", headers });
  assert(renewed.headers.get("set-cookie")!.startsWith(headers.cookie));
});

const href = (path: string) => JSON.stringify(new URL(path, import.meta.url).href);
const gameModule = (label: string) =>
  `import { counter } from ${href("../store/games/counter.ts")};
   export default counter(0, { view: (state: object) => ({ ...state, label: "${label}" }) });`;
const pageModule = (label: string) =>
  `const socket = new WebSocket("ws://" + location.host + "/play/turns/r");
   const send = (message: object) => socket.send(JSON.stringify(message));
   socket.onopen = () => send({ type: "join", token: sessionStorage.token });
   socket.onmessage = ({ data }) => {
     const { type, you, state } = JSON.parse(data);
     if (type !== "hello") return;
     if (!sessionStorage.token) send({ type: "action", name: "add" });
     sessionStorage.token = you.token;
     document.title = ["${label}", state.label, you.player, state.count].join(" ");
   };`;

testWith("chromium", "in development a save reloads the page into the same match", async () => {
  await using folder = await folderOf({
    "game.ts": gameModule("a"),
    "page/main.ts": pageModule("x"),
    "page/index.html": `<meta http-equiv="Content-Security-Policy" content="default-src 'self'">
      <script type="module" src="/main.js"></script>`,
  });
  const save = (name: string, text: string) => Deno.writeTextFile(`${folder.path}/${name}`, text);
  const [game, pages, data] = ["game.ts", "page", "page/data"].map((it) => `${folder.path}/${it}`);
  await using dev = await spawnServer(["dev", "--data", data, "--page", pages, game]);
  await using browser = await launchBrowser({ webgl: false });
  const { page } = await openPage(browser, dev.url);
  const shows = (title: string) =>
    until(async () => await page.title().catch(() => "") === title, title);
  await shows("x a 0 0");
  await save("game.ts", "export default {{");
  await until(() => dev.stderr.includes("Save a file to try again"));
  await page.getByRole("alert").getByText("Cannot load the game").waitFor();
  await page.reload();
  await page.getByRole("alert").getByText("game.ts").waitFor();
  await save("game.ts", gameModule("b"));
  await shows("x b 0 1");
  await save("page/main.ts", pageModule("y"));
  await shows("y b 0 1");
  assertEquals(dev.stdout.match(/Restarting/g)?.length, 3);
  const plain = page.waitForEvent("load");
  await save("page/index.html", '<script type="module" src="/main.js"></script>');
  await plain;
  // Each save comes just as the page is loading again after the last.
  for (const mark of "pqrs") {
    const loading = page.waitForEvent("framenavigated");
    await save("page/main.ts", pageModule(mark));
    await loading;
  }
  await shows("s b 0 1");
  dev.kill("SIGINT");
  assertEquals(await dev.exited, 0);
});
