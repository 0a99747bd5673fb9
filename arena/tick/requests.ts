import type { ClientRequest } from "../../wire/protocol/action_codecs.ts";
import type { ClientMessage } from "../../wire/protocol/client_messages.ts";
import { show, ValueError } from "../../wire/errors.ts";
import type { Layout } from "../../wire/schema/layout.ts";

const ACTION_ID_LENGTH_MAX = 64;

/** The id that an action message wants its result under, if it has a usable one. */
export function actionId({ id }: ClientMessage): number | string | undefined {
  const usable = (typeof id === "number" && Number.isFinite(id)) ||
    (typeof id === "string" && id.length <= ACTION_ID_LENGTH_MAX);
  return usable ? id : undefined;
}

/**
 * Reads a plain client's message as the request that a compact client would have sent, rounded the
 * same way. Gives `undefined` for an unknown type. Throws a `ValueError` for a wrong field.
 */
export function readRequest(layout: Layout, message: ClientMessage): ClientRequest | undefined {
  switch (message.type) {
    case "input": {
      const input = layout.input.round(layout.input.accept(message.input, "input"));
      return { type: "input", input, delayMs: wholeNumber(message, "delayMs") };
    }
    case "action": {
      if (typeof message.name !== "string") {
        throw new ValueError(`An action's name must be text, but is ${show(message.name)}`);
      }
      const action = layout.actions.require(message.name);
      const data = action.codec.round(action.codec.accept(message.data ?? {}, action.name));
      return { type: "action", action, data, id: actionId(message) };
    }
    case "ack":
      return { type: "ack", tick: wholeNumber(message, "tick") };
    case "resync":
      return { type: "resync" };
  }
}

function wholeNumber(message: ClientMessage, key: string): number {
  const value = message[key] ?? 0;
  if (typeof value === "number" && Number.isFinite(value)) return Math.max(0, Math.round(value));
  throw new ValueError(`${message.type}.${key} must be a number, but is ${show(value)}`);
}
