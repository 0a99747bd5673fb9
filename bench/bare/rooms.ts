/**
 * What sockets alone cost, with no game: each client is sent a fixed message a tick, all in one
 * wake-up, and whatever it sends is dropped. No server on the same sockets can do less.
 *
 * @module
 */
import { ticked } from "../probe.ts";
import { givenWorkload } from "../workloads.ts";

interface Socket {
  send(data: Uint8Array): void;
}

const { rooms: roomCount, tickRate } = givenWorkload();
const rooms = Array.from({ length: roomCount }, (): Socket[] => []);
/** As long as Tickwire's in `rooms`. */
const message = new Uint8Array(20);

/** Puts a socket in the room that its URL names. */
export function enter(url: URL, socket: Socket): void {
  rooms[Number(url.pathname.slice(1))].push(socket);
}

export function start(port: number, beforeTick?: () => void): void {
  const startMs = performance.now();
  function tick(count: number): void {
    beforeTick?.();
    for (let room = 0; room < rooms.length; room++) {
      ticked(room);
      for (const socket of rooms[room]) socket.send(message);
    }
    const delayMs = startMs + (count + 1) * 1000 / tickRate - performance.now();
    setTimeout(tick, Math.max(0, Math.round(delayMs)), count + 1);
  }
  tick(0);
  console.log(`Listening on http://127.0.0.1:${port}`);
}
