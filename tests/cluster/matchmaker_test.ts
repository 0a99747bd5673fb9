import { defineGame, defineSchema } from "tickwire";
import { Matchmaker } from "../../server/matchmaking/matchmaker.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { localCluster } from "./rig.ts";

const table = (name: string, rules = {}) =>
  defineGame(defineSchema({ name, tickRate: 0 }), { seats: 4, ...rules });

testWith("permissions", "a burst of seekers on three nodes", async (t) => {
  await using cluster = await localCluster({
    games: [table("open"), table("rationed", { seatsPerAddress: 1 })],
    trustProxy: ["127.0.0.1"],
  });
  const nodes = [await cluster.add(), await cluster.add(), await cluster.add()];
  const questions = () => nodes.flatMap((it) => it.calls).filter((it) => it === "ask").length;
  const burst = (game: string, length: number, addressOf: (at: number) => number) =>
    Promise.all(Array.from({ length }, async (_, at): Promise<Loose> => {
      const address = `192.0.2.${addressOf(at)}`;
      const init = { method: "POST", body: "{}", headers: { "x-forwarded-for": address } };
      const response = await fetch(`${nodes[at % 3].url}/api/games/${game}/match`, init);
      return { ...await response.json(), address };
    }));

  await t.step("is seated in full rooms, without a survey for each", async () => {
    const seats = await burst("open", 160, (at) => at + 1);
    assertEquals(seats.filter((it) => !it.token), []);
    assertEquals(new Set(seats.map((it) => it.token)).size, 160);
    const rooms = Map.groupBy(seats, (it) => it.url);
    assertEquals([...rooms.values()].map((it) => it.length), Array(40).fill(4));
    assertEquals(new Set(seats.map((it) => cluster.at(it.url))).size, 3);
    // A survey is two questions, so one for each seeker would be 320 by itself.
    assert(questions() < 320, `${questions()} questions`);
  });

  await t.step("is held to the seat ration", async () => {
    const asked = await burst("rationed", 24, (at) => 201 + at % 3);
    const seats = asked.filter((it) => it.token);
    assertEquals(seats.map((it) => it.address).sort(), [201, 202, 203].map((n) => `192.0.2.${n}`));
    assertEquals(new Set(seats.map((it) => it.room)).size, 1);
    assertEquals(asked.filter((it) => it.code === "address").length, 21);
  });
});

/** A matchmaker whose one node notes each party, and seats its first seeker once it is let go. */
function stalled(clock = { now: () => 0 }) {
  const parties: string[][] = [];
  const stall = Promise.withResolvers<void>();
  const matchmaker = new Matchmaker({ game: () => table("open") } as Loose, {
    offers: () => Promise.resolve([{ freeSeats: 4, rationed: false, node: "node" }]),
    async reserve({ applicant, behind }: Loose) {
      parties.push([applicant.address, ...behind.map((it: Loose) => it.applicant.address)]);
      await stall.promise;
      return { room: "r", token: applicant.address, behind: [] };
    },
  } as Loose, clock as Loose);
  const seek = (address: string, data = "") =>
    matchmaker.match({ game: "open", variation: 1, applicant: { address, data } } as Loose)
      .then(({ token }) => token, ({ code, extra }) => [code, extra.retry]);
  return { parties, seek, letGo: stall.resolve };
}

Deno.test("a seeker who has queued for over 3.5 s is refused, and takes no seat", async () => {
  let nowMs = 0;
  const { parties, seek, letGo } = stalled({ now: () => nowMs });
  const first = seek("first");
  await until(() => parties.length === 1);
  const late = seek("late");
  nowMs = 1;
  const inTime = seek("in time");
  nowMs = 3501;
  letGo();
  assertEquals(await Promise.all([first, late, inTime]), [
    "first",
    ["rate_limited", true],
    "in time",
  ]);
  assertEquals(parties, [["first"], ["in time"]]);
  assertEquals(await seek("next"), "next");
});

Deno.test("seekers with much data go in smaller parties, and those left out get a turn", async () => {
  const { parties, seek, letGo } = stalled();
  letGo();
  const seats = await Promise.all([..."abcd"].map((it) => seek(it, "x".repeat(50_000))));
  assertEquals(seats, [..."abcd"]);
  assertEquals(parties.map((it) => it.join("")), ["abc", "bcd", "cd", "d"]);
});
