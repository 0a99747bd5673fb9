import { type Data, refuseUnknownKeys } from "../../wire/schema/codec.ts";
import { DefinitionError, show } from "../../wire/errors.ts";
import { copyJson, isRecord } from "../../wire/json.ts";
import {
  defining,
  expect,
  expectFunction,
  expectList,
  expectWhole,
  ID_PATTERN,
} from "../../wire/schema/checks.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import type { Empty, Schema } from "../../wire/schema/schema_types.ts";
import type { GameDefinition } from "./game_types.ts";
import { checkMatchmaking } from "./matchmaking_checks.ts";

/** A game's definition with its types erased, as the arena runs it. */
export type AnyRules = GameDefinition<Schema, unknown, unknown, unknown>;

/** A whole game, made by {@link defineGame}: the default export of a game module. */
export interface Game<S extends Schema = Schema, State = unknown, Resource = unknown> {
  /** The part that clients share. */
  readonly schema: S;
  /** How many may play in one room. */
  readonly seats: number;
  /** For Tickwire's own use; it may change in any release. */
  readonly "~rules": AnyRules;
  /** For the compiler only; absent at run time. */
  readonly "~types": { readonly state: State; readonly resource: Resource };
}

export const SEATS_MAX = 1024;
const DAY_MS = 86_400_000;

const definitions = new WeakMap<object, string | undefined>();

const HOOKS = ("state view create join takeover presence leave step actionFailed bot botMemory " +
  "migrate listing botReplaces transferFailed sendEvery")
  .split(" ");
const SETTINGS = ("publishRecordings seats seatsPerAddress requireCookie graceMs standingRooms " +
  "resource sight bots botDelayMs lagCompensation rollbackMs playerHosting actions timers " +
  "commands version clientRooms accounts createdBy matchBy queues").split(" ");

/**
 * Gives a schema its rules. They run only where the game is hosted, so they may hold secrets.
 *
 * ```ts
 * import { defineGame, defineSchema, t } from "tickwire";
 *
 * const dots = defineSchema({ name: "dots", tickRate: 20, entities: { dot: t.position() } });
 *
 * export default defineGame(dots, {
 *   seats: 8,
 *   join(world, player) {
 *     world.spawn("dot", { x: world.random() * 40 }, { owner: player });
 *   },
 * });
 * ```
 */
export function defineGame<S extends Schema, State = Empty, Resource = undefined, Memory = Empty>(
  schema: S,
  // Only the schema decides `S`, or a hook that takes a bare `Player` would widen it.
  definition: GameDefinition<NoInfer<S>, State, Resource, Memory>,
): Game<S, State, Resource> {
  const rules = definition as unknown as AnyRules;
  defining(`game ${show(schema?.name)}`, () => {
    expect(!!schema?.["~layout"], "the first argument", "what defineSchema returned", schema);
    check(schema["~layout"], rules);
  });
  const game = Object.freeze({ schema, seats: rules.seats, "~rules": rules });
  definitions.set(game, callerOf(defineGame));
  return game as Game<S, State, Resource>;
}

/** The path or URL of the module that called {@link defineGame}, where the engine can tell. */
export function definingModule(game: Game): string | undefined {
  return definitions.get(game);
}

/** Asks V8 for call sites, since a program can change or empty the text of a stack. */
function callerOf(callee: unknown): string | undefined {
  type Sites = { getFileName(): string | undefined }[];
  const v8 = Error as unknown as Record<"stackTraceLimit" | "prepareStackTrace", unknown> & {
    captureStackTrace?(target: object, callee: unknown): void;
  };
  const { stackTraceLimit, prepareStackTrace } = v8;
  const trace: { stack?: Sites | string } = {};
  // Reflect, because a page may have frozen `Error`.
  Reflect.set(v8, "stackTraceLimit", 4);
  Reflect.set(v8, "prepareStackTrace", (_: unknown, sites: Sites) => sites);
  v8.captureStackTrace?.(trace, callee);
  const { stack } = trace;
  Reflect.set(v8, "stackTraceLimit", stackTraceLimit);
  Reflect.set(v8, "prepareStackTrace", prepareStackTrace);
  // A built-in caller, such as `Reflect.apply`, has no file.
  return Array.isArray(stack) ? stack.map((site) => site.getFileName()).find(Boolean) : undefined;
}

/** Which accounts a game has, if any. */
export function accountsOf(
  { schema: { "~layout": layout }, "~rules": rules }: Game,
): AnyRules["accounts"] {
  return rules.accounts ?? (layout.keepsAccounts ? "guests" : undefined);
}

/** How long a seat waits for its person, if the game says. */
export function graceOf(layout: Layout, rules: AnyRules): number | undefined {
  return rules.graceMs ?? (layout.slow ? 14 * DAY_MS : undefined);
}

/** The ids of a game's rooms that are always there. */
export function standingRooms(game: Game): readonly string[] {
  return game["~rules"].standingRooms ?? [];
}

/** Whether `value` came from {@link defineGame}. */
export function isGame(value: unknown): value is Game {
  return isRecord(value) && "~rules" in value;
}

function check(layout: Layout, rules: AnyRules): void {
  const given: unknown = rules;
  expect(isRecord(given), "the definition", "an object", given);
  refuseUnknownKeys(given, [...SETTINGS, ...HOOKS], "a game");
  for (const hook of HOOKS) expectFunction(given[hook], hook);
  expectGiven(rules.seats, "seats");
  expectWhole(rules.seats, "seats", 0, SEATS_MAX);
  expectWhole(rules.seatsPerAddress, "seatsPerAddress", 1, SEATS_MAX);
  expectWhole(rules.bots, "bots, which needs a bot function,", 0, rules.bot ? rules.seats : 0);
  if (rules.botReplaces) expectGiven(rules.bot, "bot, which botReplaces needs,");
  expectWhole(rules.version, "version", 1, 2 ** 31 - 1);
  expectWhole(rules.graceMs, "graceMs", 0, layout.slow ? 366 * DAY_MS : 2 ** 31 - 1);
  expectWhole(rules.botDelayMs, "botDelayMs", 1, 60_000);
  expectWhole(rules.rollbackMs, "rollbackMs", 0, 500);
  expectList(rules.standingRooms, "standingRooms", "a room id", (id) => ID_PATTERN.test(id));

  for (const section of ["actions", "timers", "commands"] as const) {
    const handlers: Data = rules[section] ?? {};
    refuseUnknownKeys(handlers, [...layout[section].keys()], `the schema's list of ${section}`);
    for (const name of layout[section].keys()) {
      const isShared = section === "actions" && layout.shared?.actions?.[name];
      (isShared ? expectFunction : expectHook)(handlers[name], `${section}.${name}`);
    }
  }
  if (rules.resource && layout.shared?.resource) {
    throw new DefinitionError("a room has one resource, and its schema shares one already");
  }
  if (rules.resource) {
    for (const hook of ["create", "save", "load"] as const) {
      expectHook(rules.resource[hook], `resource.${hook}`);
    }
  }
  if (typeof rules.playerHosting !== "object") {
    const { playerHosting = false } = rules;
    expect(
      typeof playerHosting === "boolean",
      "playerHosting",
      "a boolean or an object",
      playerHosting,
    );
  } else refuseUnknownKeys(rules.playerHosting, ["migration"], "playerHosting");
  checkPublishing(rules);
  checkClientRooms(rules);
  checkMatchmaking(layout, rules);
  const { accounts = "guests" } = rules;
  expect(
    accounts === "guests" || accounts === "required",
    "accounts",
    '"guests" or "required"',
    accounts,
  );
  checkSight(layout, rules);
  checkNetcode(layout, rules);
  const state = rules.state ? rules.state() : {};
  expect(isRecord(state), "what state() returns", "an object", state);
  copyJson(state, "state");
}

function checkPublishing({ publishRecordings: publish = false }: AnyRules): void {
  if (typeof publish === "boolean") return;
  const given: unknown = publish;
  expect(isRecord(given), "publishRecordings", "a boolean or an object", given);
  refuseUnknownKeys(given, ["matchOver"], "publishRecordings");
  expectHook(given.matchOver, "publishRecordings.matchOver");
}

function checkClientRooms({ clientRooms = {} }: AnyRules): void {
  const given: unknown = clientRooms;
  expect(isRecord(given), "clientRooms", "an object", given);
  refuseUnknownKeys(given, ["total", "perAddress"], "clientRooms");
  expectWhole(clientRooms.total, "clientRooms.total", 0, 2 ** 31 - 1);
  expectWhole(clientRooms.perAddress, "clientRooms.perAddress", 1, 2 ** 31 - 1);
}

function checkSight(layout: Layout, { sight }: AnyRules): void {
  if (sight === undefined) return;
  const given: unknown = sight;
  expect(isRecord(given), "sight", "an object", given);
  refuseUnknownKeys(given, ["radius", "eyes", "always", "visible", "grids", "spectators"], "sight");
  const { radius, spectators } = sight;
  if (typeof radius === "number") expect(radius >= 0, "sight.radius", "0 or more", radius);
  else expectFunction(radius, "sight.radius");
  expectFunction(sight.eyes, "sight.eyes");
  expectFunction(sight.visible, "sight.visible");
  expectKinds(layout, sight.always, "sight.always");
  if (spectators !== "nothing" && spectators !== "everything") {
    expectList(
      spectators,
      'sight.spectators, unless "nothing" or "everything",',
      "a kind or a grid",
      (it) => layout.kinds.has(it) || layout.grids.has(it),
    );
  }
  refuseUnknownKeys(sight.grids, [...layout.grids.keys()], "the schema's list of grids");
  for (const name in sight.grids) expectFunction(sight.grids[name], `sight.grids.${name}`);
}

function checkNetcode(layout: Layout, { lagCompensation, rollbackMs, sendEvery }: AnyRules): void {
  if (sendEvery && layout.tickRate === 0) {
    throw new DefinitionError("a turn-based game has no use for sendEvery");
  }
  if (lagCompensation && rollbackMs) {
    throw new DefinitionError(
      "choose lagCompensation or rollbackMs: both would favour a late shot twice",
    );
  }
  if ((lagCompensation || rollbackMs) && layout.tickRate === 0) {
    throw new DefinitionError("a turn-based game has no use for lagCompensation or rollbackMs");
  }
  if (typeof lagCompensation !== "object") return;
  refuseUnknownKeys(lagCompensation, ["maxMs", "kinds"], "lagCompensation");
  expectWhole(lagCompensation.maxMs, "lagCompensation.maxMs", 0, 1000);
  expectKinds(layout, lagCompensation.kinds, "lagCompensation.kinds");
}

function expectGiven(value: unknown, path: string): void {
  if (value === undefined) throw new DefinitionError(`${path} is missing`);
}

function expectHook(value: unknown, path: string): void {
  expectGiven(value, path);
  expectFunction(value, path);
}

function expectKinds(layout: Layout, list: unknown, path: string): void {
  expectList(list, path, "a kind", (kind) => layout.kinds.has(kind));
}

/** How a room's resource is made and kept, if it has one. */
export function resourceOf({ schema, "~rules": rules }: Game): AnyRules["resource"] {
  return rules.resource ?? schema["~layout"].shared?.resource;
}
