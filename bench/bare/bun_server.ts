/**
 * `Bun.serve` with nothing behind it.
 *
 * @module
 */
import { enter, start } from "./rooms.ts";

/** As much of Bun's API as this uses. */
declare const Bun: {
  serve(options: {
    hostname: string;
    port: number;
    fetch(request: Request, server: { upgrade(it: Request, as: { data: URL }): boolean }): void;
    websocket: { open(socket: { data: URL; send(data: Uint8Array): void }): void; message(): void };
  }): { port: number };
};

const { port } = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  fetch: (request, server) => void server.upgrade(request, { data: new URL(request.url) }),
  websocket: { open: (socket) => enter(socket.data, socket), message() {} },
});
start(port);
