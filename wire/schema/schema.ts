import { DefinitionError, show } from "../errors.ts";
import { refuseUnknownKeys } from "./codec.ts";
import {
  type Fields,
  type FieldSpec,
  type FieldSpecs,
  plainSpec,
  specOf,
  type Values,
} from "./fields.ts";
import { isRecord, type Json, mapValues } from "../json.ts";
import {
  defining,
  expect,
  expectFunction,
  expectRates,
  expectWhole,
  ID_PATTERN,
} from "./checks.ts";
import { FIRST_GAME_ACTION, Layout, type SchemaCode } from "./layout.ts";
import type { Empty, EntityWith, MoveContext, Schema, Section } from "./schema_types.ts";
import {
  type BoardDefinition,
  type BoardLayout,
  type Profile,
  ProfileLayout,
  type ProfileOptions,
} from "./profile.ts";
import type { GridFields, GridSpec } from "./grid_types.ts";

/** Carries a type into a schema. Made by {@link shape}. */
export interface Shape<T> {
  /** For the compiler only; absent at run time. */
  readonly "~type": T;
}

/** Names the type of some JSON, as in `view: shape<{ score: number }>()`. It checks nothing. */
export function shape<T>(): Shape<T> {
  return {} as Shape<T>;
}

/** What {@link defineSchema} takes. */
export interface SchemaDefinition<
  E extends Section,
  I extends Fields,
  A extends Section,
  V extends Section,
  T extends Section,
  C extends Section,
  O extends Fields,
  View,
  Level,
  PlayerData,
  P extends Fields = Empty,
  B extends string = never,
  G extends GridFields = Empty,
  Name extends string = string,
> {
  /** The game's name in URLs: 1 to 64 letters, digits, `_` or `-`. */
  name: Name;
  /** Ticks a second, from 1 to 240, or 0 for a turn-based game. */
  tickRate: number;
  /** Viewers get one broadcast in this many ticks. 1 by default. */
  sendEvery?: number;
  /** For a turn-based game: its rooms last for days, and their time runs on with nobody connected. */
  slow?: boolean;
  /** The fields of each kind of entity. */
  entities?: E;
  /** Tile maps and the like, each made by `t.grid`. */
  grids?: G;
  /** What a player holds down: a complete value that stands until it is replaced. */
  input?: I;
  /** What a player does once, and the fields of each. */
  actions?: A;
  /** Actions that are passed on, once accepted, to the viewers who may see them. */
  replicated?: readonly NoInfer<keyof A & string>[];
  /** What the game tells viewers and the server, and the fields of each. */
  events?: V;
  /** What `world.after` can schedule, and the fields of each. */
  timers?: T;
  /** What only the server can tell the game, and the fields of each. */
  commands?: C;
  /** What a room's creator may choose. Every viewer is told. */
  options?: O;
  /** The type of the state as a client gets it. */
  view?: Shape<View>;
  /** The type of `player.data`, which the server's `authenticate` hook returns. */
  playerData?: Shape<PlayerData>;
  /** What each account keeps between rooms, as `player.profile`. */
  profile?: Profile<P>;
  /** The leaderboards that `world.score` writes to. */
  boards?: Readonly<Record<B, BoardDefinition>>;
  /** Builds the fixed scenery, on both sides. It is never sent or stored, so never change it. */
  level?: (seed: number, options: NoInfer<Readonly<Values<O>>>) => Level;
  /** Moves an owned entity by one tick. The server runs it, and so does the owner, to predict. */
  // A `NoInfer` around the whole of this would settle `Level` before an inline `level` is read.
  move?: {
    [K in keyof E & string]?: (
      body: NoInfer<EntityWith<E, K, "public" | "owner">>,
      input: NoInfer<Readonly<Values<I>>>,
      context: NoInfer<MoveContext<E, V, Level, Readonly<Values<O>>, G>>,
    ) => void;
  };
}

const KEYS = ("name tickRate sendEvery entities input actions replicated events timers commands " +
  "options view playerData level move profile boards slow grids").split(" ");
const NAME_PATTERN = /^[A-Za-z][A-Za-z0-9_]{0,63}$/;
const RESERVED_FIELDS = ["id", "kind", "owner", "index", "teleported", "toJSON"];
const SECTION_SIZE_MAX = 256 - FIRST_GAME_ACTION;

/**
 * Defines the part of a game that server and clients share.
 *
 * ```ts
 * import { defineSchema, t } from "tickwire";
 *
 * export const tag = defineSchema({
 *   name: "tag",
 *   tickRate: 30,
 *   entities: { runner: { ...t.position(), it: t.bool() } },
 *   input: { moveX: t.axis() },
 *   move: {
 *     runner(body, input, { dt }) {
 *       body.x += input.moveX * 6 * dt;
 *     },
 *   },
 * });
 * ```
 */
export function defineSchema<
  E extends Section = Empty,
  I extends Fields = Empty,
  A extends Section = Empty,
  V extends Section = Empty,
  T extends Section = Empty,
  C extends Section = Empty,
  O extends Fields = Empty,
  View = Empty,
  Level = undefined,
  PlayerData = Json,
  P extends Fields = Empty,
  B extends string = never,
  G extends GridFields = Empty,
  Name extends string = string,
>(
  definition: SchemaDefinition<E, I, A, V, T, C, O, View, Level, PlayerData, P, B, G, Name>,
): Schema<{
  entities: E;
  input: I;
  actions: A;
  events: V;
  timers: T;
  commands: C;
  options: O;
  view: View;
  level: Level;
  playerData: PlayerData;
  profile: P;
  boards: B;
  grids: G;
}, Name> {
  const layout = defining(`schema ${show(definition?.name)}`, () => compile(definition));
  return Object.freeze({
    name: layout.name,
    tickRate: layout.tickRate,
    "~layout": layout,
  }) as never;
}

function compile(definition: unknown): Layout {
  expect(isRecord(definition), "the definition", "an object", definition);
  refuseUnknownKeys(definition, KEYS, "a schema");
  const { name, tickRate, sendEvery = 1, replicated = [], move = {}, level } = definition;
  const named = typeof name === "string" && ID_PATTERN.test(name);
  expect(named, "name", "1 to 64 letters, digits, _ or -", name);
  expectRates(tickRate, sendEvery);
  expectFunction(level, "level");

  const section = (key: string): Record<string, FieldSpecs> =>
    byName(definition[key], key, (fields, path) => byName(fields, path, plainSpec));
  const entities = byName(definition.entities, "entities", entitySpecs);
  const actions = section("actions");
  expect(isRecord(move), "move", "an object with a function for each kind", move);
  refuseUnknownKeys(move, Object.keys(entities), "entities, which move refers to,");
  for (const kind in move) expectFunction(move[kind], `move.${kind}`);
  if (tickRate === 0 && (definition.input || definition.move)) {
    throw new DefinitionError("a turn-based game has no input or move; use actions");
  }
  expect(Array.isArray(replicated), "replicated", "a list of actions", replicated);
  for (const action of replicated) {
    expect(Object.hasOwn(actions, action), "each of replicated", "an action's name", action);
  }

  const { profile, slow = false } = definition;
  expect(typeof slow === "boolean", "slow", "a boolean", slow);
  if (slow && tickRate !== 0) {
    throw new DefinitionError("a slow game is turn-based: its tickRate must be 0");
  }
  if (slow && profile) {
    throw new DefinitionError(
      "a slow game has no profile, since one room would hold it for days: change it from onEvent",
    );
  }
  expect(
    profile === undefined || isRecord(profile) && "~layout" in profile,
    "profile",
    "what defineProfile returned",
    profile,
  );
  let nextType = FIRST_GAME_ACTION;
  return new Layout(
    {
      name,
      tickRate: tickRate as number,
      sendEvery: sendEvery as number,
      entities,
      predicted: Object.keys(move).filter((kind) => move[kind]),
      input: byName(definition.input, "input", plainSpec),
      actions: mapValues(actions, (fields, action) => ({
        type: nextType++,
        fields,
        replicated: replicated.includes(action),
      })),
      events: section("events"),
      options: byName(definition.options, "options", plainSpec),
      grids: byName(definition.grids, "grids", gridSpecOf),
    },
    {
      move,
      level,
      timers: section("timers"),
      commands: section("commands"),
      profile: (profile as Profile | undefined)?.["~layout"],
      boards: byName(definition.boards, "boards", boardLayout),
      slow,
    } as SchemaCode,
  );
}

/**
 * Describes what an account keeps between rooms. Games that name the same profile share it.
 *
 * ```ts
 * import { defineProfile, defineSchema, t } from "tickwire";
 *
 * const hero = defineProfile("hero", { gold: t.u32(), rating: t.number().default(1500) });
 * export const town = defineSchema({ name: "town", tickRate: 0, profile: hero });
 * ```
 */
export function defineProfile<F extends Fields>(
  name: string,
  fields: F,
  options: ProfileOptions = {},
): Profile<F> {
  const layout = defining(`profile ${show(name)}`, () => {
    expect(
      typeof name === "string" && ID_PATTERN.test(name),
      "name",
      "1 to 64 letters, digits, _ or -",
      name,
    );
    refuseUnknownKeys(options, ["version", "migrate"], "a profile");
    expectWhole(options.version, "version", 1, 2 ** 31 - 1);
    expectFunction(options.migrate, "migrate");
    return new ProfileLayout(name, byName(fields, "profile", plainSpec), options);
  });
  return Object.freeze({ name, "~layout": layout }) as Profile<F>;
}

function boardLayout(given: unknown, path: string): BoardLayout {
  refuseUnknownKeys(given, ["keep", "season"], path);
  const { keep, season } = isRecord(given) ? given : { keep: given, season: undefined };
  expect(
    keep === "highest" || keep === "lowest" || keep === "latest" || keep === "sum",
    path,
    '"highest", "lowest", "latest" or "sum"',
    keep,
  );
  const isSeason = season === undefined || season === "daily" || season === "weekly" ||
    season === "monthly";
  expect(isSeason, `${path}.season`, '"daily", "weekly" or "monthly"', season);
  return { keep, season };
}

function byName<T>(
  record: unknown = {},
  path: string,
  convert: (value: unknown, path: string) => T,
): Record<string, T> {
  expect(isRecord(record), path, "an object", record);
  const size = Object.keys(record).length;
  expect(size <= SECTION_SIZE_MAX, `the size of ${path}`, `at most ${SECTION_SIZE_MAX}`, size);
  return mapValues(record, (value, name) => {
    const ok = NAME_PATTERN.test(name) && !(name in Object.prototype);
    expect(ok, `a name in ${path}`, "an identifier that objects do not already have", name);
    return convert(value, `${path}.${name}`);
  });
}

function gridSpecOf(given: unknown, path: string): GridSpec {
  expect(isRecord(given) && "gridSpec" in given, path, "what t.grid() returned", given);
  return given.gridSpec as GridSpec;
}

function entitySpecs(fields: unknown, path: string): Record<string, FieldSpec> {
  const specs = byName(fields, path, specOf);
  // A client that knows only positions of three axes reads a z that stays at 0.
  if (specs.x?.type === "position" && specs.x.axes === 2) {
    if (specs.z) {
      throw new DefinitionError(
        `${path}.z cannot be a field beside t.position2d(); choose another name`,
      );
    }
    specs.z = specs.x;
  }
  const placed = Object.values(specs).some((spec) => spec.type === "position");
  for (const name of new Set([...Object.keys(specs), ...(placed ? "xyz" : "")])) {
    if (RESERVED_FIELDS.includes(name)) {
      throw new DefinitionError(`${path}.${name} is reserved; choose another name`);
    }
    const axis = name === "x" || name === "y" || name === "z";
    if (axis !== (specs[name]?.type === "position") || (axis && specs[name].visibility)) {
      throw new DefinitionError(
        `${path} must get x, y and z, unchanged, from ...t.position(), or x and y from ...t.position2d()`,
      );
    }
  }
  return specs;
}
