/**
 * The client's only contact with the outside: sockets, HTTP, timers and storage as browsers, Deno
 * and Node 22 have them. Everything else is handed these, or stand-ins for them.
 *
 * @module
 */
import type { Clock } from "../wire/clock.ts";
import { SessionError } from "./errors.ts";
import type { Dial, TokenStorage } from "./session_types.ts";
import { newCodeRoom } from "../wire/protocol/room_code.ts";

const HTTP_TIMEOUT_MS = 15_000;

/** Opens the platform's own `WebSocket`. Wrap it to add latency or to count traffic. */
export const webSocketDial: Dial = (url, listener, cookie) => {
  // Deno and Node take headers where a browser takes protocols.
  const socket = cookie ? new WebSocket(url, { headers: { cookie } } as never) : new WebSocket(url);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => listener.open();
  socket.onmessage = ({ data }) =>
    listener.message(typeof data === "string" ? data : new Uint8Array(data));
  // Node 22 reports a refused connection as an error with no close after it.
  socket.onclose = socket.onerror = () => {
    socket.onclose = socket.onerror = null;
    listener.close();
  };
  return {
    send(data) {
      if (socket.readyState === WebSocket.OPEN) {
        socket.send(data as string | Uint8Array<ArrayBuffer>);
      }
    },
    close: () => socket.close(),
  };
};

/** Real time. */
export const systemClock: Clock = {
  now: () => performance.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.ceil(delayMs));
    return () => clearTimeout(timer);
  },
};

/** A page's `sessionStorage`. Deno has one too, but there it would make all sessions one player. */
export function tabStorage(): TokenStorage | null {
  try {
    return "document" in globalThis ? sessionStorage : null;
  } catch {
    return null; // The browser is set to forbid storage.
  }
}

/** A page's `localStorage`. */
export function lastingStorage(): TokenStorage | null {
  try {
    return "document" in globalThis ? localStorage : null;
  } catch {
    return null;
  }
}

/** An unguessable room id. */
export function newRoomId(): string {
  const alphabet = "abcdefghijkmnpqrstuvwxyz23456789";
  const bytes = crypto.getRandomValues(new Uint8Array(20));
  return Array.from(bytes, (byte) => alphabet[byte % 32]).join("");
}

/** The id of a room with a random short code. */
export function newCode(): string {
  return newCodeRoom(crypto);
}

/** Posts JSON. Rejects with a {@link SessionError}, for a refusal and for a failure alike. */
export async function post(
  url: string,
  body: unknown,
  headers: Readonly<Record<string, string>>,
  send: typeof fetch = fetch,
): Promise<{ answer: Record<string, string>; cookie: string | undefined }> {
  let response: Response;
  let answer: Record<string, string>;
  try {
    response = await send(url, {
      method: "POST",
      credentials: "include",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(HTTP_TIMEOUT_MS),
    });
    answer = await response.json().catch(() => ({}));
  } catch (error) {
    throw new SessionError("socket_failed", `Cannot reach ${url}: ${(error as Error).message}`);
  }
  if (!response.ok) {
    throw new SessionError(
      answer.code ?? "socket_failed",
      answer.message ?? `${url} answered ${response.status}`,
    );
  }
  // A proxy may have set cookies of its own, and needs them back to keep a client on one node.
  const cookies = response.headers.getSetCookie?.().map((it) => it.split(";")[0]).join("; ");
  return { answer, cookie: cookies || headers.cookie };
}

/** Calls `listener` when a page's network changes, or it comes back from sleep. Gives what stops that. */
export function onWake(listener: () => void): () => void {
  if (!("document" in globalThis)) return () => {};
  const stop = new AbortController(), { signal } = stop;
  addEventListener("online", listener, { signal });
  (navigator as { connection?: EventTarget }).connection?.addEventListener("change", listener, {
    signal,
  });
  document.addEventListener("visibilitychange", () => document.hidden || listener(), { signal });
  return () => stop.abort();
}
