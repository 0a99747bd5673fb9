import { forSeeds } from "tickwire/testing";
import { SqliteStore } from "../../server/store/sqlite/sqlite_store.ts";
import { assert, assertMatch, assertRejects } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";
import { RoomLedger } from "../../server/persistence/room_ledger.ts";
import { tradeGold } from "./gold.ts";

testWith(
  "permissions",
  "no trade, sign-in, transfer, queue, failure, crash or deploy changes the total of gold",
  async () => {
    const counts: Record<string, number> = {};
    await forSeeds(Number(Deno.env.get("SEEDS") ?? 60), (seed) => tradeGold(seed, counts));
    for (
      const what of [
        "gift",
        "replaced",
        "room_failed",
        "room_closed",
        "granted",
        "kicked",
        "transferred",
        "matched",
      ]
    ) {
      assert(counts[what] > 10, `Only ${counts[what]} of ${what}`);
    }
  },
);

// Here a suspect room is woken just before its tick is due, and writes take no time.
testWith("permissions", "a trial that starts early still runs its tick", () => tradeGold(393));

const FAULTS: [what: string, Class: Loose, method: string, fault: Loose][] = [
  [
    "a last write that waits in the store is not looked for",
    SqliteStore,
    "pendingEvent",
    () => Promise.resolve(),
  ],
  ["a room that has a profile denies it", RoomLedger, "held", () => undefined],
];

for (const [what, { prototype }, method, fault] of FAULTS) {
  testWith("permissions", `the count of gold fails if ${what}`, async () => {
    const original = prototype[method];
    prototype[method] = fault;
    try {
      const { message } = await assertRejects(
        () => forSeeds(300, (seed) => tradeGold(seed)),
        Error,
      );
      assertMatch(message, /Gold was made or lost|boards and the profiles disagree|in two rooms/);
    } finally {
      prototype[method] = original;
    }
  });
}
