/** Feeds one byte stream to the `ws` transport and to the polled one, with no network. */
import { Buffer } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { Duplex } from "node:stream";
import { PolledConnection } from "../../server/net/polled/polled_connection.ts";
import { READABLE, type Sockets, WRITABLE } from "../../server/net/polled/poller.ts";
import { WriteBatch } from "../../server/net/polled/write_batch.ts";
import type { Handlers, SocketReceiver } from "../../server/net/transport.ts";
import { wsUpgrader } from "../../server/net/ws_transport.ts";
import type { Connection } from "../../wire/protocol/connection.ts";
import type { Dice } from "../fuzz/dice.ts";

const MESSAGE_BYTES = 70_000;
const CLOSE_MS = 60_000;
const HEAD = { url: new URL("http://a/"), headers: new Headers(), remoteAddress: "" };
const REQUEST = {
  method: "GET",
  headers: {
    "upgrade": "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
  },
} as unknown as IncomingMessage;

/** All that either end can tell. */
export interface Transcript {
  /** What the receiver was told, in order. */
  heard: (string | Uint8Array | number)[];
  /** What the peer was sent after the handshake. */
  written: Uint8Array;
  /** Whether the server had ended its stream before the peer did. */
  ended: boolean;
  closings: number;
}

/** Echoes each message, and closes at one that is too long or says `bye`. */
function echo(connection: Connection, it: Transcript, ticking = false): SocketReceiver {
  const fits = (bytes: number) => bytes <= MESSAGE_BYTES || void connection.close();
  return {
    ticking,
    messageBytesMax: MESSAGE_BYTES,
    charge: (bytes) => !!fits(bytes) && it.heard.push(bytes) > 0,
    receive(data) {
      if (!fits(Buffer.byteLength(data))) return;
      it.heard.push(ticking ? data.slice() : data);
      connection.send(data);
      if (data === "bye") connection.close();
    },
    closed: () => it.closings++,
  };
}

const blank = (): Transcript => ({
  heard: [],
  written: new Uint8Array(),
  ended: false,
  closings: 0,
});
const settle = () => new Promise((resolve) => setImmediate(resolve));

/** Gives a function that plays chunks to `ws`, and then ends the stream. */
export async function wsPlayer() {
  let it: Transcript;
  const handlers = { socket: (connection: Connection) => echo(connection, it) } as unknown;
  const upgrader = await wsUpgrader(handlers as Handlers, CLOSE_MS);
  return async (chunks: Uint8Array[]) => {
    it = blank();
    const written: Uint8Array[] = [];
    const stream = new Duplex({
      read() {},
      write(chunk, _, done) {
        written.push(chunk);
        done();
      },
    });
    const early = Buffer.alloc(0);
    upgrader.upgrade({ incoming: REQUEST, head: HEAD, stream, early, keepCounted: () => () => {} });
    for (const chunk of chunks) stream.push(Buffer.from(chunk));
    await settle();
    it.ended = stream.writableEnded;
    stream.push(null);
    await settle();
    stream.destroy();
    it.written = new Uint8Array(Buffer.concat(written.slice(1)));
    return it;
  };
}

const batch = new WriteBatch();
const buffer = new Uint8Array(1 << 16);

/** Plays chunks to a polled connection, whose kernel takes writes in pieces, and ends the stream. */
export async function playPolled(chunks: Uint8Array[], dice: Dice, Class = PolledConnection) {
  const it = blank(), written: Uint8Array[] = [];
  // A ping goes unanswered behind a long backlog, and here `ws` has none.
  const isLong = chunks.reduce((sum, { length }) => sum + length, 0) > 20_000;
  let interest = 0, open = true;
  const sockets: Sockets = {
    watch: (_, wanted) => (interest = wanted, true),
    write(_, bytes) {
      if (it.ended || !open) throw new Error("A write after the end of the stream");
      const count = !isLong && dice.oneIn(3) ? dice.below(bytes.length) : bytes.length;
      written.push(bytes.slice(0, count));
      return count;
    },
    shutdown: () => it.ended = true,
    close() {
      if (!open) throw new Error("A descriptor was closed twice");
      open = false;
    },
  };
  const connection = new Class(0, { sockets, batch, closeMs: CLOSE_MS, destroyed() {} });
  const drain = () => {
    while (open && interest & WRITABLE) connection.writable();
  };
  connection.start(new Uint8Array(), (own) => echo(own, it, dice.oneIn(2)));
  for (const chunk of chunks) {
    if (!(interest & READABLE)) break;
    buffer.set(chunk);
    connection.read(buffer, chunk.length, 0, dice.oneIn(10) ? NaN : 1);
    // The buffer is only lent.
    buffer.fill(0xee, 0, chunk.length);
    if (dice.oneIn(2)) await null;
    if (dice.oneIn(2)) drain();
  }
  await null;
  drain();
  const { ended } = it;
  // Its deadline would end one that has stopped reading.
  if (interest & READABLE) connection.ended();
  else connection.destroy();
  await null;
  if (open) throw new Error("The descriptor was never closed");
  return { ...it, ended, written: new Uint8Array(Buffer.concat(written)) };
}
