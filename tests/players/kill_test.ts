/** The count of gold, through `kill -9` of real nodes. `KILLS=30` runs it at full length. */
import { fileURLToPath } from "node:url";
import { GameSession } from "tickwire/client";
import { WORKER_VARIABLE } from "../../server/process/worker.ts";
import { folderOf } from "../server/fixtures.ts";
import { assert, assertEquals, assertStringIncludes } from "../support/assert.ts";
import { startNats } from "../support/nats.ts";
import { testWith, until } from "../support/needs.ts";
import { startPostgres } from "../support/postgres.ts";
import { Child, type ChildOptions, type Loose, spawnServer } from "../support/server.ts";
import { START_GOLD } from "./market.ts";

const MODULES = ["served.ts", "served_table.ts"].map((name) =>
  fileURLToPath(new URL(name, import.meta.url))
);
const ACCOUNTS = ["ann", "bo", "cy", "di", "ed", "flo"];
const below = (limit: number) => Math.floor(Math.random() * limit);
const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

async function tradeThroughKills(
  flags: string[],
  options: ChildOptions,
  midway?: () => Promise<void>,
) {
  await using stack = new AsyncDisposableStack();
  const start = async () =>
    stack.use(await spawnServer([...MODULES, "--lease-ms", "1000", ...flags], options));
  const nodes = [await start(), ...await Promise.all([start(), start()])];
  const connect = (game: string, room: string, auth: string): Promise<Loose> =>
    GameSession.connect(game, { url: nodes[below(3)].url, room, auth, reconnectMs: 3000 });
  let trading = true, gifts = 0;
  const traders = ACCOUNTS.map(async (auth) => {
    while (trading) {
      const session = await connect(["town", "table"][below(2)], `r${below(2)}`, auth).catch(() =>
        pause(100)
      );
      for (let left = session ? below(12) : 0; left > 0; left--) {
        if (
          (await session.act(below(60) ? "give" : "fail", { gold: 1 + below(20), pick: below(4) }))
            .ok
        ) gifts++;
        await pause(20);
      }
      session?.disconnect({ keepSeat: below(2) === 0 });
    }
  });
  for (let kill = 0; kill < Number(Deno.env.get("KILLS") ?? 3); kill++) {
    const [before, at] = [gifts, below(3)];
    await until(() => gifts > before + 15, "more trades", 60_000);
    nodes[at].kill("SIGKILL");
    nodes[at] = await start();
    if (kill === 1) await midway?.();
  }
  trading = false;
  await Promise.all(traders);

  const profiles: Loose[] = [];
  for (const auth of ACCOUNTS) {
    const session = await until(
      () => connect("table", auth, auth).catch(() => undefined),
      `${auth} to sign in`,
      60_000,
    );
    profiles.push(session.state.profile);
    session.disconnect({ keepSeat: true });
  }
  assertEquals(profiles.reduce((sum, { gold }) => sum + gold, 0), ACCOUNTS.length * START_GOLD);
  assert(profiles.some(({ gold }) => gold !== START_GOLD));
}

testWith("permissions", "gold adds up through kills of three workers", async () => {
  await using folder = await folderOf({});
  await tradeThroughKills(["--data", folder.path], {
    env: { [WORKER_VARIABLE]: "1:0" },
    stdin: "piped",
  });
});

testWith(
  ["nats-server", "postgresql"],
  "gold adds up through kills on NATS, and a crash of PostgreSQL",
  async () => {
    await using nats = await startNats();
    await using postgres = await startPostgres();
    await using lacking = new Child([...MODULES, "--port", "0", "--nats", nats.url]);
    assertEquals(await lacking.exited, 1);
    assertStringIncludes(lacking.stderr, "--database");
    await tradeThroughKills(
      ["--nats", nats.url, "--database", postgres.url],
      {},
      () => postgres.stop().then(postgres.start),
    );
  },
);
