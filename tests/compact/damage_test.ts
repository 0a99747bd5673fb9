import * as fc from "fast-check";
import type { SocketListener } from "tickwire/client";
import { simulate } from "tickwire/testing";
import { startSession } from "../../client/session.ts";
import { VirtualClock } from "../../testing/virtual_clock.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { DEFAULTS, zoo } from "./zoo.ts";

const game = zoo({ ...DEFAULTS, sight: true });
const match = simulate(game);
const player = match.join();
match.step(12);
const [hello, ...snapshots] = match.link(player).received as [string, ...Uint8Array[]];

/** What a new session makes of `last`, in place of snapshot `index`. */
function outcome(index: number, last: Uint8Array) {
  let server!: SocketListener;
  const session = startSession(game.schema, {
    url: "ws://recorded",
    room: "test",
    storage: null,
    clock: new VirtualClock(),
    dial(_, listener) {
      server = listener;
      return { send() {}, close() {} };
    },
  }, () => {});
  const look = () => {
    const { entities, state, tick, bounds } = session;
    return { entities: [...entities.values()].map((it) => ({ ...it })), state, tick, bounds };
  };
  server.open();
  for (const message of [hello, ...snapshots.slice(0, index)]) server.message(message);
  const before = look();
  const sent = session.stats.bytesSent;
  server.message(last);
  // Only a request for a fresh start is sent while the clock stands still.
  const refused = session.tick === before.tick && session.stats.bytesSent > sent;
  return { before, after: look(), refused };
}

Deno.test("a snapshot that is cut anywhere is refused, or lacks only whole sections", () => {
  for (const index of [1, 4]) {
    const whole = outcome(index, snapshots[index]);
    assert(!whole.refused && whole.after.tick > whole.before.tick);
    let accepted = 0;
    for (let length = 0; length < snapshots[index].length; length++) {
      const { before, after, refused } = outcome(index, snapshots[index].subarray(0, length));
      if (refused) assertEquals(after, before, `cut at ${length}`);
      else {
        assertEquals(after.entities, whole.after.entities, `cut at ${length}`);
        accepted++;
      }
    }
    assert(accepted <= 2, "there are two sections at most");
  }
});

Deno.test("a corrupt snapshot never throws, and leaves no trace if it is refused", async () => {
  let refusals = 0;
  const flips = fc.array(fc.nat(), { minLength: 1, maxLength: 4 });
  const property = fc.property(fc.integer({ min: 1, max: 6 }), flips, (index, flips) => {
    const bytes = snapshots[index].slice();
    for (const bit of flips) bytes[(bit >>> 3) % bytes.length] ^= 1 << (bit & 7);
    const { before, after, refused } = outcome(index, bytes);
    if (refused) assertEquals(after, before);
    for (const entity of after.entities) {
      assert(Object.values(entity).every((it) => typeof it !== "number" || Number.isFinite(it)));
    }
    refusals += Number(refused);
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
  assert(refusals > 100, `only ${refusals} were refused`);
});

Deno.test("after a snapshot that it cannot read, a client gets a fresh start", () => {
  const match = simulate(game);
  const session = match.join();
  match.link(session).injectToClient(snapshots[3].subarray(0, 20));
  match.until(() => session.stats.resyncs === 1);
  match.step(5);
  match.assertInSync();
});

Deno.test("a section that the client does not know is skipped", () => {
  const extended = Uint8Array.of(...snapshots[2], 200, 3, 1, 2, 3);
  assertEquals(outcome(2, extended), outcome(2, snapshots[2]));
});
