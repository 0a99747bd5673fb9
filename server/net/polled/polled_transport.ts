import { listenWithNode, type Upgrade } from "../node_listener.ts";
import type { Certificate, Transport } from "../transport.ts";
import { canDuplicate, duplicate } from "./descriptor.ts";
import { acceptUpgrade } from "./handshake.ts";
import { openLibc } from "./libc.ts";
import { type ConnectionContext, PolledConnection } from "./polled_connection.ts";
import { Poller } from "./poller.ts";
import { WriteBatch } from "./write_batch.ts";

/** Why this process cannot use the polled transport, if it cannot. It never prompts. */
export function whyNotPolled(tls: Certificate | undefined): string | undefined {
  if (tls) return "polled needs TLS to end at a proxy";
  if (Deno.build.os !== "linux") return "polled needs Linux";
  if (Deno.permissions.querySync({ name: "ffi" }).state !== "granted") {
    return "polled needs Deno's --allow-ffi";
  }
  try {
    openLibc().close();
    return canDuplicate() ? undefined : "polled cannot reach this Deno's sockets";
  } catch (error) {
    return `polled cannot start: ${(error as Error).message}`;
  }
}

/** Listens with `node:http`, and takes each WebSocket's descriptor from it at the handshake. */
export const polledTransport: Transport = async (at, handlers) => {
  const { closeMs } = at.limits;
  const libc = openLibc();
  const poller = new Poller(libc.symbols, at.clock);
  const free = (): Promise<void> => poller.stop().then(() => libc.close());
  /** Each with what stops counting its stream. */
  const connections = new Map<PolledConnection, () => void>();
  let onEmpty: (() => void) | undefined;
  const context: ConnectionContext = {
    sockets: poller,
    batch: new WriteBatch(),
    closeMs,
    destroyed(connection): void {
      connections.get(connection)!();
      connections.delete(connection);
      if (connections.size === 0) onEmpty?.();
    },
  };

  function upgrade({ incoming, head, stream, early, keepCounted }: Upgrade): void {
    const response = acceptUpgrade(incoming.method, head.headers);
    // Each tick's message must leave at once, and not wait for the last to be acknowledged.
    incoming.socket.setNoDelay();
    const fd = duplicate(stream);
    const connection = new PolledConnection(fd, context);
    connections.set(connection, keepCounted());
    stream.destroy();
    poller.add(fd, connection);
    connection.start(response, (it) => handlers.socket(it, head));
    connection.read(early, early.length, NaN, NaN);
  }

  function probe(): void {
    for (const connection of connections.keys()) connection.probe();
  }

  const listener = await listenWithNode(at, handlers, { upgrade, probe }).catch(async (error) => {
    await free();
    throw error;
  });
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    const deadline = setTimeout(() => connections.forEach((_, it) => it.destroy()), closeMs);
    await listener.close();
    if (connections.size > 0) await new Promise<void>((resolve) => onEmpty = resolve);
    clearTimeout(deadline);
    await free();
  }

  return { port: listener.port, poll: () => poller.poll(), close: () => closing ??= close() };
};
