/**
 * `deno task load`: plays any game with real sessions, and reports what the server held.
 *
 * @module
 */
import { setTimeout as sleep } from "node:timers/promises";
import { escapeUnsafe } from "../../server/base/log.ts";
import { show } from "../../wire/errors.ts";
import { UsageError } from "../command_line.ts";
import { Crowd } from "./crowd.ts";
import { HELP, type LoadPlan, readPlan } from "./plan.ts";
import { type LoadReport, showRate, showReport, wasHeld } from "./report.ts";
import { Samples } from "./samples.ts";
import { compare, scrape } from "./scrape.ts";

const STEP_MS = 20;
const PROGRESS_MS = 1000;
/** How long after the ramp the last clients have to get in, before the hold starts without them. */
const SETTLE_MS = 5000;
/** For the `leave` messages to go out, so that no seat waits out its grace. */
const LEAVE_MS = 300;
const NOT_HELD = 3;

/** A failure whose message says all. */
class LoadError extends Error {}

/** Runs the command, and gives its exit code. Ctrl-C ends the run early, with its report. */
export async function runLoad(args: readonly string[]): Promise<number> {
  if (args.includes("--help") || args.includes("-h")) {
    console.log(HELP);
    return 0;
  }
  try {
    const plan = await fitToGame(readPlan(args, (name) => Deno.env.get(name)));
    const stop = new AbortController();
    Deno.addSignalListener("SIGINT", () => stop.abort());
    const report = await drive(plan, stop.signal);
    console.log(plan.json ? JSON.stringify(report, null, 2) : showReport(report));
    return wasHeld(report) ? 0 : NOT_HELD;
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof LoadError)) throw error;
    console.error(escapeUnsafe(error.message));
    return error instanceof UsageError ? 2 : 1;
  }
}

/** Checks that the server has the game. One with no seats is watched in its standing room. */
async function fitToGame(plan: LoadPlan): Promise<LoadPlan> {
  let games: { name: string; seats: number; standingRooms: string[] }[];
  try {
    const response = await fetch(`${plan.url}/api/games`, { signal: AbortSignal.timeout(10_000) });
    const answer = await response.json().catch(() => ({}));
    games = answer.games;
    if (!Array.isArray(games)) throw new Error(answer.message ?? `it answered ${response.status}`);
  } catch (error) {
    const { message, cause } = error as Error & { cause?: Error };
    throw new LoadError(`Cannot list the games at ${plan.url}: ${cause?.message ?? message}`);
  }
  const game = games.find(({ name }) => name === plan.game);
  if (game) return game.seats > 0 ? plan : { ...plan, room: plan.room ?? game.standingRooms[0] };
  const names = games.map(({ name }) => name).join(", ");
  throw new LoadError(`The server has no game named ${show(plan.game)}. It has: ${names}`);
}

async function drive(plan: LoadPlan, stop: AbortSignal): Promise<LoadReport> {
  const { game, url, clients, rampMs, holdMs } = plan;
  const crowd = new Crowd(plan);
  const startMs = performance.now();
  let progress = { atMs: startMs, bytes: 0 };

  /** Keeps the crowd playing until `done`, and gives how late each step was. */
  async function play(phase: string, done: (nowMs: number) => boolean): Promise<Samples> {
    const delays = new Samples();
    for (let nowMs = performance.now(); !done(nowMs) && !stop.aborted;) {
      const share = rampMs === 0 ? 1 : Math.min(1, (nowMs - startMs) / rampMs);
      crowd.growTo(Math.ceil(clients * share));
      await sleep(STEP_MS);
      if (crowd.fault) throw crowd.fault;
      const elapsedMs = performance.now() - nowMs;
      crowd.play(nowMs += elapsedMs, elapsedMs);
      delays.add(Math.max(0, elapsedMs - STEP_MS));
      if (nowMs - progress.atMs < PROGRESS_MS) continue;
      crowd.collect();
      const bytes = crowd.seen.bytesReceived;
      const rate = 1000 * (bytes - progress.bytes) / (nowMs - progress.atMs);
      console.error(progressLine(nowMs - startMs, phase, crowd, rate));
      progress = { atMs: nowMs, bytes };
    }
    return delays;
  }

  try {
    await play("ramp", (nowMs) => nowMs >= startMs + rampMs);
    if (!stop.aborted) crowd.growTo(clients);
    const deadlineMs = performance.now() + SETTLE_MS;
    await play("ramp", (nowMs) => crowd.census().connecting === 0 || nowMs >= deadlineMs);

    const before = await scrape(url);
    const heldFromMs = performance.now();
    crowd.startMeasuring(heldFromMs);
    progress = { atMs: heldFromMs, bytes: 0 };
    const delays = await play("hold", (nowMs) => nowMs >= heldFromMs + holdMs);
    const endMs = performance.now();
    const heldMs = endMs - heldFromMs;
    crowd.collect();
    const { seen, tickRate = null } = crowd;
    const observed = {
      ...{ game, clients, heldMs: Math.round(heldMs), ...crowd.census() },
      refused: Object.fromEntries(crowd.refused),
      firstRefusal: crowd.firstRefusal ?? null,
      dropped: Object.fromEntries(crowd.dropped),
      ended: Object.fromEntries(crowd.ended),
      tickRate,
      tickRateSeen: tickRate ? crowd.tickRates(endMs, heldMs).spread() : null,
      roundTripMs: seen.roundTripMs.spread(),
      actions: Object.fromEntries(seen.actions),
      answerMs: seen.answerMs.spread(),
      bytesReceivedPerSecond: Math.round(1000 * seen.bytesReceived / heldMs),
      bytesSentPerSecond: Math.round(1000 * seen.bytesSent / heldMs),
      resyncs: seen.resyncs,
      ownDelayMs: delays.spread(),
    };
    const after = await scrape(url);
    return { ...observed, server: before && after ? compare(before, after) : null };
  } finally {
    crowd.leave();
    await sleep(LEAVE_MS);
  }
}

function progressLine(elapsedMs: number, phase: string, crowd: Crowd, rate: number): string {
  const { seated, watching, connecting, rooms } = crowd.census();
  const refused = crowd.refused.values().reduce((a, b) => a + b, 0);
  const counts = Object.entries({ seated, watching, connecting, refused, rooms })
    .map(([name, count]) => `${name} ${count}`).join("  ");
  return `${(elapsedMs / 1000).toFixed(0).padStart(4)} s  ${phase}  ${counts}  ${showRate(rate)}`;
}
