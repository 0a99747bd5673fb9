import type { Dial, Notice, SessionError, SocketListener } from "tickwire/client";
import { simulate } from "tickwire/testing";
import { startSession } from "../../client/session.ts";
import { VirtualClock } from "../../testing/virtual_clock.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { counter, game } from "./fixtures.ts";

const label = (it: Notice) => it.type !== "update" ? it.type : it.full ? "full" : "delta";

Deno.test("the iterator gives a full update, deltas and events, then the disconnection", async () => {
  const match = simulate(game);
  const session = match.join();
  match.step();
  const notices = Array.fromAsync(session);
  session.act("add", { by: 2 });
  match.step(10);
  session.disconnect();
  const labels = [...new Set((await notices).map(label))];
  assertEquals(labels, ["full", "delta", "event", "status", "disconnected"]);
  assertEquals((await notices).at(-1), { type: "disconnected", clean: true });
  assertEquals((await Array.fromAsync(session)).map(label), ["full", "disconnected"]);
  assertEquals(await session.act("add", { by: 1 }), { ok: false, code: "disconnected" });
});

Deno.test("an iterator that falls far behind skips to a full update", async () => {
  const match = simulate(game);
  const session = match.join();
  const iterator = session[Symbol.asyncIterator]();
  match.step(1100);
  const { value } = await iterator.next();
  assert(value.full && value.tick > 1000);
});

Deno.test("a listener that disconnects keeps notices in order, with none after the end", () => {
  const match = simulate(game);
  const session = match.join();
  const heard: string[] = [];
  session.on("update", ({ state }) => state.sum > 0 && session.disconnect());
  for (const type of ["update", "event", "disconnected"] as const) {
    session.on(type, () => session.state.sum > 0 && heard.push(type));
  }
  session.act("add", { by: 1 });
  match.step(20);
  assertEquals(heard, ["update", "disconnected"]);
});

for (const fault of ["drop", "halfOpen"] as const) {
  Deno.test(`after a ${fault}, the session resumes its seat and its held input`, async () => {
    const match = simulate(game, { link: { roundTripMs: 80 } });
    const session = match.join();
    const statuses: string[] = [];
    session.on("status", ({ status }) => statuses.push(status));
    session.setInput({ push: 1 });
    const lost = session.act("add", { by: 1 });
    match.link(session)[fault]();
    assertEquals(await match.resolve(lost), { ok: false, code: "disconnected" });
    match.wait(2000);
    assertEquals([statuses, session.player], [["reconnecting", "connected"], 0]);
    assertEquals([match.world.all("dot").length, match.world.input(0).push], [1, 1]);
    match.assertInSync();
  });
}

Deno.test("redialling backs off to two seconds, and gives up after reconnectMs", () => {
  const match = simulate(game);
  const greeting = match.link(match.join({ format: "plain" })).received;
  const clock = new VirtualClock();
  const dialled: number[] = [];
  let first: SocketListener | undefined;
  const dial: Dial = (_url, listener) => {
    dialled.push(clock.now());
    first ??= listener;
    if (listener !== first) clock.after(0, listener.close);
    return { send() {}, close() {} };
  };
  const options = {
    url: "ws://unused",
    room: "test",
    format: "plain",
    reconnectMs: 20_000,
  } as const;
  const session = startSession(counter, { ...options, dial, clock }, () => {});
  let reason: SessionError | undefined;
  session.on("disconnected", (notice) => reason = notice.reason);
  first!.open();
  for (const message of greeting) first!.message(message);
  first!.close();
  clock.run(60_000, () => false);
  const gaps = dialled.slice(1).map((atMs, index) => atMs - dialled[index]);
  gaps.forEach((gap, index) => {
    const most = Math.min(2000, 100 * 2 ** index);
    assert(gap >= most / 2 - 1e-6 && gap <= most + 1e-6, `gap ${index} is ${gap} ms`);
  });
  assert(dialled.at(-1)! >= 20_000 && dialled.at(-1)! <= 22_000);
  assertEquals([session.status, reason?.code, reason?.refused], ["closed", "socket_failed", false]);
});
