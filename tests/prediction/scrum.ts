/** Scripted players for the ball example and car football, and what they would see. */
import { seededRandom } from "tickwire";
import { simulate } from "tickwire/testing";
import { quantile } from "../../bench/report/statistics.ts";
import type { Loose } from "../support/server.ts";

export const FAR = { roundTripMs: 150, jitterMs: 10 };

/** Some people who chase the ball for 30 s, each choosing anew about five times a second, and the first one's figures. */
export function scrum(
  game: Loose,
  kind: string,
  people: number,
  steer: Loose,
  { seed = 1, rules = {}, ...join }: Loose = {},
) {
  const match: Loose = simulate(game, {
      seed,
      link: FAR,
      rules: { ...game["~rules"].bot && { bot() {} }, ...rules },
    }),
    random = seededRandom(seed);
  const sessions = Array.from({ length: people }, () => match.join(join)), [first] = sessions;
  match.wait(4000);
  const own: number[] = [],
    all: number[] = [],
    { bytesReceived } = first.stats,
    { id } = first.owned(kind)[0];
  first.on("reconciled", ({ shifts, corrections }: Loose) => {
    // A goal puts bodies back, which no client predicts.
    if (corrections.some(({ field }: Loose) => field === "teleported")) return;
    for (const shift of shifts) (shift.id === id ? own : all).push(shift.distance);
  });
  for (let frame = 0; frame < 1800; frame++, match.wait(1000 / 60)) {
    for (const session of sessions) {
      const seen = session.sample();
      if (random() < 1 / 12) {
        session.setInput(steer(seen.owned(kind)[0], seen.all("ball")[0], random));
      }
    }
  }
  match.assertInSync();
  return {
    match,
    corrections: own.length,
    ownP95: quantile(own, 0.95),
    ownWorst: Math.max(0, ...own),
    othersP95: quantile(all, 0.95),
    worst: Math.max(0, ...own, ...all),
    bytesPerSecond: (first.stats.bytesReceived - bytesReceived) / 30,
  };
}

export function run(me: Loose, ball: Loose, random: () => number) {
  const x = ball.x - me.x + random() - 0.5,
    z = ball.z - me.z + random() - 0.5,
    length = Math.hypot(x, z);
  return { moveX: x / length, moveZ: z / length };
}

export function drive({ x, z, turn }: Loose, ball: Loose) {
  const heading = -2 * Math.atan2(turn.y, turn.w),
    off = Math.atan2(ball.z - z, ball.x - x) - heading;
  return { throttle: 1, steer: Math.atan2(Math.sin(off), Math.cos(off)) };
}

/** A match whose players have settled on their links, with every shift and warning that the first is told of. */
export function settled(game: Loose, people = 1, options: Loose = {}) {
  const match: Loose = simulate(game, { link: FAR }),
    sessions = Array.from({ length: people }, () => match.join(options)),
    [session] = sessions;
  const shifts: number[] = [], notices: Loose[] = [];
  session.sample();
  match.wait(4000);
  session.on(
    "reconciled",
    (
      it: Loose,
    ) => (notices.push(it), shifts.push(...it.shifts.map(({ distance }: Loose) => distance))),
  );
  session.on("warning", (it: Loose) => notices.push(it));
  return { match, session, sessions, shifts, notices };
}
