/**
 * A player that sends what a `GameSession` would, on a bare TCP stream, and throws away what it is
 * sent. It costs the load a few microseconds a tick, so that one core can fill the server's.
 *
 * @module
 */
import { Buffer } from "node:buffer";
import { SendQueue } from "../../client/connection/send_queue.ts";
import { REVISION } from "../../wire/protocol/sim_events.ts";
import type { Client, Ticket } from "../driver.ts";
import { schema } from "./schema.ts";

/** The kernel holds what arrives between two reads. */
const READ_EVERY_TICKS = 15;
const LEAD_TICKS = 2;
/** It cannot see the parts of its first view, so for this long it acknowledges all that there may be. */
const STREAMING_TICKS = 30;

const layout = schema["~layout"];
const discarded = new Uint8Array(1 << 20);

export async function connectLightly({ url, room, traffic }: Ticket): Promise<Client> {
  const { hostname, port, host } = new URL(url);
  const stream = await Deno.connect({ hostname, port: Number(port) });
  stream.setNoDelay();
  const fail = (why: unknown): never => {
    console.error(`A client was disconnected: ${why}`);
    Deno.exit(1);
  };
  const write = (bytes: Uint8Array): void =>
    void stream.write(bytes).then((count) => count === bytes.length || fail("a short write"), fail);
  const read = async (): Promise<number> =>
    await stream.read(discarded) ?? fail("the stream ended");
  const send = (data: string | Uint8Array): void => {
    const payload = typeof data === "string" ? Buffer.from(data) : data;
    // A short frame, with a mask of zero.
    const frame = new Uint8Array(6 + payload.length);
    frame.set([payload === data ? 0x82 : 0x81, 0x80 | payload.length]);
    frame.set(payload, 6);
    write(frame);
    traffic.messagesUp++;
  };

  write(Buffer.from(
    `GET /play/bench/room${room} HTTP/1.1\r\nHost: ${host}\r\nUpgrade: websocket\r\n` +
      "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n" +
      "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
  ));
  const join = {
    type: "join",
    format: "compact",
    revision: REVISION,
    brief: true,
    variation: room,
  };
  send(JSON.stringify(join));
  const helloTick = await readHello(stream);
  const helloAtMs = performance.now();

  const queue = new SendQueue(layout, "compact", send);
  let played = 0, reading = false;
  return {
    self: undefined,
    play(stick, aim) {
      const nowMs = performance.now();
      const tick = helloTick + Math.floor((nowMs - helloAtMs) / layout.tickMs);
      if (++played <= STREAMING_TICKS && played % 5 === 0) send('{"type":"received","part":1e9}');
      queue.offerInput({ ...stick, aim }, 0, nowMs);
      queue.offerAck(tick, nowMs);
      queue.flush(tick + LEAD_TICKS);
      if (reading || (played + stream.localAddr.port) % READ_EVERY_TICKS !== 0) return;
      reading = true;
      read().then((count) => (traffic.bytesDown += count, reading = false), fail);
    },
    watch() {
      throw new Error("A light client decodes nothing");
    },
    drop: () => stream.close(),
  };
}

/** Gives its tick. Throws unless it gives a seat. */
async function readHello(stream: Deno.Conn): Promise<number> {
  const chunk = Buffer.alloc(16 << 10);
  for (let text = "";;) {
    const count = await stream.read(chunk);
    text += chunk.toString("latin1", 0, count ?? 0);
    const tick = /"tick":(\d+)/.exec(text)?.[1];
    if (tick && text.includes('"you":{')) return Number(tick);
    if (count === null || text.length > 1 << 20) {
      throw new Error(`A client got no seat: ${text.slice(0, 500)}`);
    }
  }
}
