/**
 * What sockets alone cost, with no game: each client is sent a fixed message a tick, on Tickwire's
 * beat, and whatever it sends is dropped. No server on the same sockets can do less.
 *
 * @module
 */
import { ticked } from "../probe.ts";
import { givenWorkload } from "../workloads.ts";

/** As Tickwire's scheduler has it, which Bun's copy of this folder cannot import. */
const BEAT_MS = 1000 / 60;

interface Socket {
  send(data: Uint8Array): void;
}

const { rooms: roomCount, tickRate } = givenWorkload();
const beatsPerTick = Math.round(1000 / tickRate / BEAT_MS);
const rooms = Array.from({ length: roomCount }, (): Socket[] => []);
/** As long as Tickwire's in `rooms`. */
const message = new Uint8Array(20);

/** Puts a socket in the room that its URL names. */
export function enter(url: URL, socket: Socket): void {
  rooms[Number(url.pathname.slice(1))].push(socket);
}

export function start(port: number, beforeBeat?: () => void): void {
  const startMs = performance.now();
  function beat(count: number): void {
    beforeBeat?.();
    for (let room = count % beatsPerTick; room < rooms.length; room += beatsPerTick) {
      ticked(room);
      for (const socket of rooms[room]) socket.send(message);
    }
    const delayMs = startMs + (count + 1) * BEAT_MS - performance.now();
    setTimeout(beat, Math.max(0, Math.round(delayMs)), count + 1);
  }
  beat(0);
  console.log(`Listening on http://127.0.0.1:${port}`);
}
