import { parseJson } from "../../wire/client_messages.ts";
import { Refusal } from "../../wire/connection.ts";
import { isRecord, type JsonObject } from "../../wire/json.ts";
import { LIMITS } from "../limits.ts";

/** Reads a body that is a JSON object, or nothing. Throws a `Refusal` as soon as it is too long. */
export async function readJsonBody(request: Request): Promise<JsonObject> {
  const decoder = new TextDecoder();
  let text = "";
  let bytes = 0;
  try {
    for await (const chunk of request.body ?? []) {
      bytes += chunk.length;
      if (bytes > LIMITS.bodyBytes) {
        throw new Refusal("too_large", `A body may have at most ${LIMITS.bodyBytes} bytes`);
      }
      text += decoder.decode(chunk, { stream: true });
    }
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal("bad_message", "The body was cut short");
  }
  const body = text.trim() === "" ? {} : parseJson(text + decoder.decode());
  if (isRecord(body)) return body as JsonObject;
  throw new Refusal("bad_message", "The body must be a JSON object");
}
