/**
 * Prints how long a client's rewind takes in car football, among three bots at a 150 ms round trip.
 *
 * @module
 */
import football from "../../games/football/game.ts";
import { simulate } from "../../testing/mod.ts";
import { figure } from "../report/report.ts";
import { quantile } from "../report/statistics.ts";

const match = simulate(football, { link: { roundTripMs: 150, jitterMs: 10 } }),
  session = match.join();
const timesMs: number[] = [], ticks: number[] = [];
let startMs = 0;
session.on("rewind", () => startMs = performance.now());
session.on("reconciled", ({ replayedFrames }) => {
  if (match.nowMs < 20_000) return;
  timesMs.push(performance.now() - startMs);
  ticks.push(replayedFrames);
});
session.setInput({ throttle: 1, steer: 0.3 });
match.wait(120_000);
console.log(
  `${figure(quantile(timesMs, 0.5))} ms for ${quantile(ticks, 0.5)} ticks; p99 ${
    figure(quantile(timesMs, 0.99))
  } ms`,
);
