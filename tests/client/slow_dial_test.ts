import { slowDial } from "tickwire/client";
import { VirtualClock } from "../../testing/virtual_clock.ts";
import { assert, assertEquals, assertThrows } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";

testWith("permissions", "a slow link delays messages and keeps their order", async () => {
  await using echo = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const { socket, response } = Deno.upgradeWebSocket(request);
    socket.onmessage = ({ data }) => data === "bye" ? socket.close() : socket.send(data);
    return response;
  });
  const clock = new VirtualClock();
  const afterSomeTime = (done: () => boolean) => until(() => clock.run(5, done));
  const link = { roundTripMs: 150, jitterMs: 25 };
  const heard: unknown[] = [];
  const socket = slowDial(link, clock)(`ws://127.0.0.1:${echo.addr.port}`, {
    open: () => heard.push("open"),
    message: (data) => heard.push(data),
    close: () => heard.push("close"),
  });
  await afterSomeTime(() => heard.length > 0);

  const sent = Array.from({ length: 50 }, (_, count) => String(count));
  const startMs = clock.now();
  for (const message of sent) socket.send(message);
  await afterSomeTime(() => heard.length > 1);
  assert(clock.now() - startMs >= 98, "the first echo came too soon");

  // Even with the delay turned off, nothing overtakes what is still waiting.
  link.roundTripMs = link.jitterMs = 0;
  socket.send("bye");
  await afterSomeTime(() => heard.includes("close"));
  assertEquals(heard, ["open", ...sent, "close"]);
});

Deno.test("slowDial names a latency that makes no sense", () => {
  assertThrows(() => slowDial({ roundTripMs: -1 }), RangeError, "roundTripMs must be a number");
  assertThrows(() => slowDial({ latencyMs: 100 } as never), Error, "latencyMs");
});
