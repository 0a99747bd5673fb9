import { parseJson } from "../../wire/protocol/client_messages.ts";
import type { Clock } from "../../wire/clock.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { isRecord, type JsonObject } from "../../wire/json.ts";
import { type Limits, tooLarge, tooSlow } from "../base/limits.ts";
import { LATE, within } from "../base/time.ts";

/** The same request, once its body has arrived. Throws a `Refusal` if that is too long or slow. */
export async function withWholeBody(
  request: Request,
  limits: Limits,
  clock: Clock,
): Promise<Request> {
  const { url, method, headers } = request;
  const reader = request.body?.getReader();
  if (!reader) return request;
  try {
    const body = await within(clock, limits.requestMs, readAll(reader, limits));
    if (body === LATE) throw tooSlow("Send the whole body", "requestMs", limits);
    return new Request(url, { method, headers, body });
  } catch (error) {
    reader.cancel().catch(() => {});
    throw error instanceof Refusal ? error : new Refusal("bad_message", "The body was cut short");
  }
}

/** Reads a body that is a JSON object, or nothing. The gateway has already limited its size. */
export async function readJsonBody(request: Request, depthMax?: number): Promise<JsonObject> {
  const text = await request.text();
  const body = text.trim() === "" ? {} : parseJson(text, depthMax);
  if (isRecord(body)) return body as JsonObject;
  throw new Refusal("bad_message", "The body must be a JSON object");
}

async function readAll(
  reader: ReadableStreamDefaultReader<Uint8Array<ArrayBuffer>>,
  limits: Limits,
): Promise<Blob> {
  const chunks = [];
  for (let bytes = 0;;) {
    const { done, value } = await reader.read();
    if (done) return new Blob(chunks);
    if ((bytes += value.length) > limits.bodyBytes) throw tooLarge("A body", "bodyBytes", limits);
    chunks.push(value);
  }
}
