/**
 * What a game's rules are given and what they supply. Nothing here exists at run time.
 *
 * @module
 */
import type { Point, Values, Vec3 } from "../../wire/schema/fields.ts";
import type { Json, JsonObject } from "../../wire/json.ts";
import type {
  DataArgument,
  DataOf,
  Empty,
  Entity,
  GridName,
  GridOf,
  Identity,
  Input,
  Kind,
  Level,
  NameIn,
  Options,
  PlacedKind,
  ReadonlyGridOf,
  Schema,
  SeenEntities,
  View,
} from "../../wire/schema/schema_types.ts";
import type { GridConverter, SavedWorld } from "../save/migration.ts";
import type { Arrival, Destination, QueueDefinition, TransferFailure } from "./travel_types.ts";
import type { GridArea } from "../../wire/schema/grid_types.ts";
import type { ResourceHooks } from "../../wire/simulation/shared_types.ts";

/** Whoever holds a seat, person or bot. In state, keep the `id` rather than the object. */
export interface Player<S extends Schema = Schema> {
  /** The seat's number, from 0. It stays when a person takes over from a bot, or the reverse. */
  readonly id: number;
  /**
   * Tells this person's or bot's stay from every other in the room, in any seat. It outlasts drops
   * and restarts, so keep it to know who won. Spreading a player does not copy it.
   */
  readonly occupant: number;
  /** Unique in the room, and at most 16 characters. */
  readonly name: string;
  /** Whether a bot holds the seat now. */
  readonly bot: boolean;
  /** False while a person has dropped and may yet resume. Always true of a bot. */
  readonly connected: boolean;
  /** What the server's `authenticate` hook returned; `null` for a bot, or with no such hook. */
  readonly data: S["~types"]["playerData"] | null;
  /** The person's account, or `null` for a bot or someone with none. Spreading does not copy it. */
  readonly account: string | null;
  /**
   * The account's saved data, to read and to assign to. Without an account it starts at its defaults,
   * and is not kept. No viewer is sent it unless `view` shows it, and spreading does not copy it.
   */
  readonly profile: Values<S["~types"]["profile"]>;
}

/** Entities to read. Each list is a new one, oldest first, that later changes leave as it is. */
export interface Entities<S extends Schema> {
  /** Every entity of one kind. */
  all<K extends Kind<S>>(kind: K): readonly Entity<S, K>[];
  /** The entity with this id, if it exists and, where `kind` is given, is of that kind. */
  get<K extends Kind<S> = Kind<S>>(id: number, kind?: K): Entity<S, K> | undefined;
  /** The entities of one kind within `radius` of a point, or of another entity. */
  near<K extends PlacedKind<S>>(kind: K, centre: Point, radius: number): readonly Entity<S, K>[];
}

/** A room's world for code that only looks: `view` and `sight`. */
export interface ReadonlyWorld<S extends Schema, State = Empty> extends Entities<S> {
  /** The tick being run, from 1. A turn-based room counts each time that it runs. */
  readonly tick: number;
  /** The room's time. It stands still while nobody is connected. */
  readonly timeMs: number;
  /** The length of a tick in seconds; 0 in a turn-based room. */
  readonly dt: number;
  /** The game's own JSON. */
  readonly state: State;
  /** What the schema's `level` built. */
  readonly level: Level<S>;
  /** The variation that the room's creator chose, from 0 to 65535. */
  readonly variation: number;
  /** The options that the room's creator chose. */
  readonly options: Options<S>;
  /** Everyone with a seat, by rising id. */
  readonly players: readonly Player<S>[];
  /** Whether `lock` is keeping newcomers from taking seats. */
  readonly locked: boolean;
  /** One of the schema's grids. */
  grid<Name extends GridName<S>>(name: Name): ReadonlyGridOf<S, Name>;
  /** The player with this id, if the seat is taken. */
  player(id: number | null): Player<S> | undefined;
  /** A player's entities of one kind. */
  owned<K extends Kind<S>>(player: Player | number, kind: K): readonly Entity<S, K>[];
  /** What a player is holding down on this tick. */
  input(player: Player | number): Input<S>;
  /** Where a player is being transferred, if they are waiting to be. */
  destinationOf(player: Player | number): Destination | undefined;
}

/** Whom an event goes to: some players, every viewer, or only the server's `onEvent` hook. */
export type Audience =
  | Player
  | number
  | readonly (Player | number)[]
  | "everyone"
  | "server";

/** A room's world, as the rules have it. */
export interface World<S extends Schema, State = Empty, Resource = unknown>
  extends ReadonlyWorld<S, State> {
  /** What the game's `resource` made, such as a physics engine's world. */
  readonly resource: Resource;
  /** One of the schema's grids, to read and to change in place. */
  grid<Name extends GridName<S>>(name: Name): GridOf<S, Name> & ReadonlyGridOf<S, Name>;
  /** Creates an entity. Fields that are left out take their defaults. */
  spawn<K extends Kind<S>>(
    kind: K,
    fields?: Partial<DataOf<S, "entities", K>>,
    options?: { owner?: Player | number | null },
  ): Entity<S, K>;
  /** Removes an entity, if it still exists. Its handle keeps its last values. */
  remove(entity: Identity | number): void;
  /** Moves an entity so that clients snap to the new place rather than glide there. */
  teleport(entity: Identity & Point, to: Partial<Vec3>): void;
  /**
   * Copies of the entities as this player saw them when they gave their present input. Needs
   * `lagCompensation`. To change one, `get` the real entity by its id.
   */
  seenBy(player: Player | number): Entities<S>;
  /** A number from 0 up to 1 that no client can predict and every replay repeats. */
  random(): number;
  /**
   * Tells viewers and the server that something happened. Without `to`, it reaches each viewer who
   * can see every entity that it names. A `to` of `null` or `undefined` reaches no viewer.
   */
  emit<Name extends NameIn<S, "events">>(
    name: Name,
    ...rest: DataArgument<DataOf<S, "events", Name>, [options?: { to?: Audience | null }]>
  ): void;
  /** Runs one of the game's `timers` after `delayMs` of room time. It replaces any with its `key`. */
  after<Name extends NameIn<S, "timers">>(
    delayMs: number,
    name: Name,
    ...rest: DataArgument<DataOf<S, "timers", Name>, [options?: { key?: string }]>
  ): void;
  /** Cancels the timer with this key, if there is one. */
  cancel(key: string): void;
  /**
   * Seats a bot and runs `join` for it. Gives `undefined` if every seat is taken. A newcomer takes
   * over from it, unless it is one to `keep`: then its seat counts as taken until it is kicked.
   */
  addBot(options?: { keep?: boolean }): Player<S> | undefined;
  /** Gives a board a player's score. A bot, or a person with no account, is left off it. */
  score(board: S["~types"]["boards"], player: Player | number, score: number): void;
  /** Makes newcomers watch instead of play. Those with a seat can still resume. */
  lock(): void;
  /** Undoes `lock`. */
  unlock(): void;
  /** At the end of this tick, takes a person's seat from them for good, or removes a bot. */
  kick(player: Player | number, reason?: string): void;
  /**
   * Sends people to another room or into a queue: all of them, or none, and then `transferFailed` runs.
   * Bots are left out. Gives `false`, and does nothing, if that is everyone or someone is already on their way.
   */
  transfer(players: Player | number | readonly (Player | number)[], to: Destination): boolean;
  /** Ends the transfer that a player is waiting for, if there is one, with the code `cancelled`. */
  cancelTransfer(player: Player | number): void;
  /** Ends the room after this tick, or stands still until its transfers have ended. Viewers and the server are told `result`. */
  close(result?: Json): void;
}

/** All that a bot knows: what a person in its seat would be sent, and its own notes. */
export interface BotView<S extends Schema, Memory = Empty> extends SeenEntities<S> {
  /** The id of the bot's seat. */
  readonly player: number;
  /** The last tick run. */
  readonly tick: number;
  /** The state as the game's `view` gives it to this seat. */
  readonly state: View<S>;
  /** What the schema's `level` built. */
  readonly level: Level<S>;
  /** The room's variation. */
  readonly variation: number;
  /** The room's options. */
  readonly options: Options<S>;
  /** The parts of a grid that its seat sees now. */
  grid<Name extends GridName<S>>(name: Name): ReadonlyGridOf<S, Name>;
  /** JSON that the bot may change and will find again. It starts as `botMemory()`. */
  readonly memory: Memory;
  /** A number from 0 up to 1. Drawing it leaves `world.random` as it was. */
  random(): number;
  /** Takes an action, as a person would. */
  act<Name extends NameIn<S, "actions">>(
    name: Name,
    ...data: DataArgument<DataOf<S, "actions", Name>>
  ): void;
}

/** Which entities each viewer is sent. Players always see what they own. */
export interface Sight<S extends Schema, State = Empty> {
  /** How far a player sees from each of their eyes. Without it, distance hides nothing. */
  radius?: number | ((world: ReadonlyWorld<S, State>, viewer: Player<S>) => number);
  /** Where a player sees from. By default, every positioned entity that they own. */
  eyes?(world: ReadonlyWorld<S, State>, viewer: Player<S>): readonly Point[];
  /** Kinds that every player sees, wherever they are and whatever `visible` says. */
  always?: readonly Kind<S>[];
  /** Has the last word on each entity within the radius, and on each that has no position. */
  visible?(world: ReadonlyWorld<S, State>, viewer: Player<S>, other: Entity<S>): boolean;
  /** By grid: the areas whose chunks a player is sent, in cells. Of any other grid, players see all. */
  grids?: {
    [Name in GridName<S>]?: (
      world: ReadonlyWorld<S, State>,
      viewer: Player<S>,
    ) => readonly GridArea[];
  };
  /** What spectators see: nothing (the default), everything, or some kinds and grids. */
  spectators?: "nothing" | "everything" | readonly (Kind<S> | GridName<S>)[];
}

/** The rules that run inside a tick. */
export interface Rules<S extends Schema, W> {
  /** Runs once, at the start of the room's first tick. */
  create?(world: W): void;
  /** An empty seat was filled, by a person or a bot. One whom a transfer or a queue sent has an `arrival`. */
  join?(world: W, player: Player<S>, arrival?: Arrival): void;
  /** A seat passed from a bot to a person, or back. Its entities stay as they are. */
  takeover?(world: W, player: Player<S>, arrival?: Arrival): void;
  /** A person dropped or resumed: see `player.connected`. */
  presence?(world: W, player: Player<S>): void;
  /** A seat is being emptied, or the room is ending. What the player still owns is then removed. */
  leave?(world: W, player: Player<S>): void;
  /** A transfer has ended with everyone still here. */
  transferFailed?(world: W, failure: TransferFailure<S>): void;
  /** Runs on every tick, after `move`. */
  step?(world: W): void;
  /**
   * Applies each of the schema's actions. Return a code to refuse it. One that is shared needs no rule here.
   * If it has one, that rule calls `shared` to apply the shared part, which gives any code of its own.
   */
  actions?:
    & {
      [Name in NameIn<S, "actions">]?: (
        world: W,
        player: Player<S>,
        data: Readonly<DataOf<S, "actions", Name>>,
        shared: () => string | void,
      ) => string | void;
    }
    & ("~shared" extends keyof S ? unknown : Record<NameIn<S, "actions">, unknown>);
  /**
   * Lets the room outlive an action that throws. The action is undone, and refused with the code that
   * this returns, or `"action_failed"`. Throw to end the room after all. The world is copied before
   * every action to allow this.
   */
  actionFailed?(
    world: W,
    player: Player<S>,
    action: NameIn<S, "actions">,
    error: unknown,
  ): string | void;
  /** Runs each of the schema's timers. */
  timers?: {
    [Name in NameIn<S, "timers">]: (world: W, data: Readonly<DataOf<S, "timers", Name>>) => void;
  };
  /** Applies each of the schema's commands. What one returns is the answer to `server.ask`. */
  commands?: {
    [Name in NameIn<S, "commands">]: (
      world: W,
      data: Readonly<DataOf<S, "commands", Name>>,
    ) => void;
  };
}

/** What `defineGame` takes. Put `state`, `resource` and `botMemory` above the code that uses them. */
export interface GameDefinition<S extends Schema, State, Resource, Memory>
  extends Rules<S, World<S, NoInfer<State>, NoInfer<Resource>>> {
  /** How many may play in one room, from 0 to 1024. */
  seats: number;
  /** How many seats of one room a network address may hold. No limit by default. */
  seatsPerAddress?: number;
  /** Whether a seat needs the server's signed session cookie. */
  requireCookie?: boolean;
  /**
   * `"guests"` lets people be known with no sign-up, and is the default if the schema has a profile or
   * a board. `"required"` admits only those for whom `authenticate` names an account.
   */
  accounts?: "guests" | "required";
  /** How long a seat waits for a person who has dropped. 30,000 by default, or 14 days in a `slow` game. */
  graceMs?: number;
  /** Ids of rooms that are always there, and start afresh if they end. */
  standingRooms?: readonly string[];
  /** With `"server"`, only server code, transfers and queues make its rooms, so no client chooses their options. */
  createdBy?: "anyone" | "server";
  /** The options in which a match must be as the client asked. One that it leaves out may be anything. */
  matchBy?: readonly (keyof Options<S> & string)[];
  /** Ways to be matched into a new private room, by name. */
  queues?: Readonly<Record<string, QueueDefinition<S>>>;
  /** What room lists show of a public room, to anyone: up to 1,024 characters of JSON. It must change nothing. */
  listing?(state: NoInfer<State>, world: ReadonlyWorld<S, NoInfer<State>>): JsonObject;
  /** How many rooms that clients made may be open on one server: in `total`, and `perAddress`. */
  clientRooms?: { total?: number; perAddress?: number };
  /** Makes the state of a new room. It must stay JSON. */
  state?: () => State;
  /** Raise it when rooms that earlier code stored no longer fit as they are. 1 by default. */
  version?: number;
  /** Brings a stored room of an earlier `version` up to this one. If it throws, the room is set aside. */
  migrate?(saved: SavedWorld, fromVersion: number, convertGrid: GridConverter): void;
  /** Something outside the world's tables that checkpoints must hold. */
  resource?: ResourceHooks<S, Resource>;
  /** The state as one viewer may know it; `viewer` is `null` for a spectator. Without it, none. */
  view?(
    state: NoInfer<State>,
    viewer: Player<S> | null,
    world: ReadonlyWorld<S, NoInfer<State>>,
  ): View<S>;
  /** Which entities each viewer is sent. Without it, everyone is sent all of them. */
  sight?: Sight<S, NoInfer<State>>;
  /** Ticks from one broadcast to the next, as the room is now: no fewer than the schema's, and a second's at most. It must change nothing. */
  sendEvery?(world: ReadonlyWorld<S, NoInfer<State>>): number;
  /** Makes the memory of a new bot. */
  botMemory?: () => Memory;
  /** Plays a seat that no person holds: gives its input for the next tick, and may act. */
  bot?(view: BotView<S, NoInfer<Memory>>): Partial<Input<S>> | void;
  /** Whether a bot carries on for a person who is going. If not, they `leave`. Always, by default. */
  botReplaces?(world: ReadonlyWorld<S, NoInfer<State>>, player: Player<S>): boolean;
  /** How many seats bots hold when a room starts. All of them by default, if there is a `bot`. */
  bots?: number;
  /** In a turn-based game, how long after a change the bots are asked. 700 by default. */
  botDelayMs?: number;
  /** Keeps history for `world.seenBy`: of some `kinds` or all, for `maxMs` (250 by default). */
  lagCompensation?: boolean | { maxMs?: number; kinds?: readonly Kind<S>[] };
  /** Applies an input that is up to this late at its own tick, and runs the ticks since again. */
  rollbackMs?: number;
  /**
   * Lets a room's creator run it in their own browser, where they can see and change everything.
   * With `migration`, a guest takes over when the host is gone for good, and then can too.
   */
  playerHosting?: boolean | { migration?: boolean };
  /**
   * Lets anyone watch a public room once it has ended, secrets and all. A standing room may never
   * end, so with `matchOver` each of its matches can be watched from when that turns true.
   */
  publishRecordings?: boolean | { matchOver(state: NoInfer<State>): boolean };
}
