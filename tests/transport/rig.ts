/** A bare transport whose handlers keep all that they are given, and a peer made of raw bytes. */
import { LIMITS, type Limits } from "../../server/base/limits.ts";
import type { Handlers, RequestHead, TransportName } from "../../server/net/transport.ts";
import type { Connection } from "../../wire/protocol/connection.ts";
import { until } from "../support/needs.ts";
import { RawClient } from "../support/server.ts";

interface Accepted {
  connection: Connection;
  head: RequestHead;
  received: (string | Uint8Array)[];
  arrivalsMs: (number | undefined)[];
  closings: number;
}

export async function listen(
  name: TransportName,
  limits: Partial<Limits> = {},
  request: Handlers["request"] = () => Promise.resolve(new Response("")),
) {
  const { denoTransport } = await import("../../server/net/deno_transport.ts");
  const { wsTransport } = await import("../../server/net/ws_transport.ts");
  const { polledTransport } = await import("../../server/net/polled/polled_transport.ts");
  const sockets: Accepted[] = [];
  const at = { host: "127.0.0.1", port: 0, limits: { ...LIMITS, ...limits }, clock: performance };
  const listener = await { deno: denoTransport, ws: wsTransport, polled: polledTransport }[name](
    at,
    {
      stream: () => () => {},
      request,
      socket(connection, head) {
        const it: Accepted = { connection, head, received: [], arrivalsMs: [], closings: 0 };
        sockets.push(it);
        return {
          messageBytesMax: 1 << 20,
          charge: () => true,
          ticking: head.url.pathname === "/ticking",
          receive(data, arrivedAtMs) {
            it.received.push(head.url.pathname === "/ticking" ? data.slice() : data);
            it.arrivalsMs.push(arrivedAtMs);
          },
          closed: () => it.closings++,
        };
      },
    },
  );
  const url = `http://127.0.0.1:${listener.port}`;
  const accept = async <T>(opening: Promise<T>) => {
    const index = sockets.length;
    return [await opening, await until(() => sockets[index])] as const;
  };
  return {
    url,
    sockets,
    listener,
    open: (path = "/", headers = {}) => accept(RawClient.open(url + path, headers)),
    openRaw: (path = "/") => accept(RawPeer.upgrade(url, path)),
    [Symbol.dispose]() {
      for (const { connection } of sockets) connection.close();
      listener.close();
    },
  };
}

export const OPCODE = { more: 0, text: 1, binary: 2, ping: 9 };

/** A client's frame. Its mask is zero, and it may claim to be longer than it is. */
export function frame(
  opcode: number,
  payload: Uint8Array,
  { last = true, length = payload.length } = {},
) {
  const extra = length < 126 ? 0 : length < 65_536 ? 2 : 8;
  const bytes = new Uint8Array(6 + extra + payload.length);
  const view = new DataView(bytes.buffer);
  bytes[0] = (last ? 128 : 0) | opcode;
  bytes[1] = 128 | (extra === 0 ? length : extra === 2 ? 126 : 127);
  if (extra === 2) view.setUint16(2, length);
  if (extra === 8) view.setBigUint64(2, BigInt(length));
  bytes.set(payload, 6 + extra);
  return bytes;
}

export function handshake(path: string) {
  return `GET ${path} HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n` +
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
}

/** A TCP stream that answers nothing by itself, and reads only once it is told to. */
export class RawPeer implements Disposable {
  heard = "";
  /** The last four bytes of the last read. */
  tail: number[] = [];
  ended = false;

  constructor(readonly stream: Deno.Conn) {}

  static async connect(url: string) {
    const { hostname, port } = new URL(url);
    const stream = await Deno.connect({ hostname, port: Number(port) });
    stream.setNoDelay();
    return new RawPeer(stream);
  }

  static async upgrade(url: string, path: string) {
    return await (await RawPeer.connect(url)).upgrade(path);
  }

  async upgrade(path: string) {
    await this.write(handshake(path));
    while (!this.ended && !this.heard.includes("\r\n\r\n")) await this.#read();
    return this;
  }

  /** Says whether it was all taken. */
  async write(data: string | Uint8Array) {
    let bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
    try {
      while (bytes.length > 0) bytes = bytes.subarray(await this.stream.write(bytes));
    } catch {
      return false;
    }
    return true;
  }

  /** Reads from now until the end, keeping the first megabyte. */
  listen() {
    (async () => {
      while (!this.ended) await this.#read();
    })();
    return this;
  }

  hears(text: string) {
    return until(() => this.heard.includes(text), text);
  }

  [Symbol.dispose]() {
    this.stream.close();
  }

  async #read() {
    const buffer = new Uint8Array(1 << 16);
    const count = await this.stream.read(buffer).catch(() => null);
    if (count === null) return void (this.ended = true);
    this.tail = [...buffer.subarray(Math.max(0, count - 4), count)];
    if (this.heard.length < 1 << 20) {
      this.heard += new TextDecoder().decode(buffer.subarray(0, count));
    }
  }
}
