/**
 * Shared prediction as an author writes it. Nothing here exists at run time.
 *
 * @module
 */

import type { Point, Values, Vec3 } from "../schema/fields.ts";
import type {
  DataArgument,
  DataOf,
  EntityWith,
  GridName,
  GridOf,
  Identity,
  Input,
  Kind,
  Level,
  NameIn,
  Options,
  PlacedKind,
  Schema,
} from "../schema/schema_types.ts";

/** Something that checkpoints must hold as bytes, such as a physics engine's world. */
export interface ResourceHooks<S extends Schema, Resource> {
  /** Makes it, for a new room. */
  create(room: { level: Level<S>; options: Options<S> }): Resource;
  /** All of it, as bytes that it will not change later. */
  save(resource: NoInfer<Resource>): Uint8Array;
  /** Makes it again from what `save` gave. */
  load(bytes: Uint8Array): NoInfer<Resource>;
  /** Releases it, when the room ends or a loaded one takes its place. */
  free?(resource: NoInfer<Resource>): void;
}

/** An entity as shared code has it: to assign if its kind is among `Shared`, and otherwise to read. */
export type SharedEntity<S extends Schema, K extends Kind<S>, Shared> = K extends Shared
  ? EntityWith<S["~types"]["entities"], K, "public" | "owner">
  : Readonly<EntityWith<S["~types"]["entities"], K, "public">>;

/** The world as the shared step and shared actions have it. A client has only what it is sent. */
export interface SharedWorld<S extends Schema, Shared = Kind<S>, Resource = unknown> {
  /** The length of a tick in seconds. */
  readonly dt: number;
  /** The tick being run. */
  readonly tick: number;
  /** What the schema's `level` built. */
  readonly level: Level<S>;
  /** The room's options. */
  readonly options: Options<S>;
  /** What `resource.create` made on this side. */
  readonly resource: Resource;
  /** The entities of one kind, oldest first. */
  all<K extends Kind<S>>(kind: K): readonly SharedEntity<S, K, Shared>[];
  /** Those of one kind within `radius` of a point, oldest first. */
  near<K extends PlacedKind<S>>(
    kind: K,
    centre: Point,
    radius: number,
  ): readonly SharedEntity<S, K, Shared>[];
  /** The entity of this kind with this id, if there is one. */
  get<K extends Kind<S>>(id: number, kind: K): SharedEntity<S, K, Shared> | undefined;
  /** A player's entities of one kind, oldest first. */
  owned<K extends Kind<S>>(player: number, kind: K): readonly SharedEntity<S, K, Kind<S>>[];
  /** What a player is holding down. For another player, a client has the last that it was told of. */
  input(player: number | null): Input<S>;
  /** One of the schema's grids. */
  grid<Name extends GridName<S>>(name: Name): GridOf<S, Name>;
  /** Emits an event. A client that predicts it fires it at once, and only once. */
  emit<Name extends NameIn<S, "events">>(
    name: Name,
    ...data: DataArgument<DataOf<S, "events", Name>>
  ): void;
  /** Creates an entity. A client shows it at once if its kind is shared or it is the player's own. */
  spawn<K extends Kind<S>>(
    kind: K,
    fields?: Partial<Values<S["~types"]["entities"][K], "public" | "owner">>,
    options?: { owner?: number | null },
  ): SharedEntity<S, K, Kind<S>>;
  /** Removes an entity. A client hides it at once if its kind is shared. */
  remove(entity: Identity): void;
  /** Moves an entity so that clients snap to the new place. */
  teleport(entity: Point, to: Partial<Vec3>): void;
}

/** What `withSharedPrediction` takes. */
export interface SharedDefinition<S extends Schema, Shared extends Kind<S>, Resource> {
  /** The kinds that every player's client predicts, whoever owns them. */
  kinds: readonly Shared[];
  /** Made by the server for each room, in place of the game's own, and by each client that predicts. */
  resource?: ResourceHooks<S, Resource>;
  /** Runs on every tick, after `move` and before the game's own `step`. */
  step?(world: SharedWorld<S, NoInfer<Shared>, NoInfer<Resource>>): void;
  /** The actions that are predicted. Each is given its player's id, and returns a code to refuse. */
  actions?: {
    [Name in NameIn<S, "actions">]?: (
      world: SharedWorld<S, NoInfer<Shared>, NoInfer<Resource>>,
      player: number,
      data: Readonly<DataOf<S, "actions", Name>>,
    ) => string | void;
  };
}
