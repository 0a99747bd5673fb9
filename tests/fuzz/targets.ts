import type { Run } from "./fuzz.ts";
import type { Target } from "./target.ts";
import * as relay from "./targets/relay.ts";
import * as rooms from "./targets/rooms.ts";
import * as server from "./targets/server.ts";
import * as stored from "./targets/stored.ts";
import * as wire from "./targets/wire.ts";

export const TARGETS: Record<string, Target> = {
  ...wire,
  ...stored,
  ...server,
  ...rooms,
  ...relay,
};

/** Shares `cases` among the targets, giving each at least `least`. */
export function plan(cases: number, least = 1): Run[] {
  const total = Object.values(TARGETS).reduce((sum, { share }) => sum + share, 0);
  return Object.entries(TARGETS).map(([name, { share }]) => (
    { name, first: 0, count: Math.max(least, Math.ceil(cases * share / total)) }
  ));
}
