import type { Game } from "../../arena/game/game.ts";
import { Cursor } from "../../arena/replay/cursor.ts";
import type { Recording } from "../../arena/replay/recording.ts";
import { type Frame, isFailed } from "../../arena/save/journal.ts";
import type { Simulation } from "../../arena/sim/simulation.ts";
import type { Work } from "../../arena/sim/work.ts";
import type { Failure, LogLine, Moment, WorldView } from "../../wire/protocol/playground_types.ts";
import type { Fault } from "../metrics/meters.ts";
import { describeCall, linesOf } from "./log.ts";
import { seenBy, truthOf } from "./world_views.ts";

/** How far back the log of a moment reaches. */
const LOG_TICKS = 100;
const LOG_LINES_MAX = 100;
const VIEWS_MAX = 8;

/** Plays a recording up to a tick. `fault` is how its room failed, if this server remembers. */
export function* momentAt(
  game: Game,
  recording: Recording,
  wantedTick: number,
  fault: Fault | undefined,
): Work<Moment> {
  const { head: { lastTick }, keyframes: [start] } = recording;
  // Until its first tick has run `create`, a world is not one that a view was written for.
  const firstTick = Math.max(1, start.tick);
  const tick = Math.max(firstTick, Math.min(wantedTick, lastTick));
  const cursor = new Cursor(game, recording), log: LogLine[] = [];
  try {
    cursor.approach((place) => place.tick > tick - LOG_TICKS);
    for (let frame; (frame = cursor.next) && frame.tick <= tick; yield) {
      const outcome = cursor.step();
      if (frame.tick <= tick - LOG_TICKS) continue;
      log.push(...linesOf(cursor.simulation.worldState, frame, outcome));
    }
    const { simulation, simulation: { worldState }, diverged } = cursor;
    const views = [...worldState.players.slice(0, VIEWS_MAX), null].map((viewer) => (
      { name: viewer?.name ?? "A spectator", view: safely(() => seenBy(simulation, viewer)) }
    ));
    // A copy, since running the failed tick changes the world.
    const shown = JSON.parse(JSON.stringify({ truth: truthOf(worldState), views }));
    const [last] = tick === lastTick ? recording.framesAfter(tick - 1) : [];
    const failed = last && isFailed(last) ? last : undefined;
    if (failed) log.push(...linesOf(worldState, failed));
    return {
      ...{ type: "moment", tick, firstTick, lastTick, diverged, ...shown },
      log: log.slice(-LOG_LINES_MAX),
      failure: last && (failed || fault) && explain(simulation, failed, fault),
    };
  } finally {
    cursor.free();
  }
}

function safely(view: () => WorldView): WorldView {
  try {
    return view();
  } catch (error) {
    return { state: `It cannot be shown: ${error}`, kinds: [], grids: [] };
  }
}

/** Without a remembered fault, it finds one by running the failed tick again. */
function explain(simulation: Simulation, frame: Frame | undefined, known?: Fault): Failure {
  const names = new Map(simulation.worldState.players.map(({ id, name }) => [id, name]));
  for (const it of frame?.entries ?? []) if (it.type === "seat") names.set(it.player, it.name);
  const tick = frame?.tick ?? known?.tick ?? simulation.worldState.tick;
  let fault = known;
  try {
    if (!fault) simulation.step(frame!);
  } catch (error) {
    fault = { ...simulation.faultSite, error };
  }
  if (!fault) return { tick };
  const { hook, player, error } = fault;
  const cause = frame?.entries.flatMap((it) => {
    const isCause = it.type === "action"
      ? hook === `actions.${it.name}` && it.player === player
      : it.type === "command" && hook === `commands.${it.name}`;
    return isCause && "name" in it ? describeCall(it.name, it.data) : [];
  });
  return {
    tick,
    hook,
    player: player === undefined ? undefined : { player, name: names.get(player) },
    cause: cause?.join(", ") || undefined,
    error: error instanceof Error && error.stack || String(error),
  };
}
