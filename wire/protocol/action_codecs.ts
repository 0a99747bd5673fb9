/**
 * The payloads of action packets.
 *
 * | Type  | From   | Payload                                               |
 * | ----- | ------ | ----------------------------------------------------- |
 * | 0     | client | input: varint view delay in ms, then the input's bits |
 * | 1     | client | acknowledgement: varint tick of the last snapshot     |
 * | 2     | client | none: asks for a fresh `hello`                        |
 * | 16 up | client | varint id (0 to want no result), then the data's bits |
 * | 16 up | server | varint player, then the data's bits                   |
 *
 * @module
 */
import type { Data } from "../schema/codec.ts";
import type { ActionLayout, Layout } from "../schema/layout.ts";
import { Replicator } from "./replicator.ts";

const INPUT = 0;
const ACK = 1;
const RESYNC = 2;

/** The most actions, and the most packets, in one message from a client. */
export const CLIENT_ACTIONS_MAX = 128;

/** What a client asks of an arena, whichever format it came in. */
export type ClientRequest =
  | { readonly type: "input"; readonly input: Data; readonly delayMs: number }
  | { readonly type: "ack"; readonly tick: number }
  | { readonly type: "resync" }
  | {
    readonly type: "action";
    readonly action: ActionLayout;
    readonly data: Data;
    readonly id: number | string | undefined;
  };

/** A player's accepted action, on its way to viewers. */
export interface Replicated {
  readonly action: ActionLayout;
  readonly data: Data;
  readonly player: number;
}

/** Carries a compact client's requests to the arena. */
export function requestReplicator(layout: Layout): Replicator<ClientRequest> {
  return new Replicator<ClientRequest>({
    write(out, request) {
      if (request.type === "resync") return RESYNC;
      if (request.type === "ack") {
        out.varint(request.tick);
        return ACK;
      }
      if (request.type === "input") {
        out.varint(request.delayMs);
        layout.input.write(out, request.input);
        return INPUT;
      }
      out.varint(Number(request.id ?? 0));
      request.action.codec.write(out, request.data);
      return request.action.type;
    },
    read(type, from) {
      if (type === INPUT) {
        return { type: "input", delayMs: from.varint(), input: layout.input.read(from) };
      }
      if (type === ACK) return { type: "ack", tick: from.varint() };
      if (type === RESYNC) return { type: "resync" };
      const action = layout.actionsByType.get(type);
      if (!action) return undefined;
      const id = from.varint() || undefined;
      return { type: "action", action, id, data: action.codec.read(from) };
    },
  }, CLIENT_ACTIONS_MAX);
}

/** Carries replicated actions to a compact viewer. The size of the message is their only limit. */
export function actionReplicator(layout: Layout): Replicator<Replicated> {
  return new Replicator<Replicated>({
    write(out, { action, data, player }) {
      out.varint(player);
      action.codec.write(out, data);
      return action.type;
    },
    read(type, from) {
      const action = layout.actionsByType.get(type);
      return action && { action, player: from.varint(), data: action.codec.read(from) };
    },
  }, Infinity);
}
