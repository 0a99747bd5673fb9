/**
 * The types that flow from a schema. Nothing here exists at run time.
 *
 * @module
 */
import type { Fields, Point, Values, Vec3, Visibility } from "./fields.ts";
import type { Layout } from "./layout.ts";
import type { Grid, GridField, GridFields, ReadonlyGrid } from "./grid_types.ts";

/** Records of fields by name: the kinds of entity, or the actions, events, timers or commands. */
export type Section = Readonly<Record<string, Fields>>;

/** What the compiler knows of a schema. */
export interface SchemaTypes {
  /** Fields by kind. */
  readonly entities: Section;
  /** The fields of an input. */
  readonly input: Fields;
  /** Fields by action. */
  readonly actions: Section;
  /** Fields by event. */
  readonly events: Section;
  /** Fields by timer. */
  readonly timers: Section;
  /** Fields by command. */
  readonly commands: Section;
  /** The fields of a room's options. */
  readonly options: Fields;
  /** The state as a client gets it. */
  readonly view: unknown;
  /** What `level` builds. */
  readonly level: unknown;
  /** What `authenticate` returns. */
  readonly playerData: unknown;
  /** The fields of `player.profile`. */
  readonly profile: Fields;
  /** The names of the leaderboards. */
  readonly boards: string;
  /** Grids by name. */
  readonly grids: GridFields;
}

/**
 * The part of a game that server and clients share, made by `defineSchema`. `_Name` lets `session.is` tell
 * two alike apart. No member has that type, so one of them can still be assigned to the other.
 */
export interface Schema<Types extends SchemaTypes = SchemaTypes, _Name extends string = string> {
  /** The game's name in URLs. */
  readonly name: string;
  /** Ticks a second, or 0 for a turn-based game. */
  readonly tickRate: number;
  /** For Tickwire's own use; it may change in any release. */
  readonly "~layout": Layout;
  /** For the compiler only; absent at run time. */
  readonly "~types": Types;
}

/** The names in one section of a schema, such as `NameIn<typeof tag, "events">`. */
export type NameIn<S extends Schema, Part extends SectionName> = keyof S["~types"][Part] & string;

/** The sections of a schema that hold records of fields by name. */
export type SectionName = "entities" | "actions" | "events" | "timers" | "commands";

/** The data of one action, event, timer or command, or the fields of one kind. */
export type DataOf<S extends Schema, Part extends SectionName, Name extends NameIn<S, Part>> =
  S["~types"][Part][Name] extends infer F extends Fields ? Values<F> : never;

/** The data argument of a call: it may be left out when there are no fields. */
export type DataArgument<Data, Rest extends unknown[] = []> = Empty extends Data
  ? [data?: Data, ...rest: Rest]
  : [data: Data, ...rest: Rest];

/** A section, or a record of fields, with nothing in it. */
export type Empty = Record<never, never>;

/** The names of a schema's kinds of entity. */
export type Kind<S extends Schema> = NameIn<S, "entities">;

/** The kinds that have a position. */
export type PlacedKind<S extends Schema> = {
  [K in Kind<S>]: "x" extends keyof S["~types"]["entities"][K] ? K : never;
}[Kind<S>];

/** The names of a schema's grids. */
export type GridName<S extends Schema> = keyof S["~types"]["grids"] & string;

/** One of a schema's grids, as rules have it. */
export type GridOf<S extends Schema, Name extends GridName<S>> = S["~types"]["grids"][Name] extends
  GridField<infer Value, infer Axes> ? Grid<Value, Axes> : never;

/** One of a schema's grids, to read. */
export type ReadonlyGridOf<S extends Schema, Name extends GridName<S>> =
  S["~types"]["grids"][Name] extends GridField<infer Value, infer Axes> ? ReadonlyGrid<Value, Axes>
    : never;

/** One player's input. */
export type Input<S extends Schema> = Readonly<Values<S["~types"]["input"]>>;

/** A room's options. */
export type Options<S extends Schema> = Readonly<Values<S["~types"]["options"]>>;

/** What a schema's `level` builds. */
export type Level<S extends Schema> = S["~types"]["level"];

/** The state as a client or bot gets it: the shape of a schema's `view`. */
export type View<S extends Schema> = S["~types"]["view"];

/** What every entity has. */
export interface Identity<K extends string = string> {
  /** Unique in its room, and never reused. */
  readonly id: number;
  /** Its kind's name in the schema. */
  readonly kind: K;
  /** The id of the player who owns it, or `null`. */
  readonly owner: number | null;
}

/** The entities of some kinds, as a union on `kind`, with their fields of some visibilities. */
export type EntityWith<E extends Section, K extends keyof E, Seen extends Visibility> = K extends
  string ? Identity<K> & Values<E[K], Seen>
  : never;

/** An entity as game rules have it: every field, to read and assign. */
export type Entity<S extends Schema, K extends Kind<S> = Kind<S>> = EntityWith<
  S["~types"]["entities"],
  K,
  Visibility
>;

/** An entity as a client or bot has it. Owner fields are optional and secret ones absent. */
export type SeenEntity<S extends Schema, K extends Kind<S> = Kind<S>> = string extends K
  ? UntypedEntity
  : K extends string ? Readonly<
      & Identity<K>
      & Values<S["~types"]["entities"][K], "public">
      & Partial<Values<S["~types"]["entities"][K], "owner">>
    >
  : never;

/** An entity as its owner's client or bot has it: owner fields are always there. */
export type OwnedEntity<S extends Schema, K extends Kind<S> = Kind<S>> = string extends K
  ? UntypedEntity
  : Readonly<EntityWith<S["~types"]["entities"], K, "public" | "owner">>;

/** An entity of a game whose schema the program does not import. */
export interface UntypedEntity extends Identity {
  /** Present if the kind has a position. */
  readonly x?: number;
  /** Present if the kind has a position. */
  readonly y?: number;
  /** Present if the kind has a position. */
  readonly z?: number;
  /** Its other fields. */
  readonly [field: string]: unknown;
}

/** The entities that one viewer sees. */
export interface SeenEntities<S extends Schema> {
  /** Every one of them, by id. */
  readonly entities: ReadonlyMap<number, SeenEntity<S>>;
  /** Those of one kind. */
  all<K extends Kind<S>>(kind: K): readonly SeenEntity<S, K>[];
  /** Those of one kind that the viewer owns. */
  owned<K extends Kind<S>>(kind: K): readonly OwnedEntity<S, K>[];
}

/** An event, as a union on `name`. */
export type GameEvent<S extends Schema> = {
  [Name in NameIn<S, "events">]: {
    /** Its name in the schema. */
    readonly name: Name;
    /** Its fields. */
    readonly data: Readonly<DataOf<S, "events", Name>>;
    /** The tick on which it happened. */
    readonly tick: number;
  };
}[NameIn<S, "events">];

/** What `move` may use besides its body and input. It works alike on server and client. */
export interface MoveContext<
  E extends Section,
  Events extends Section,
  Level,
  RoomOptions,
  Grids extends GridFields = Empty,
> {
  /** The length of a tick in seconds. */
  readonly dt: number;
  /** The tick being run. */
  readonly tick: number;
  /** What the schema's `level` built. */
  readonly level: Level;
  /** The room's options. */
  readonly options: RoomOptions;
  /** The entities of one kind, oldest first, to read. A client has those that it sees, as it last heard of them unless it predicts them. */
  all<K extends keyof E & string>(kind: K): readonly Readonly<EntityWith<E, K, "public">>[];
  /** Those of one kind within `radius` of a point, likewise. */
  near<K extends keyof E & string>(
    kind: K,
    centre: Point,
    radius: number,
  ): readonly Readonly<EntityWith<E, K, "public">>[];
  /** The entity of this kind with this id, likewise. */
  get<K extends keyof E & string>(
    id: number,
    kind: K,
  ): Readonly<EntityWith<E, K, "public">> | undefined;
  /** One of the schema's grids, to read. */
  grid<Name extends keyof Grids & string>(
    name: Name,
  ): Grids[Name] extends GridField<infer Value, infer Axes> ? ReadonlyGrid<Value, Axes> : never;
  /** This player's entities of one kind, oldest first. */
  owned<K extends keyof E & string>(kind: K): readonly EntityWith<E, K, "public" | "owner">[];
  /** Emits an event. The player's own client fires it at once, and only once. */
  emit<Name extends keyof Events & string>(
    name: Name,
    ...data: DataArgument<Values<Events[Name]>>
  ): void;
  /** Moves one of this player's entities so that every client snaps to the new place. */
  teleport(body: Point, to: Partial<Vec3>): void;
  /** Spawns an entity that this player owns. Their client shows it at once. */
  spawn<K extends keyof E & string>(
    kind: K,
    fields?: Partial<Values<E[K], "public" | "owner">>,
  ): void;
}
