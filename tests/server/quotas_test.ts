import * as fc from "fast-check";
import { TokenBucket } from "../../server/base/token_bucket.ts";
import { MeteredSocket } from "../../server/gateway/metered_socket.ts";
import { Quotas } from "../../server/gateway/quotas.ts";
import { TrafficCounters } from "../../server/metrics/traffic.ts";
import { closeWithError, Refusal } from "../../wire/protocol/connection.ts";
import { assert, assertEquals, assertThrows } from "../support/assert.ts";
import { ManualClock } from "./fixtures.ts";
import { LIMITS } from "../../server/base/limits.ts";
import { SendBudget } from "../../server/gateway/send_budget.ts";
import { createLogger } from "../../server/base/log.ts";

const at = (n: number) => ({ network: `network ${n}`, loopback: false });
const LOOPBACK = { network: "127.0.0.1", loopback: true };

Deno.test("an allowance passes all that keeps to its rate, and no more than a burst beyond", () => {
  const property = fc.property(fc.array(fc.nat(30), { size: "+2" }), (gaps) => {
    const [greedy, steady] = [new TokenBucket(100), new TokenBucket(100)];
    let [nowMs, spent] = [0, 0];
    for (const gapMs of gaps) {
      nowMs += gapMs;
      while (greedy.spend(1, 1000, nowMs)) spent++;
      assertEquals(spent, 101 + nowMs - gaps[0]);
      for (let i = 0; i < gapMs; i++) assert(steady.spend(1, 1000, nowMs));
    }
  });
  fc.assert(property, { seed: 8, numRuns: 50 });
});

Deno.test("the addresses that are counted are bounded, and everything drains to zero", () => {
  const clock = new ManualClock();
  const quotas = new Quotas({ addresses: 10, connectionsPerAddress: 3 }, clock);
  const releases = [];
  for (let n = 0; n < 13; n++) {
    const account = quotas.usageOf(at(n));
    quotas.request(account);
    releases.push(quotas.connection(account), quotas.room(at(n)), quotas.stream(at(n))!);
  }
  assertThrows(() => quotas.connection(quotas.usageOf(at(99))), Refusal, "connectionsPerAddress");
  clock.advance(60_000);
  assertEquals(quotas.counts, { connections: 13, rooms: 13, streams: 13, addresses: 10 });
  for (const release of [...releases, ...releases]) release();
  assertEquals(quotas.counts, { connections: 0, rooms: 0, streams: 0, addresses: 0 });
  assertEquals(clock.timers.size, 0);
});

Deno.test("leaving and coming back does not refill an address's allowance", () => {
  const clock = new ManualClock();
  const quotas = new Quotas({ requestsPerSecondPerAddress: 1 }, clock);
  const request = () => quotas.request(quotas.usageOf(at(1)));
  for (let i = 0; i < 11; i++) request();
  clock.advance(2000);
  request();
  request();
  assertThrows(request, Refusal, "requestsPerSecondPerAddress");
});

Deno.test("loopback is exempt from just the per-address limits that were not set", () => {
  const quotas = new Quotas({ roomsPerAddress: 2000 }, new ManualClock());
  for (let i = 0; i < 5000; i++) {
    quotas.request(quotas.usageOf(LOOPBACK));
    quotas.connection(quotas.usageOf(LOOPBACK));
    assert(quotas.stream(LOOPBACK));
  }
  for (let i = 0; i < 2000; i++) quotas.room(LOOPBACK);
  assertThrows(() => quotas.room(LOOPBACK), Refusal, "(roomsPerAddress)");
});

Deno.test("a refusal is counted by its code, whoever gives it, under few labels", () => {
  const clock = new ManualClock();
  const traffic = new TrafficCounters();
  const account = new Quotas({}, clock).usageOf(LOOPBACK);
  const socket = () =>
    new MeteredSocket(
      { send() {}, close() {}, backlog: 0 },
      account,
      clock,
      traffic,
      new SendBudget({ clock, limits: LIMITS, log: createLogger({}) }),
    );
  const twice = socket();
  for (const it of [twice, twice, socket()]) closeWithError(it, new Refusal("kicked", "Out"));
  socket().send(JSON.stringify({ type: "game_event", data: { type: "error", code: "no" } }));
  socket().receive(new Uint8Array(1 << 20));
  assertEquals([...traffic.refusals], [["kicked", 2], ["too_large", 1]]);
  for (let i = 0; i < 1000; i++) traffic.refused(`code${i}`);
  assertEquals(traffic.refusals.size, 65);
});
