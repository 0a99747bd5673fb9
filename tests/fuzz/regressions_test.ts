/** What fuzzing has found. The lying server here could be a player who hosts. */
import { simulate } from "tickwire/testing";
import { CompactReader } from "../../client/mirror/compact_reader.ts";
import { compareCheckpoints } from "../../arena/save/compare.ts";
import { decodeRecording, encodeRecording } from "../../arena/replay/file.ts";
import { headOf } from "../../server/net/node_http.ts";
import { FormatError } from "../../wire/storage/envelope.ts";
import { BitWriter } from "../../wire/bits.ts";
import { WireError } from "../../wire/errors.ts";
import { PositionFrameWriter, SNAPSHOT_TAG } from "../../wire/protocol/frames.ts";
import {
  assert,
  assertEquals,
  assertRejects,
  assertStringIncludes,
  assertThrows,
} from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { sandbox } from "./game.ts";

const game = sandbox(20);

function plainClient() {
  const match: Loose = simulate(game);
  const session = match.join({ format: "plain" });
  match.step(3);
  const heard: Loose[] = [];
  session.on("warning", (warning: Loose) => heard.push(warning));
  session.on("disconnected", ({ reason }: Loose) => heard.push(reason));
  const tell = (message: unknown) => {
    const data = message instanceof Uint8Array ? message : JSON.stringify(message);
    match.link(session).injectToClient(data);
    match.wait(1);
  };
  return { match, session, heard, tell, hello: JSON.parse(match.link(session).received[0]) };
}

function frameAt(x: number) {
  const { bytes, positions } = new PositionFrameWriter().begin(200, 1);
  positions[0] = x;
  return bytes;
}

Deno.test("a hello whose clock would hang the client, or fill its memory, ends the session", () => {
  const lies: Record<string, (hello: Loose) => unknown> = {
    timeMs: (hello) => hello.timeMs = 2 ** 59,
    tick: (hello) => hello.tick = 2 ** 53,
    tickRate: (hello) => hello.schema.tickRate = 1e8,
    sendEvery: (hello) => hello.schema.sendEvery = 0,
    state: (hello) => hello.state = null,
  };
  for (const [field, lie] of Object.entries(lies)) {
    const { session, heard, tell, hello } = plainClient();
    lie(hello);
    tell(hello);
    assertEquals([session.status, heard[0].code], ["closed", "bad_message"]);
    assertStringIncludes(heard[0].message, `${field} must be`);
  }
});

Deno.test("a snapshot's tick cannot be too large to count on from", () => {
  const out = new BitWriter();
  for (const word of [SNAPSHOT_TAG, 0, 0]) out.bits(word, 32);
  out.flag(false);
  out.gamma(0);
  out.flag(true);
  out.unsigned(2 ** 53 - 1);
  out.flag(false);
  const reader = new CompactReader(game.schema["~layout"]);
  assertThrows(() => reader.read(out.view()), WireError, "impossible tick");
});

Deno.test("a plain message of the wrong shape is a warning and a fresh start, not a throw", () => {
  const messages = [
    { type: "entity_created" },
    { type: "entity_created", entity: { id: 9, kind: "mote", owner: "me" } },
    { type: "entity_removed", id: { toString: 0 } },
    { type: "entities_changed", changes: 1 },
    { type: "entities_changed", changes: [null] },
    { type: "state_changed", removed: [] },
    { type: "state_changed", state: {} },
    { type: "state_changed", state: {}, removed: [{ toString: 0 }] },
    frameAt(NaN),
  ];
  for (const message of messages) {
    const { match, session, heard, tell } = plainClient();
    tell(message);
    match.until(() => session.stats.resyncs === 1);
    assertEquals(heard.map((it) => it.code), ["bad_message"]);
    match.assertInSync();
  }
});

Deno.test("a coordinate too large for a plain frame saturates", () => {
  const { session, heard, tell } = plainClient();
  tell(frameAt(-1e300));
  const [{ x }] = session.all("hero");
  assert(Number.isFinite(x) && x < -1e38, `x is ${x}`);
  assertEquals(heard, []);
});

Deno.test("a recording whose trace follows what is no field's name is damaged", async () => {
  const recording: Loose = await decodeRecording(await plainClient().match.record());
  const { followed, changes } = recording.trace;
  for (const name of [{ toString: 0 }, "constructor"]) {
    const trace = { changes, followed: { ...followed, hero: followed.hero.with(0, name) } };
    const file = await encodeRecording({ ...recording, trace });
    await assertRejects(() => decodeRecording(file), FormatError, "its trace");
  }
});

Deno.test("a request's target cannot change its host", () => {
  const incoming: Loose = { url: "x:.other.test", rawHeaders: ["Host", "a.test"], socket: {} };
  assertEquals(headOf(incoming, false).url.href, "http://a.test/.other.test");
});

Deno.test("a hello whose position has no precision ends the session", () => {
  const { heard, tell, hello } = plainClient();
  delete hello.schema.entities.hero.x.precision;
  tell(hello);
  assertStringIncludes(heard[0].message, "a precision must be");
});

Deno.test('a keyframe with a kind called "constructor" differs, and does not throw', async () => {
  const { keyframes } = await decodeRecording(await plainClient().match.record());
  const real = keyframes.at(-1)!.load();
  const forged = { ...real, tables: { constructor: real.tables.hero } };
  assertEquals(compareCheckpoints(forged, real)?.field, "(exists)");
});
