/**
 * Once an accept has failed, as when descriptors run out, Deno's `node:net` server never accepts again,
 * and emits no error. So a server that has been quiet connects to itself, and listens anew if that is
 * not accepted either.
 *
 * @module
 */
import { type AddressInfo, connect, isIPv6, Server, type Socket } from "node:net";

const CHECK_MS = 3000;
/** Counted in checks rather than by the clock, so that a stalled process still gets its turn to accept. */
const QUIET_CHECKS_MAX = 3;
const LOOPBACK_OF: Readonly<Record<string, string>> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

/** Keeps a listening server accepting. Gives what stops that. */
export function keepAccepting(server: Server, onStuck: () => void): () => void {
  const { address, port } = server.address() as AddressInfo;
  const own = LOOPBACK_OF[address] ?? address;
  // Connecting must not bring up a prompt, which would stop the process.
  const host = `${isIPv6(own) ? `[${own}]` : own}:${port}`;
  if (Deno.permissions.querySync({ name: "net", host }).state !== "granted") return () => {};

  let quietChecks = 0, probe: Socket | undefined;
  server.on("connection", () => quietChecks = 0);
  const timer = setInterval(() => {
    probe?.destroy();
    if (++quietChecks === 1) {
      probe = connect(port, own, () => probe!.destroy());
      probe.on("error", ({ code }: { code?: string }) => {
        // A firewall that refuses it says nothing about the server.
        if (code !== "EMFILE" && server.listening) quietChecks = 0;
      });
    } else if (quietChecks === QUIET_CHECKS_MAX) {
      quietChecks = 0;
      onStuck();
      // An HTTP server's own `close` would end its idle connections too.
      Server.prototype.close.call(server).listen(port, address);
    }
  }, CHECK_MS);
  return () => {
    clearInterval(timer);
    probe?.destroy();
  };
}
