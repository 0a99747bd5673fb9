import { GameSession } from "tickwire/client";
import { MemoryStorage, relayTest, vault } from "../hosting/rig.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { type Loose, RawClient, startServer } from "../support/server.ts";

const authenticate = ({ auth }: Loose) => ({ account: auth?.user ?? null });

relayTest("a stored token serves only the identity that got it", vault(), async (rig) => {
  const storage = new MemoryStorage();
  const visit = async (options: Loose) => {
    const { session } = await rig.join({ storage, ...options });
    session.disconnect({ keepSeat: true });
    return [session.player, session.state.data.account];
  };
  assertEquals(await visit({ auth: { user: "ann", password: "hunter2" } }), [0, "ann"]);
  assertEquals(await visit({ auth: { password: "hunter2", user: "ann" } }), [0, "ann"]);
  assert(![...storage.values()].join().includes("hunter2"));
  assertEquals(await visit({ auth: { user: "bo" } }), [1, "bo"]);
  assertEquals(await visit({}), [2, null]);
  for (const ticket of [1, 2]) {
    assertEquals(await visit({ auth: { user: "cy", ticket } }), [3, "cy"]);
  }
}, { authenticate });

let signedIn = "";
relayTest("a page that signs in by cookie says who it is with `identity`", vault(), async (rig) => {
  const storage = new MemoryStorage();
  const seats = [];
  for (signedIn of ["ann", "ann", "bo"]) {
    const { session } = await rig.join({ storage, identity: signedIn });
    session.disconnect({ keepSeat: true });
    seats.push([session.player, session.state.data]);
  }
  assertEquals(seats, [[0, "ann"], [0, "ann"], [1, "bo"]]);
}, { authenticate: () => signedIn });

testWith("permissions", "a junk token cannot tell a private room from an absent one", async () => {
  await using server = await startServer({ games: [vault()] });
  using owner = await RawClient.join(`${server.url}/play/vault/there`, { private: true });
  await owner.first();
  for (const extra of [{}, { schema: "00000000" }, { role: "watch" }, { role: "create" }]) {
    const answers = [];
    for (const room of ["there", "absent"]) {
      using client = await RawClient.join(`${server.url}/play/vault/${room}`, {
        token: "junk",
        ...extra,
      });
      answers.push(await client.first());
    }
    assertEquals([answers[0].code, answers[0]], ["bad_token", answers[1]]);
  }
});

testWith(
  "permissions",
  "an authenticate that returns nothing admits, and is warned of once",
  async () => {
    const logs: Loose[] = [];
    const users = new Map([["ann", { rank: 1 }]]);
    await using server = await startServer({
      games: [vault()],
      authenticate: ({ auth }) => users.get(auth as string),
      log: (entry) => logs.push(entry),
    });
    const warnings = [];
    for (const auth of ["ann", "nobody", "nor me"]) {
      using client = await RawClient.join(`${server.url}/play/vault/r`, { auth });
      assertEquals((await client.first()).type, "hello");
      warnings.push(
        logs.filter(({ level, message }) => level === "warn" && /return false/.test(message))
          .length,
      );
    }
    assertEquals(warnings, [0, 1, 1]);
  },
);

testWith(
  "permissions",
  "a published replay shows players' data to the operator alone",
  async () => {
    const adminToken = "correct-horse-battery";
    const view = (_: Loose, viewer: Loose, { players }: Loose) => ({
      own: viewer?.data ?? null,
      players,
    });
    const games = [vault({ publishRecordings: true, view })];
    await using server = await startServer({ games, authenticate, adminToken });
    const player: Loose = await GameSession.connect("vault", {
      url: server.url,
      room: "r",
      auth: { user: "ann@example.com" },
    });
    for (const name of ["add", "finish"]) await player.act(name);
    const { id } = await until(async () =>
      (await (await fetch(`${server.url}/api/recordings`)).json()).recordings[0]
    );
    const shown = [];
    for (const auth of [undefined, { adminToken }]) {
      using client = await RawClient.join(`${server.url}/replay/play/vault/${id}`, { auth });
      client.send({ type: "playback", paused: true, tick: 1, eyes: 0, inspect: true });
      await until(() => client.events("hello").find(({ you }) => you?.player === 0));
      shown.push(JSON.stringify(client.messages).includes("ann@example.com"));
    }
    assertEquals(shown, [false, true]);
  },
);
