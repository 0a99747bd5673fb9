/**
 * Takes a socket out of Deno's event loop.
 *
 * This is the transport's one use of something undocumented. Deno has no public way to a socket's
 * descriptor, but the handle of a `node:net` socket has `fdForIpc()`, with which it passes sockets
 * to child processes. That gives a duplicate, which is closed on exec and outlives the original.
 * A Deno without it is served by `ws`.
 *
 * @module
 */
import { Socket } from "node:net";
import process from "node:process";
import type { Duplex } from "node:stream";

interface WithHandle {
  readonly _handle?: { fdForIpc?(): number } | null;
}

/** Whether this Deno's sockets can give their descriptors. */
export function canDuplicate(): boolean {
  const { binding } = process as unknown as { binding(name: string): { TCP?: () => void } };
  return typeof binding("tcp_wrap").TCP?.prototype.fdForIpc === "function";
}

/** A descriptor of the stream's socket, for the caller to close. Throws if there is none to be had. */
export function duplicate(stream: Duplex): number {
  const fd = stream instanceof Socket ? (stream as WithHandle)._handle?.fdForIpc?.() ?? -1 : -1;
  if (fd < 0) throw new Error("The server has no file descriptor to spare");
  return fd;
}
