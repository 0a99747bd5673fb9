import type { AnyRules, Game } from "../arena/game/game.ts";
import type { World } from "../arena/game/game_types.ts";
import { copyJson } from "../wire/json.ts";
import type { Schema } from "../wire/schema/schema_types.ts";
import { type Match, roomOf, simulate, type SimulateOptions } from "./match.ts";
import type { Arena } from "../arena/arena.ts";
import { FreshSecretSearch, type PlayedTick } from "./fresh_secrets.ts";
import type { Data } from "../wire/schema/codec.ts";
import type { Layout } from "../wire/schema/layout.ts";
import { contentsOf, differences, type Message, observe } from "./observation.ts";
import type { Room } from "../arena/room/room.ts";
import type { WorldState } from "../arena/sim/world_state.ts";
import { show } from "../wire/errors.ts";
import { POSITION_TAG } from "../wire/protocol/frames.ts";

/** What {@link assertNoLeak} takes. */
export interface LeakCheck<S extends Schema, State, Resource>
  extends SimulateOptions<S, State, Resource> {
  /** Who must not be able to tell: a player's id, or `null` for the spectators. */
  viewer: number | null;
  /** Plays the match, the same way both times. Stop before the rules reveal the secret. */
  play(match: Match<S, State, Resource>): void | Promise<void>;
  /** Changes what is secret from the viewer. In the second match it runs after each `step`, and again if that undid its last change. */
  changeSecrets(world: World<S, State, Resource>): void;
}

/** The first match's ticks are kept for a closer look until they hold this many entities in all. */
const KEPT_ENTITIES_MAX = 200_000;
/** Its worlds are kept, to notice a change that undoes the last, until they are this much JSON. */
const KEPT_JSON_LENGTH_MAX = 4 << 20;

/**
 * Plays one match twice, changing the secrets in the second, and rejects unless the viewer is sent
 * the very same bytes. Bots repeat what they did in the first, since they may know their own secrets.
 * It then runs each tick that made a secret again, to catch one that leaks as it is made.
 */
export async function assertNoLeak<S extends Schema, State, Resource>(
  game: Game<S, State, Resource>,
  check: LeakCheck<NoInfer<S>, NoInfer<State>, NoInfer<Resource>>,
): Promise<void> {
  const rules: AnyRules = { ...game["~rules"], ...check.rules as object };
  const bots = recordedBots(rules.bot);
  const layout = game.schema["~layout"];
  let worldState: WorldState;
  const listen = async (
    overrides: Partial<AnyRules>,
    listings: Map<number, Data>,
    ticks?: Map<number, PlayedTick>,
  ): Promise<Message[][]> => {
    const match = simulate<S, State, Resource>(game, {
      ...check,
      rules: { ...check.rules, ...overrides as object },
    });
    const room = roomOf(match as never);
    worldState = room.backend.worldState;
    if (rules.listing) keepListings(room, listings);
    if (ticks) keepTicks(room, check.viewer, ticks);
    await check.play(match);
    return match.sessions.filter(({ player }) => player === check.viewer)
      .map((session) => [...match.link(session).received]);
  };

  let changed = false;
  const ticks = new Map<number, PlayedTick>();
  const originals = new Map<number, Data>();
  const listings = [new Map<number, Data>(), new Map<number, Data>()];
  let keptLength = 0;
  const first = await listen(
    {
      bot: bots?.record,
      step(world) {
        rules.step?.(world);
        if (keptLength >= KEPT_JSON_LENGTH_MAX) return;
        originals.set(world.tick, contentsOf(worldState));
        keptLength += JSON.stringify(originals.get(world.tick)).length;
      },
    },
    listings[0],
    ticks,
  );
  const second = await listen({
    bot: bots?.repeat,
    step(world) {
      rules.step?.(world);
      const original = originals.get(world.tick);
      const before = changed && !original ? undefined : contentsOf(worldState);
      check.changeSecrets(world as never);
      if (!before) return;
      const after = contentsOf(worldState);
      changed ||= differences(before, after).size > 0;
      // A reversal or a swap undoes itself, and would leave the secret as it was on every other tick.
      if (original && differences(original, after).size < differences(original, before).size) {
        check.changeSecrets(world as never);
      }
    },
  }, listings[1]);

  const who = check.viewer === null ? "a spectator" : `player ${check.viewer}`;
  const seed = `(seed ${check.seed ?? 1})`;
  if (first.flat().length === 0) {
    throw new Error(`Nothing was checked: play() did not join ${who} ${seed}`);
  }
  if (!changed) {
    throw new Error(`Nothing was checked: changeSecrets() changed no entity or state ${seed}`);
  }
  for (let at = 0; at < Math.max(first.length, second.length); at++) {
    const leak = describeDifference(layout, first[at] ?? [], second[at] ?? []);
    if (leak) throw new Error(`A secret leaks to ${who} in ${leak} ${seed}`);
  }
  for (const [tick, listing] of listings[0]) {
    const [path] = differences(listing, listings[1].get(tick) ?? listing).keys();
    if (path) {
      throw new Error(`A secret leaks to the room list in ${path}, on tick ${tick} ${seed}`);
    }
  }
  const played = { ...game, "~rules": rules } as Game;
  const search = new FreshSecretSearch(
    played,
    check.viewer,
    (it) => check.changeSecrets(it as never),
  );
  for (const tick of ticks.values()) {
    const leak = search.findLeak(tick);
    if (leak) throw new Error(`A secret leaks to ${who}: ${leak} ${seed}`);
  }
}

/** Notes what anyone could read in the room list after each tick. */
function keepListings({ backend }: Room<Arena>, listings: Map<number, Data>): void {
  const { simulation } = backend, step = simulation.step.bind(simulation);
  simulation.step = (frame, ids) => {
    const outcome = step(frame, ids);
    listings.set(frame.tick, { listing: backend.listing() ?? null });
    return outcome;
  };
}

/** Notes each tick that the viewer is there for. After a rollback, the last run is the one kept. */
function keepTicks(room: Room<Arena>, viewer: number | null, ticks: Map<number, PlayedTick>): void {
  const { simulation, worldState } = room.backend;
  const step = simulation.step.bind(simulation);
  let entities = 0;
  simulation.step = (frame, ids) => {
    const present = viewer === null
      ? room.spectators > 0
      : room.seatStatuses.some(({ player, status }) => player === viewer && status === "connected");
    if (present && entities < KEPT_ENTITIES_MAX) {
      ticks.set(frame.tick, { before: worldState.save(), frame });
      for (const { rows } of worldState.entities.tables) entities += rows.length;
    }
    return step(frame, ids);
  };
}

/** The first of one session's messages to differ between the matches, and what differs in it. */
function describeDifference(
  layout: Layout,
  first: Message[],
  second: Message[],
): string | undefined {
  for (let index = 0; index < Math.max(first.length, second.length); index++) {
    const [a, b] = [first[index], second[index]].map(printable);
    if (a === b) continue;
    const isSnapshot = (it: Message): boolean => typeof it !== "string" && it[0] !== POSITION_TAG;
    const format = first.some(isSnapshot) ? "compact" : "plain";
    const [was, now] = [first, second].map((it) => observe(layout, format, it, index, index));
    const [found] = differences(was, now);
    if (found) {
      const [path, values] = found;
      return `message ${index + 1}: ${path} is ${
        values.map(show).join(" in one match and ")
      } in the other`;
    }
    let at = 0;
    while (a[at] === b[at]) at++;
    const excerpts = [a, b].map((text) => text.slice(Math.max(0, at - 60), at + 60));
    return `message ${index + 1}:\n  ${excerpts.join("\n  ")}`;
  }
}

function recordedBots(
  bot: AnyRules["bot"],
): Record<"record" | "repeat", AnyRules["bot"]> | undefined {
  if (!bot) return undefined;
  const decisions = new Map<string, { input: ReturnType<typeof bot>; acts: [string, never][] }>();
  return {
    record(view) {
      const acts: [string, never][] = [];
      const { act } = view;
      view.act = (name, ...[data]) => {
        acts.push([name, copyJson(data ?? {}, name) as never]);
        act(name, data as never);
      };
      const input = bot(view);
      decisions.set(`${view.tick} ${view.player}`, { input: input && { ...input }, acts });
      return input;
    },
    repeat(view) {
      const decision = decisions.get(`${view.tick} ${view.player}`);
      for (const [name, data] of decision?.acts ?? []) view.act(name, data);
      return decision?.input;
    },
  };
}

/** Bytes as text, with the printable ones left readable, since text travels as it is. */
function printable(message: Message | undefined): string {
  if (typeof message !== "object") return message ?? "(nothing)";
  const show = (byte: number): string =>
    byte >= 32 && byte < 127 && byte !== 92
      ? String.fromCharCode(byte)
      : `\\x${byte.toString(16).padStart(2, "0")}`;
  return Array.from(message, show).join("");
}
