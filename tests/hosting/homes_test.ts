import { defineGame, defineSchema, t } from "tickwire";
import { closeRoom, hostState } from "tickwire/host";
import { connectWith } from "../../client/host/connect.ts";
import dice from "../../games/dice/game.ts";
import { diceInPlay, lowestRaises } from "../../games/dice/shared.ts";
import { Device } from "../../testing/simulated_link.ts";
import { SimulatedServer } from "../../testing/simulated_server.ts";
import { assert, assertEquals, assertNotEquals, assertRejects } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { MemoryStorage, relayTest, Rig, vault } from "./rig.ts";

type Script = (rig: Rig, sessions: Loose[]) => Promise<unknown>;

async function play(home: string, game: Loose, people: number, seed: number, script: Script) {
  const rig = new Rig(game);
  const random = () => (seed = seed * 48_271 % 2_147_483_647) / 2_147_483_647;
  const entropy = (bytes: number) => Uint8Array.from({ length: bytes }, () => random() * 256);
  if (home === "player") await rig.serve();
  const server = home === "server" &&
    new SimulatedServer(game, { id: "r", variation: 0 }, rig.clock, random);
  const sessions = [];
  while (sessions.length < people) {
    const device = server
      ? new Device(rig.clock, () => 0.5, server.acceptor(null), 1)
      : rig.device();
    device.set({});
    const where = home !== "offline" && { url: "http://relay.test", host: home };
    const options: Loose = { ...where, room: "r", dial: device.dial, clock: device.clock };
    sessions.push(await rig.finish(connectWith(entropy, game, options)));
  }
  return await script(rig, sessions);
}

/** Everyone makes the least raise, and challenges the third bid. Gives every reveal and the winner. */
const diceMatch: Script = async (rig, sessions) => {
  const [first] = sessions;
  for (const name of ["addBot", "addBot", "start"]) await rig.finish(first.act(name));
  const reveals = [];
  while (first.state.phase !== "over") {
    const { turn, bids, seats, reveal, round } = first.state;
    if (reveal) reveals[round - 1] = reveal;
    const [raise] = lowestRaises(bids.at(-1), diceInPlay(seats), true);
    if (raise && bids.length < 3) sessions[turn]?.act("bid", raise);
    else sessions[turn]?.act("challenge");
    await rig.run(500);
  }
  assert(reveals.length >= 10);
  return { reveals, winner: first.state.winner };
};

const race = defineGame(
  defineSchema({
    name: "race",
    tickRate: 20,
    entities: { runner: { ...t.position() } },
    input: { push: t.u8() },
  }),
  {
    seats: 3,
    playerHosting: true,
    join: (world: Loose, player: Loose) => void world.spawn("runner", {}, { owner: player }),
    bot: () => ({ push: 2 }),
    step(world: Loose) {
      if (world.tick < 40) return;
      const runners = world.all("runner");
      for (const it of runners) it.x += world.random() * (1 + world.input(it.owner).push);
      if (world.tick === 140) world.close(runners.map((it: Loose) => [it.owner, it.x]));
    },
  } as Loose,
);

const raceMatch: Script = async (rig, sessions) => {
  const results: Loose[] = [];
  for (const session of sessions) {
    session.setInput({ push: 5 + session.player });
    session.on("disconnected", ({ result }: Loose) => results.push(result));
  }
  await rig.run(8000);
  assertEquals(results.length, sessions.length);
  assert(results[0].find(([owner]: Loose) => owner === 0)[1] > 200, "The held input counted");
  return results;
};

for (const [game, script] of [[dice, diceMatch], [race, raceMatch]] as Loose) {
  testWith("permissions", `a match of ${game.schema.name} ends the same in each home`, async () => {
    const alone = await play("server", game, 1, 41, script);
    assertEquals(await play("player", game, 1, 41, script), alone);
    assertEquals(await play("offline", game, 1, 41, script), alone);
    assertNotEquals(await play("offline", game, 1, 42, script), alone);
    const together = await play("server", game, 2, 41, script);
    assertEquals(await play("player", game, 2, 41, script), together);
  });
}

const OFFLINE = { url: undefined };

Deno.test("an idle offline game keeps its link, and opens no socket", async () => {
  const rig = new Rig(vault({ playerHosting: false }));
  const { session, link } = await rig.join(OFFLINE);
  const changes: unknown[] = [];
  session.on("status", (notice: unknown) => changes.push(notice));
  await rig.run(60_000);
  assertEquals([changes, session.isHost, link.up], [[], true, undefined]);
});

for (const tickRate of [0, 20]) {
  Deno.test(`at ${tickRate} Hz an offline game resumes until it is left`, async () => {
    const rig = new Rig(vault({ tickRate }));
    const storage = new MemoryStorage();
    const first = await rig.join({ ...OFFLINE, storage });
    await rig.act(first, "add");
    await rig.act(first, "arm");
    await rig.run(15_000);
    const [state, saved] = [first.session.state, hostState(first.session)];
    first.session.disconnect({ keepSeat: true });
    await rig.run(60_000);
    for (const source of [{ hostState: saved }, { storage }]) {
      const { session } = await rig.join({ ...OFFLINE, ...source });
      assertEquals(session.state, state);
      await rig.run(5200);
      assertEquals(session.state.rung, true);
      session.disconnect();
    }
    assertEquals((await rig.join({ ...OFFLINE, storage })).session.state.count, 0);
  });
}

Deno.test("a damaged offline save is refused once, and kept", async () => {
  const rig = new Rig(vault());
  const { session, storage } = await rig.join(OFFLINE);
  session.disconnect({ keepSeat: true });
  storage.set(storage.hostKey, "offline AAAA");
  await assertRejects(() => rig.join({ ...OFFLINE, storage }), Error, "not a checkpoint");
  await rig.join({ ...OFFLINE, storage });
  assert([...storage.values()].includes("offline AAAA"));
});

Deno.test("an offline game ends by its rules, by a kick or by closeRoom", async () => {
  const rig = new Rig(vault());
  const endings: [string, (session: Loose) => void][] = [
    ["room_closed", (session) => session.act("finish")],
    ["kicked", (session) => session.act("kick", { player: 0 })],
    ["room_closed", closeRoom],
  ];
  for (const [code, end] of endings) {
    const tab = await rig.join(OFFLINE);
    end(tab.session);
    await rig.run();
    assertEquals([tab.end.reason.code, tab.storage.size], [code, 0]);
  }
});

relayTest("a plain guest sees the entities that its host does", race, async (rig) => {
  const [host, guest] = await rig.party({ format: "plain" });
  await rig.run(4000);
  rig.clock.run(100, () => guest.session.tick === host.session.tick);
  assert(guest.session.all("runner").some((it: Loose) => it.x > 0));
  assertEquals([guest.session.all("runner"), guest.hosts], [host.session.all("runner"), []]);
});
