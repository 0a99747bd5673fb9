/**
 * One of Tickwire's transports with nothing behind it. Its argument names which.
 *
 * @module
 */
import { enter, start } from "./rooms.ts";
import { LIMITS } from "../../server/base/limits.ts";
import { denoTransport } from "../../server/net/deno_transport.ts";
import { polledTransport } from "../../server/net/polled/polled_transport.ts";
import type { TransportName } from "../../server/net/transport.ts";
import { wsTransport } from "../../server/net/ws_transport.ts";

const transports = { deno: denoTransport, ws: wsTransport, polled: polledTransport };
const at = { host: "127.0.0.1", port: 0, limits: LIMITS, clock: performance };
const listener = await transports[Deno.args[0] as TransportName](at, {
  stream: () => () => {},
  request: () => Promise.resolve(new Response(null, { status: 404 })),
  socket(connection, { url }) {
    enter(url, connection);
    const { messageBytes: messageBytesMax } = LIMITS;
    return { messageBytesMax, ticking: true, charge: () => true, receive() {}, closed() {} };
  },
});
start(listener.port, listener.poll);
