import { SlowLink } from "../../static/network/slow_link.ts";
import { VirtualClock } from "../../testing/virtual_clock.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";

testWith("permissions", "a slow link delays messages and keeps their order", async () => {
  await using echo = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const { socket, response } = Deno.upgradeWebSocket(request);
    socket.onmessage = ({ data }) => data === "bye" ? socket.close() : socket.send(data);
    return response;
  });
  const clock = new VirtualClock();
  const afterSomeTime = (done: () => boolean) => until(() => clock.run(5, done));
  const link = Object.assign(new SlowLink(clock), { latencyMs: 100, jitterMs: 100 });
  const heard: unknown[] = [];
  const socket = link.dial(`ws://127.0.0.1:${echo.addr.port}`, {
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
  link.latencyMs = link.jitterMs = 0;
  socket.send("bye");
  await afterSomeTime(() => heard.includes("close"));
  assertEquals(heard, ["open", ...sent, "close"]);
});
