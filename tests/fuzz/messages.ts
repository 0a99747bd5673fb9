/** Valid messages from a client, for targets to send as they are or damaged. */
import { requestReplicator } from "../../wire/protocol/action_codecs.ts";
import { ActionLog } from "../../wire/protocol/action_log.ts";
import { BitWriter } from "../../wire/bits.ts";
import type { Loose } from "../support/server.ts";
import type { Dice } from "./dice.ts";
import { OUTFIT } from "./game.ts";

export const JOIN = {
  ...{ type: "join", protocol: 1, role: "auto", format: "compact", host: "server", name: "Ann" },
  ...{ private: false, canHost: true, variation: 3, options: {}, auth: { key: [1] } },
};

export const REQUESTS = [
  { type: "input", input: { push: 1, aim: 2, jump: true }, delayMs: 50 },
  { type: "action", name: "dress", data: OUTFIT, id: 1 },
  { type: "action", name: "dress", data: OUTFIT },
  { type: "action", name: "toss", id: "a" },
  { type: "ack", tick: 3 },
  { type: "resync" },
];

/** Action packets for about this tick, or now and then for a far one. */
export function packets(layout: Loose, tick: number, dice: Dice): Uint8Array {
  const log = new ActionLog<Loose, unknown>();
  const frame = dice.oneIn(8) ? 2 ** dice.below(41) : Math.max(0, tick - 4 + dice.below(10));
  do {
    const { name, data = {}, input, ...request }: Loose = dice.pick(REQUESTS);
    if (input) request.input = layout.input.accept(input, "input");
    if (name) {
      const action = layout.actions.require(name);
      Object.assign(request, { action, data: action.codec.accept(data, name), id: dice.below(3) });
    }
    log.add(frame, request);
  } while (dice.oneIn(2));
  const out = new BitWriter();
  requestReplicator(layout).pack(out, log, frame, frame);
  return out.view().slice();
}

/** A message in either format, damaged one time in three. */
export function clientMessage(layout: Loose, tick: number, dice: Dice): string | Uint8Array {
  const other = dice.oneIn(15) && dice.pick([{ type: "ping" }, { type: "leave" }, JOIN]);
  const valid = dice.oneIn(2)
    ? packets(layout, tick, dice)
    : JSON.stringify(other || dice.pick(REQUESTS));
  return dice.oneIn(3) ? dice.damageMessage(valid) : valid;
}

/** One of each item that a host may send up its tunnel. */
export const FROM_HOST = [
  ["send", 1, '{"type":"state_changed","state":{"tosses":1},"removed":[]}'],
  ["send", 1, Uint8Array.of(1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)],
  ["close", 1],
  ["status", 5, false],
  ["checkpoint", Uint8Array.of(1, 2, 3)],
  ["event", "e:1", "tossed", { by: 1 }, 5],
  ["kicked", 1, "out"],
  ["declined"],
  ["ended", false, { winner: 1 }],
];
