import { compareValues } from "../arena/save/compare.ts";
import type { AnyRules, Game } from "../arena/game/game.ts";
import type { World } from "../arena/game/game_types.ts";
import type { AnyWorld } from "../arena/sim/world.ts";
import { copyJson } from "../wire/json.ts";
import { Handle } from "../wire/schema/row.ts";
import type { Schema } from "../wire/schema/schema_types.ts";
import { type Match, simulate, type SimulateOptions } from "./match.ts";

/** What {@link assertNoLeak} takes. */
export interface LeakCheck<S extends Schema, State, Resource>
  extends SimulateOptions<S, State, Resource> {
  /** Who must not be able to tell: a player's id, or `null` for the spectators. */
  viewer: number | null;
  /** Plays the match, the same way both times. Stop before the rules reveal the secret. */
  play(match: Match<S, State, Resource>): void | Promise<void>;
  /** Changes what is secret from the viewer. In the second match it runs after each `step`. */
  changeSecrets(world: World<S, State, Resource>): void;
}

type Message = string | Uint8Array;

/**
 * Plays one match twice, changing the secrets in the second, and rejects unless the viewer is sent
 * the very same bytes. Bots repeat what they did in the first, since they may know their own secrets.
 */
export async function assertNoLeak<S extends Schema, State, Resource>(
  game: Game<S, State, Resource>,
  check: LeakCheck<NoInfer<S>, NoInfer<State>, NoInfer<Resource>>,
): Promise<void> {
  const rules: AnyRules = { ...game["~rules"], ...check.rules as object };
  const bots = recordedBots(rules.bot);
  const listen = async (overrides: Partial<AnyRules>): Promise<Message[]> => {
    const match = simulate<S, State, Resource>(
      game,
      { ...check, rules: { ...check.rules, ...overrides as object } },
    );
    await check.play(match);
    return match.sessions.filter(({ player }) => player === check.viewer).flatMap((it) =>
      match.link(it).received
    );
  };

  let changed = false;
  const first = await listen({ bot: bots?.record });
  const second = await listen({
    bot: bots?.repeat,
    step(world) {
      rules.step?.(world);
      const before = changed ? undefined : contents(game, world);
      check.changeSecrets(world as never);
      changed ||= compareValues(before, contents(game, world), "") !== undefined;
    },
  });

  const who = check.viewer === null ? "a spectator" : `player ${check.viewer}`;
  const seed = `(seed ${check.seed ?? 1})`;
  if (first.length === 0) {
    throw new Error(`Nothing was checked: play() did not join ${who} ${seed}`);
  }
  if (!changed) {
    throw new Error(`Nothing was checked: changeSecrets() changed no entity or state ${seed}`);
  }
  for (let index = 0; index < Math.max(first.length, second.length); index++) {
    const [a, b] = [first[index], second[index]].map(printable);
    if (a === b) continue;
    let at = 0;
    while (a[at] === b[at]) at++;
    const [was, now] = [a, b].map((text) => text.slice(Math.max(0, at - 60), at + 60));
    throw new Error(
      `A secret leaks to ${who} in message ${index + 1} ${seed}:\n  ${was}\n  ${now}`,
    );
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

function contents(game: Game, world: AnyWorld): unknown {
  const entities = game.schema["~layout"].kindList.flatMap(({ name, columns }) =>
    world.all(name).map((handle) => Handle.rowOf(handle)!.copy(columns))
  );
  return [entities, copyJson(world.state, "state")];
}

/** Bytes as text, with the printable ones left readable, since state travels as JSON. */
function printable(message: Message | undefined): string {
  if (typeof message !== "object") return message ?? "(nothing)";
  const show = (byte: number): string =>
    byte >= 32 && byte < 127 && byte !== 92
      ? String.fromCharCode(byte)
      : `\\x${byte.toString(16).padStart(2, "0")}`;
  return Array.from(message, show).join("");
}
