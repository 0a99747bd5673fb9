import { show } from "../../wire/errors.ts";
import { isCount, isRecord } from "../../wire/json.ts";
import { parseMessage } from "../../wire/protocol/client_messages.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { PlaygroundRequest } from "../../wire/protocol/playground_types.ts";

type Check = (value: unknown) => boolean;

const DELAY_MAX_MS = 5000;

const text: Check = (it) => typeof it === "string";
const flag: Check = (it) => typeof it === "boolean";
const delay: Check = (it) => typeof it === "number" && it >= 0 && it <= DELAY_MAX_MS;
const optional = (check: Check): Check => (it) => it === undefined || check(it);
const oneOf = (...choices: unknown[]): Check => (it) => choices.includes(it);
const record = (fields: Record<string, Check>): Check => (it) =>
  isRecord(it) && Object.entries(fields).every(([name, check]) => check(it[name]));

const client = isCount;
const link = record({
  roundTripMs: delay,
  jitterMs: delay,
  bytesPerSecond: optional((it) => typeof it === "number" && it >= 1),
});
const spec = record({
  name: text,
  role: oneOf("player", "guest", "spectator"),
  link,
  wanders: flag,
  token: optional(text),
  guest: optional(text),
});

const FIELDS: Record<PlaygroundRequest["type"], Record<string, Check>> = {
  list: {},
  create: { game: text, variation: isCount, options: isRecord },
  open: { game: text, room: text },
  open_recording: { recording: text },
  add: { client, spec },
  remove: { client },
  drop: { client },
  stall: { client },
  act: { client, name: text, data: isRecord },
  input: { client, input: isRecord },
  wander: { client, on: flag },
  link: { client, link },
  command: { name: text, data: isRecord },
  pause: { paused: flag },
  step: {},
  seek: { tick: isCount },
  save_test: { tick: isCount, runner: oneOf("deno", "vitest") },
};

/** Throws a `Refusal` that names the wrong field. */
export function readRequest(data: string | Uint8Array): PlaygroundRequest {
  const message = parseMessage(typeof data === "string" ? data : ""), { type } = message;
  if (!Object.hasOwn(FIELDS, type)) {
    throw new Refusal("bad_message", `The playground has no request ${show(type)}`);
  }
  for (const [name, check] of Object.entries(FIELDS[type as PlaygroundRequest["type"]])) {
    if (check(message[name])) continue;
    throw new Refusal("bad_message", `${type}.${name} cannot be ${show(message[name])}`);
  }
  return message as unknown as PlaygroundRequest;
}
