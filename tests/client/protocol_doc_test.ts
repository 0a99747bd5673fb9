import skirmish from "../../games/skirmish/game.ts";
import { assert } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { startServer } from "../support/server.ts";

testWith("permissions", "the protocol page's plain client plays skirmish", async () => {
  const page = await Deno.readTextFile(new URL("../../docs/protocol.md", import.meta.url));
  const [, source] = /## A plain client[^]*?```js\n([^]*?)```/.exec(page)!;
  assert(source.split("\n").length < 40 && !source.includes("import"));

  const shotsBy: unknown[] = [];
  await using server = await startServer({
    games: [skirmish],
    onEvent(event) {
      if (event.type === "game_event" && event.name === "shot") shotsBy.push(event.data.by);
    },
  });
  const client = new Deno.Command(Deno.execPath(), {
    args: ["run", "--no-config", `--allow-net=${new URL(server.url).host}`, "-", server.url],
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  await new Blob([source]).stream().pipeTo(client.stdin);
  let printed = "";
  const reading = client.stdout.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (printed += text) }));
  try {
    const places = () => [...printed.matchAll(/^Fighter (\d+) is at (\S+), (\S+)\n/gm)];
    await until(() => {
      const [first, ...rest] = places().map((place) => place.slice(1).map(Number));
      return rest.some(([, x, z]) => Math.hypot(x - first[1], z - first[2]) > 2);
    }, "the fighter to walk");
    await until(() => shotsBy.includes(Number(places()[0][1])), "the fighter to shoot");
    await until(() => printed.includes("Plain: hello"), "its chat to come back");
  } finally {
    client.kill();
    await Promise.all([client.status, reading]);
  }
});
