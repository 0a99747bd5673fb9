import { parseCommandLine, UsageError } from "../../cli/command_line.ts";
import { assert, assertEquals, assertStringIncludes, assertThrows } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { Child, RawClient, spawnServer, startServer } from "../support/server.ts";
import { folderOf, silentSocket } from "./fixtures.ts";

function parse(line: string, env: Record<string, string> = {}) {
  return parseCommandLine(line.split(" ").filter(Boolean), (name) => env[name]);
}

function gameModule(name: string, rules = "", rest = "") {
  return `import { defineGame, defineSchema, t } from "tickwire";
    const schema = defineSchema({ name: "${name}", tickRate: 20, entities: { dot: t.position() } });
    export default defineGame(schema, { seats: 2, standingRooms: ["main"], ${rules} });
    ${rest}`;
}

async function outcome(args: string[], cwd?: string) {
  await using child = new Child(args, { cwd });
  await until(() => !child.running, "the command to exit");
  return { code: await child.exited, stdout: child.stdout, stderr: child.stderr };
}

Deno.test("a flag beats its variable, which beats PORT", () => {
  const env = { PORT: "1", TICKWIRE_PORT: "2", TICKWIRE_SEATS_PER_ADDRESS: "3" };
  assertEquals(parse("a.ts --port=0 --trust-proxy 10.0.0.0/8,::1 --host [::] b.ts", env), {
    help: false,
    settings: { port: 0, host: "::", seatsPerAddress: 3, trustProxy: ["10.0.0.0/8", "::1"] },
    words: ["a.ts", "b.ts"],
  });
  assertEquals(parse("", env).settings.port, 2);
  assertEquals(parse("", { PORT: "1", TICKWIRE_PORT: "" }).settings, { port: 1 });
});

Deno.test("a bad flag or variable is named", () => {
  const lines = ["--prot 1", "-p", "--constructor 1", "--port", "--host --port 1", "--port 65536"];
  lines.push("--port -1", "--port 1e3", "--seats-per-address 0", "--trust-proxy 10.0.0.0/33");
  for (const line of lines) assertThrows(() => parse(line), UsageError, line.split(" ")[0]);
  assertThrows(() => parse("", { TICKWIRE_PORT: "x" }), UsageError, "TICKWIRE_PORT");
});

testWith("permissions", "--help exits 0, and a bad flag exits 2 with one line", async () => {
  const help = await outcome(["--help"]);
  assertEquals([help.code, help.stderr], [0, ""]);
  assertStringIncludes(help.stdout, "--seats-per-address N");
  const stderr = "Unknown flag --prot: see --help\n";
  assertEquals(await outcome(["--prot", "1"]), { code: 2, stdout: "", stderr });
});

testWith("permissions", "a port in use or a broken module gets one message", async () => {
  await using folder = await folderOf({
    "good.ts": gameModule("good"),
    "syntax.ts": "export default = ;",
    "empty.ts": "export {};",
    "typo.ts": gameModule("typo", "stepp() {}"),
    "hook.ts": gameModule("hook", "", "export const onEvent = 1;"),
  });
  await using other = await startServer({ games: [] });
  const { port } = new URL(other.url);
  const cases = [
    [`good.ts --port ${port}`, `127.0.0.1:${port}: the port is in use`],
    ["good.ts good.ts", 'Two games are named "good"'],
    ["good.ts --page nowhere", "nowhere: there is no such folder"],
    ["absent.ts", "absent.ts: there is no such file"],
    ["syntax.ts", "syntax.ts:1"],
    ["empty.ts", "default export must come from defineGame"],
    ["typo.ts", "stepp", "typo.ts:3"],
    ["hook.ts", "onEvent must be a function"],
  ];
  for (const [line, ...words] of cases) {
    const { code, stdout, stderr } = await outcome(line.split(" "), folder.path);
    assertEquals([code, stdout], [1, ""], line);
    for (const each of words) assertStringIncludes(stderr, each);
    assert(!/\/(server|arena|wire)\/\w+.*\.ts/.test(stderr), `Our own stack is shown: ${stderr}`);
  }
});

testWith("permissions", "a module's hooks serve its own game, from any folder", async () => {
  const hooks = `export const authenticate = ({ auth }) => auth === "friend";
    export const onEvent = ({ type, game }) => console.log(type, game);`;
  await using folder = await folderOf({
    "club.ts": gameModule("club", "", hooks),
    "park.ts": gameModule("park", "join() { Promise.reject(new Error('stray')); }"),
  });
  await using child = await spawnServer(["club.ts", "park.ts"], { cwd: folder.path });
  assertEquals([child.stdout, child.stderr], [`Listening on ${child.url}\nTransport: deno\n`, ""]);
  const first = async (game: string, auth?: string) =>
    await (await RawClient.join(`${child.url}/play/${game}/main`, { auth })).first();
  assertEquals((await first("park")).type, "hello");
  await until(() => child.stderr.includes("stray"));
  assertEquals((await first("club")).code, "unauthorized");
  assertEquals((await first("club", "friend")).type, "hello");
  assertStringIncludes(await (await fetch(child.url)).text(), "main.js");
  child.kill("SIGTERM");
  assertEquals(await child.exited, 0);
  assertEquals(child.stdout.split("\n").slice(2), ["room_closed club", ""]);
});

testWith(
  "permissions",
  "Ctrl-C exits cleanly in spite of a silent client and a hung hook",
  async () => {
    const hung = "export const onEvent = () => new Promise(() => {});";
    await using folder = await folderOf({ "game.ts": gameModule("g", "", hung) });
    await using child = await spawnServer([`${folder.path}/game.ts`]);
    using silent = await silentSocket(child.url, "/watch/g/main");
    using watcher = await RawClient.open(`${child.url}/watch/g/main`);
    assertEquals([silent.status, (await watcher.first()).type], [101, "hello"]);
    child.kill("SIGINT");
    assertEquals((await watcher.next("error")).code, "restarting");
    await until(() => !child.running, "the process to exit", 10_000);
    assertEquals([await child.exited, child.stderr], [0, ""]);
  },
);

testWith("permissions", "with no arguments the samples are served", async () => {
  await using child = await spawnServer();
  const { rooms } = await (await fetch(`${child.url}/api/rooms`)).json();
  const listed = rooms.map((it: Record<string, string>) => `${it.game}/${it.room}`);
  assert(listed.includes("galaxy/main") && listed.includes("skirmish/main"), String(listed));
  using watcher = await RawClient.open(`${child.url}/watch/galaxy/main`);
  await until(() => watcher.frames.length > 2);
  assertEquals([watcher.messages[0].type, child.stderr], ["hello", ""]);
});
