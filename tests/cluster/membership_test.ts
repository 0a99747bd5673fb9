import * as fc from "fast-check";
import type { Directory } from "../../server/store/directory.ts";
import { Membership } from "../../server/cluster/membership.ts";
import { SqliteDirectory } from "../../server/store/sqlite/sqlite_directory.ts";
import type { Logger } from "../../server/base/log.ts";
import { VirtualClock } from "../../testing/virtual_clock.ts";
import { assert, assertEquals, assertRejects } from "../support/assert.ts";

const leaseMs = 1000;
const log = { debug() {}, info() {}, warn() {}, error() {} } as unknown as Logger;
type Fault = "none" | "down" | "unanswered" | "slow";

/** Nodes on one virtual clock, which each reads at its own offset and rate. */
async function nodes(rates: number[]) {
  const time = new VirtualClock();
  const shared = new SqliteDirectory(":memory:");
  const all = [];
  for (const [at, rate] of rates.entries()) {
    const clock = {
      now: () => at * 1e9 + time.now() * rate,
      after: (delayMs: number, callback: () => void) => time.after(delayMs / rate, callback),
    };
    const node = { fault: "none" as Fault, heard: [] as string[] };
    const directory = new Proxy({} as Directory, {
      get: (_, name: "list") => async (...args: ["nodes"]) => {
        const { fault } = node;
        if (fault === "down") throw new Error("down");
        const result = await shared[name](...args);
        if (fault === "unanswered") throw new Error("unanswered");
        if (fault === "slow") await new Promise<void>((resolve) => time.after(700, resolve));
        return result;
      },
    });
    const membership = new Membership(directory, clock, log, {
      lapsed: () => node.heard.push("lapsed"),
      revoked: () => node.heard.push("revoked"),
      polled() {},
    });
    await membership.join(() => ({ address: "", url: "", games: {}, load: 0, leaseMs }));
    all.push(Object.assign(node, { membership }));
  }
  const members = all;
  /** Passes time, checking throughout that nobody relies on a lease that is gone. */
  async function pass(durationMs: number) {
    for (let passedMs = 0; passedMs < durationMs; passedMs += 25) {
      time.run(25);
      for (let turn = 0; turn < 40; turn++) await undefined;
      for (const { membership } of members) {
        const leased = await shared.get("nodes", membership.id);
        assert(leased || !membership.held, "A node relies on a lease that was removed");
      }
    }
  }
  return { all, pass, [Symbol.asyncDispose]: () => shared.close() };
}

const fault = fc.constantFrom<Fault>("none", "none", "down", "unanswered", "slow");
const spells = fc.array(fc.tuple(fc.nat(2), fault, fc.integer({ min: 25, max: 1500 })), {
  minLength: 4,
});

Deno.test("whatever fails, a node gives up its lease before it is removed, and all recover", async () => {
  await fc.assert(
    fc.asyncProperty(spells, async (spells) => {
      await using cluster = await nodes([1, 0.92, 1.08]);
      for (const [at, fault, durationMs] of spells) {
        cluster.all[at].fault = fault;
        await cluster.pass(durationMs);
      }
      for (const node of cluster.all) node.fault = "none";
      await cluster.pass(4 * leaseMs);
      for (const { membership } of cluster.all) assertEquals(membership.healthy.length, 3);
    }),
    { seed: 9, numRuns: 40 },
  );
});

Deno.test("that check fails for a clock that runs at a third of the speed", async () => {
  await using cluster = await nodes([1, 0.3]);
  cluster.all[1].fault = "down";
  await assertRejects(() => cluster.pass(2 * leaseMs), Error, "relies on a lease");
});

Deno.test("an outage that all suffer revokes nobody", async () => {
  await using cluster = await nodes([1, 1]);
  await cluster.pass(leaseMs);
  const [early, late] = cluster.all;
  early.fault = late.fault = "down";
  await cluster.pass(5 * leaseMs);
  const verdict = late.membership.confirm();
  early.fault = "none";
  await cluster.pass(leaseMs / 2);
  late.fault = "none";
  await cluster.pass(leaseMs);
  assertEquals([early.heard, late.heard, await verdict], [["lapsed"], ["lapsed"], true]);
});

Deno.test("a node that alone was away is revoked, and joins afresh", async () => {
  await using cluster = await nodes([1, 1]);
  const [away, other] = cluster.all;
  const { id } = away.membership;
  away.fault = "down";
  await cluster.pass(2 * leaseMs);
  const verdict = away.membership.confirm();
  assertEquals(other.membership.others, []);
  away.fault = "none";
  await cluster.pass(leaseMs);
  assertEquals([away.heard, await verdict], [["lapsed", "revoked"], false]);
  assert(away.membership.held && away.membership.id !== id);
});
