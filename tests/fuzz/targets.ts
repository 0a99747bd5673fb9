import type { Run } from "./fuzz.ts";
import type { Target } from "./target.ts";
import * as relay from "./targets/relay.ts";
import * as rooms from "./targets/rooms.ts";
import * as server from "./targets/server.ts";
import * as stored from "./targets/stored.ts";
import { websocket } from "./targets/websocket.ts";
import * as wire from "./targets/wire.ts";

export const TARGETS: Record<string, Target> = {
  ...wire,
  ...stored,
  ...server,
  ...rooms,
  ...relay,
  websocket,
};

/** Shares `cases` among the named targets, giving each at least `least`. */
export function plan(cases: number, least = 1, names = Object.keys(TARGETS)): Run[] {
  const total = names.reduce((sum, name) => sum + TARGETS[name].share, 0);
  return names.map((name) => (
    { name, first: 0, count: Math.max(least, Math.ceil(cases * TARGETS[name].share / total)) }
  ));
}
