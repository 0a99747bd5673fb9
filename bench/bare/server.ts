/**
 * What the sockets alone cost: `Deno.serve` with no game. It sends each client a fixed message a
 * tick, on Tickwire's beat, and drops whatever it receives. No server on these sockets can do less.
 *
 * @module
 */
import { ticked } from "../probe.ts";
import { BEAT_MS } from "../../server/rooms/scheduler.ts";
import { givenWorkload } from "../workloads.ts";

const { rooms: roomCount, tickRate } = givenWorkload();
const beatsPerTick = Math.round(1000 / tickRate / BEAT_MS);
const rooms = Array.from({ length: roomCount }, (): WebSocket[] => []);
/** As long as Tickwire's in `rooms`. */
const message = new Uint8Array(20);

function beat(count: number, startMs: number): void {
  for (let room = count % beatsPerTick; room < rooms.length; room += beatsPerTick) {
    ticked(room);
    for (const socket of rooms[room]) socket.send(message);
  }
  const delayMs = startMs + (count + 1) * BEAT_MS - performance.now();
  setTimeout(beat, Math.max(0, Math.round(delayMs)), count + 1, startMs);
}

Deno.serve({
  hostname: "127.0.0.1",
  port: 0,
  onListen: ({ port }) => console.log(`Listening on http://127.0.0.1:${port}`),
}, (request) => {
  const room = rooms[Number(new URL(request.url).pathname.slice(1))];
  const { socket, response } = Deno.upgradeWebSocket(request);
  socket.binaryType = "arraybuffer";
  socket.addEventListener("open", () => room.push(socket));
  socket.addEventListener("message", () => {});
  return response;
});
beat(0, performance.now());
