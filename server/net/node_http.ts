/**
 * Turns `node:http`'s requests and responses into the web's, which the routes speak.
 *
 * @module
 */
import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { Refusal } from "../../wire/protocol/connection.ts";
import { refusalResponse } from "./responses.ts";
import { type Handlers, isPlainPath, type RequestHead } from "./transport.ts";

/** Throws a `Refusal` if the request's target or headers cannot be read. */
export function headOf(incoming: IncomingMessage, secure: boolean): RequestHead {
  const { url: target = "", rawHeaders, socket } = incoming;
  try {
    if (!isPlainPath(target)) throw new TypeError("A backslash in the path");
    const headers = new Headers();
    for (let i = 0; i < rawHeaders.length; i += 2) headers.append(rawHeaders[i], rawHeaders[i + 1]);
    const { origin } = new URL(`http${secure ? "s" : ""}://${headers.get("host") ?? "localhost"}`);
    // Joined rather than resolved, or a path that starts with two slashes would name the host.
    const { pathname, search } = new URL(target.startsWith("/") ? origin + target : target);
    // The path of a target such as `x:.evil.test` has no slash, and would run into the host's name.
    const url = new URL(origin + pathname.replace(/^\/?/, "/") + search);
    return { url, headers, remoteAddress: socket.remoteAddress ?? "" };
  } catch {
    throw new Refusal("bad_message", "The Host or path is malformed");
  }
}

/** Answers one request. A peer that stops reading the answer is dropped after `silenceMs`. */
export async function answer(
  incoming: IncomingMessage,
  outgoing: ServerResponse,
  handlers: Handlers,
  { secure, silenceMs }: { secure: boolean; silenceMs: number },
): Promise<void> {
  try {
    const { status, headers, body } = await respond(incoming, handlers, secure);
    for (const [name, value] of headers) outgoing.appendHeader(name, value);
    // Otherwise the rest of a refused body would be read, however long it went on.
    if (!incoming.complete) outgoing.setHeader("connection", "close");
    outgoing.statusCode = status;
    outgoing.setTimeout(silenceMs, () => outgoing.destroy());
    if (body) await pipeline(body, outgoing);
    else outgoing.end();
  } catch {
    // The peer has gone, or a file could not be read to its end: nothing more can be said.
    outgoing.destroy();
  }
}

async function respond(
  incoming: IncomingMessage,
  handlers: Handlers,
  secure: boolean,
): Promise<Response> {
  let head, request;
  try {
    head = headOf(incoming, secure);
    const { method } = incoming;
    const body = method === "GET" || method === "HEAD" ? null : bodyOf(incoming);
    request = new Request(head.url, { method, headers: head.headers, body });
  } catch (error) {
    const unread = new Refusal("bad_method", `No route takes ${incoming.method}`);
    return refusalResponse(error instanceof Refusal ? error : unread);
  }
  return await handlers.request(request, head);
}

/** Cancelling it leaves the socket open, since the refusal has yet to be sent. */
function bodyOf(incoming: IncomingMessage): ReadableStream<Uint8Array> {
  const chunks = incoming[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller): Promise<void> {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  }, { highWaterMark: 0 });
}
