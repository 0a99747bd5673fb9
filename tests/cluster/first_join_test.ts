import type { Dial } from "../../client/session_types.ts";
import { ReconnectingSocket } from "../../client/connection/reconnecting_socket.ts";
import { RoomLocator } from "../../client/connection/room_locator.ts";
import { VirtualClock } from "../../testing/virtual_clock.ts";
import { assertEquals } from "../support/assert.ts";

const HELLO = { type: "hello" };
const refusal = (code: string, url?: string) => ({
  type: "error",
  fatal: true,
  retry: true,
  code,
  url,
});
const RESTARTING = refusal("restarting");
const TO_B = refusal("moved", "ws://b/play/g/r");

/** Joins through `ws://a`. Each socket gets the next answer, or else the last; `null` is no server. */
function join(...answers: (object | null)[]) {
  const clock = new VirtualClock();
  const hosts: string[] = [];
  let outcome: string | undefined;
  const dial: Dial = (url, listener) => {
    const answer = answers[Math.min(hosts.push(new URL(url).host), answers.length) - 1];
    clock.after(1, answer ? listener.open : listener.close);
    return {
      send: () => clock.after(1, () => listener.message(JSON.stringify(answer))),
      close() {},
    };
  };
  const locator = new RoomLocator("g", undefined, { url: "ws://a", room: "r", storage: null });
  new ReconnectingSocket(locator, dial, clock, 60_000, {
    hello: () => outcome = "hello",
    ended: ({ code }) => outcome = code,
    received() {},
    message() {},
    dropped() {},
    queued() {},
    conflictWith: () => undefined,
  }).open();
  clock.run(60_000, () => outcome !== undefined);
  return [outcome, hosts.join("")];
}

Deno.test("a first join outlasts a node that is stopping", () => {
  assertEquals(join(TO_B, RESTARTING, HELLO), ["hello", "aba"]);
  assertEquals(join(TO_B, null, HELLO), ["hello", "aba"]);
  // One address, as behind a proxy.
  assertEquals(join(RESTARTING, HELLO), ["hello", "aa"]);
});

Deno.test("a first join does not go on for ever", () => {
  assertEquals(join(null), ["socket_failed", "a"]);
  assertEquals(join(RESTARTING), ["restarting", "aaaaa"]);
  assertEquals(join(TO_B)[0], "moved");
});
