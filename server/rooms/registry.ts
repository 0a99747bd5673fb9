import { type Game, isGame, standingRooms } from "../../arena/game/game.ts";
import { show } from "../../wire/errors.ts";
import type { Json, JsonObject } from "../../wire/json.ts";
import type { RoomListing } from "../../wire/protocol/api_types.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { noSuchRoom, restarting, roomExists } from "../base/refusals.ts";
import { StartError } from "../base/start_error.ts";
import { HostedRoom } from "./hosted_room.ts";
import type { Question, RestoredRoom, RoomContext, RoomOrder, RoomSpec } from "./room_types.ts";
import {
  keyOf,
  openListing,
  STORED_ROOMS_MAX,
  StoredListings,
  unplayedListings,
} from "./listing.ts";
import { loadRoom } from "./load_room.ts";
import { buildOf } from "../store/build.ts";
import type { ProfileAnswer, ProfileCall } from "./room_profiles.ts";
import { tooMany } from "../base/limits.ts";

/** Abandoned rooms that are closed in one go. */
const CLOSINGS_MAX = 200;

/**
 * The games that a server offers and the rooms that it has open. A stored room is opened when it
 * is first asked for.
 */
export class Registry {
  readonly #games = new Map<string, Game>();
  readonly #rooms = new Map<Game, Map<string, HostedRoom>>();
  /** By {@link keyOf}: look-ups in the store that are under way. */
  readonly #loading = new Map<string, Promise<void>>();
  /** By {@link keyOf}: rooms that have ended, which the store still takes for live. */
  readonly #ending = new Map<string, Promise<void>>();
  /** By {@link keyOf}: rooms that were paused, and whose last write is not yet stored. */
  readonly #paused = new Map<string, HostedRoom>();

  /** By {@link keyOf}: rooms that have failed, whose end must be written before any successor. */
  readonly #failing = new Map<string, Promise<void>>();
  /** By {@link keyOf}: slow rooms that are on their way to the store, which are opened again only from there. */
  readonly #unloading = new Map<string, Promise<void>>();
  readonly #listings: StoredListings;
  #closed = false;

  constructor(games: readonly Game[], readonly context: RoomContext) {
    this.#listings = new StoredListings(context.storage.store, context.clock);
    for (const game of games) {
      if (!isGame(game)) {
        throw new StartError(`Each game must come from defineGame, but one is ${show(game)}`);
      }
      const { name } = game.schema;
      if (this.#games.has(name)) throw new StartError(`Two games are named ${show(name)}`);
      this.#games.set(name, game);
      this.#rooms.set(game, new Map());
      // Now, while the files on disk are those that were loaded.
      buildOf(game);
    }
  }

  get games(): Game[] {
    return [...this.#games.values()];
  }

  /** How many rooms are open, private ones too. */
  get size(): number {
    return this.#rooms.values().reduce((sum, rooms) => sum + rooms.size, 0);
  }

  /** Its rooms, players and spectators, added up. */
  get load(): number {
    return this.#all().reduce((sum, { status }) => sum + 1 + status.players + status.spectators, 0);
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** Whether a room is open, or is on its way to or from the store. */
  has(key: string): boolean {
    const [name, id] = key.split("/");
    return this.#rooms.get(this.game(name))!.has(id) ||
      [this.#loading, this.#ending, this.#paused, this.#unloading].some((it) => it.has(key));
  }

  /** Throws a `Refusal` if no game has this name. */
  game(name: string): Game {
    const game = this.#games.get(name);
    if (game) return game;
    throw new Refusal("unknown_game", `This server has no game named ${show(name)}`);
  }

  /** A game's open rooms, oldest first. */
  roomsOf(game: Game): Iterable<HostedRoom> {
    return this.#rooms.get(game)!.values();
  }

  /** The room with this id, if there is one. A standing room is started if need be. */
  async find(game: Game, id: string): Promise<HostedRoom | undefined> {
    await this.#load(game, id);
    return this.#find(game, id);
  }

  /**
   * Finds a room or makes it, and calls `enter` in the same synchronous step, so that nobody can
   * take a new room's seats before its creator does. A room that nobody enters lapses at once.
   */
  async findOrCreate<T>(
    game: Game,
    creation: RoomSpec,
    enter: (room: HostedRoom, created: boolean) => T,
  ): Promise<T> {
    await this.#load(game, creation.id);
    const found = this.#find(game, creation.id);
    return enter(found ?? this.#open(game, creation), !found);
  }

  async ask({ game, id, name, data }: Question): Promise<Json> {
    return await (await this.#require(this.game(game), id)).ask(name, data);
  }

  async command(game: Game, id: string, name: string, data: JsonObject): Promise<void> {
    (await this.#require(game, id)).command(name, data);
  }

  /** Does what server code asks of a room, and resolves when the store has had it. Throws a `Refusal`. */
  async order(
    { game: name, id, create, reserve, unreserve, resume, wanted }: RoomOrder,
  ): Promise<string[]> {
    const game = this.game(name), { limits } = this.context;
    if (unreserve) {
      (await this.find(game, id))?.unreserve(unreserve);
      return [];
    }
    if (resume) {
      const { account, queue } = resume, room = await this.find(game, id);
      const claim = room?.status.claimOf({ account, address: null, cookie: false });
      // Even one that seems connected: a dead link is not noticed for half a minute.
      return claim?.seated && claim.arrival?.queue === queue ? [claim.token] : [];
    }
    const reserveIn = (room: HostedRoom): string[] => {
      if (wanted && (room.suspect || room.creation.private || !room.hasOptions(wanted))) {
        throw noSuchRoom(id);
      }
      if (room.creation.host === "player" && reserve!.some(({ arrival }) => arrival)) {
        throw new Refusal("unsupported", "Nobody can be transferred to a room that a player hosts");
      }
      return room.reserveAll(reserve!);
    };
    // Players set off transfers and queues, so those cannot make rooms without limit.
    if (create && reserve && this.size >= limits.rooms && !await this.find(game, id)) {
      throw tooMany("rooms on this server", "rooms", limits);
    }
    const tokens = !create
      ? reserveIn(await this.#require(game, id))
      : await this.findOrCreate(game, create, (room, created) => {
        if (!reserve && !created) throw roomExists(id);
        return reserve ? reserveIn(room) : [];
      });
    await this.context.storage.flush();
    return tokens;
  }

  /** Asks the room that the player database says has a profile, opening it if it is stored. */
  async answer(call: ProfileCall): Promise<ProfileAnswer> {
    const room = await this.find(this.game(call.game), call.room);
    if (room?.instance === call.instance) return await room.answer(call);
    return this.#ending.has(keyOf(call.game, call.room)) ? "busy" : "gone";
  }

  /** Takes an account's seat in every open room, and says how many it had. */
  kickAccount(account: string, why: Refusal): number {
    this.context.endWaits(account, why);
    // A guest who signs up keeps their seats in slow games, which hold no profile.
    const rooms = this.#all().filter(({ game }) =>
      why.code !== "replaced" || !game.schema["~layout"].slow
    );
    const seats = rooms.flatMap((room) => {
      const claim = room.status.claimOf({ account, address: null, cookie: false });
      return claim ? [{ room, player: claim.player }] : [];
    });
    for (const { room, player } of seats) room.kick(player, why);
    return seats.length;
  }

  /** Makes a room at once. Its id must be one that no other room can have. */
  create(game: Game, creation: RoomSpec): HostedRoom {
    if (!this.#mayRun(game, creation.id)) throw restarting();
    return this.#open(game, creation);
  }

  /**
   * Every public room, counting those that are open `elsewhere`. A stored or standing room is
   * listed without being started.
   */
  async list(elsewhere: readonly RoomListing[] = []): Promise<RoomListing[]> {
    const standing = this.games.flatMap(unplayedListings);
    const stored = (await this.#listings.all()).filter((it) => !this.#isUnlisted(it.game, it.room));
    const newest = new Map<string, RoomListing>(
      [...standing, ...stored, ...elsewhere, ...this.listOpen()].map((
        it,
      ) => [keyOf(it.game, it.room), it]),
    );
    const byGame = Map.groupBy(newest.values(), ({ game }) => game);
    return [...this.#games.keys()].flatMap((name) => byGame.get(name) ?? []);
  }

  /** The public rooms that are open. */
  listOpen(): RoomListing[] {
    return this.#all().filter(({ creation }) => !creation.private).map(openListing);
  }

  /** A game's public rooms that are stored, and not open here. */
  async stored({ schema: { name } }: Game): Promise<RoomListing[]> {
    return (await this.#listings.all())
      .filter(({ game, room }) => game === name && !this.has(keyOf(game, room)));
  }

  /**
   * Closes stored rooms that are not open, whose seats' grace has run out by Unix time `nowMs`, and
   * which `claim` can have.
   */
  async closeAbandoned(
    nowMs: number,
    claim?: (game: string, id: string) => Promise<boolean>,
  ): Promise<void> {
    const stored = await this.context.storage.store.list({
      phase: "live",
      limit: STORED_ROOMS_MAX,
    });
    let closings = 0;
    for (const { game: name, room: id, updatedAtMs } of stored) {
      const game = this.#games.get(name);
      if (!game || this.#rooms.get(game)!.has(id) || standingRooms(game).includes(id)) continue;
      // A slow room is opened when it is due, and closes by itself.
      if (game.schema["~layout"].slow || nowMs - updatedAtMs < (game["~rules"].graceMs ?? 0)) {
        continue;
      }
      if (this.#loading.has(keyOf(game.schema.name, id))) continue;
      if (claim && (!await claim(name, id) || this.has(keyOf(name, id)))) continue;
      // A room that cannot be loaded has said why in the log, and must not hold up the rest.
      const room = await this.find(game, id).catch(() => undefined);
      room?.close();
      if (room && ++closings === CLOSINGS_MAX) return;
    }
  }

  /** Leaves to the store the slow rooms that have nothing to do for a while. */
  unloadIdle(): void {
    if (!this.context.storage.writer.prompt) return;
    for (const room of this.#all().filter((it) => it.unloadable)) {
      this.#unloading.set(keyOf(room.game.schema.name, room.creation.id), Promise.resolve());
      room.suspend();
    }
  }

  /** Ends every room, and opens no more. */
  close(): void {
    for (const room of this.#shut()) room.close();
  }

  /** Stops every room so that the next server can carry it on, and opens no more. */
  suspend(): HostedRoom[] {
    const rooms = this.#shut();
    for (const room of rooms) room.suspend();
    return rooms;
  }

  /** Stops every room. Once stored, each is opened again if it is still this server's. */
  pause(): HostedRoom[] {
    const rooms = this.#all();
    for (const room of rooms) {
      this.#paused.set(keyOf(room.game.schema.name, room.creation.id), room);
      room.suspend();
    }
    return rooms;
  }

  /** Has every open room stored afresh. */
  rewrite(): void {
    for (const room of this.#all()) room.rewrite();
  }

  /** Gives up on rebuilding worlds, and resolves when what that leaves to write is waiting. */
  async stopRecovering(): Promise<void> {
    const { recovery, trials } = this.context.storage;
    recovery.close();
    await Promise.all([...this.#failing.values(), trials.idle()]);
  }

  /** The paused rooms may have other owners, so nothing more of them is written. */
  disown(): void {
    for (const room of this.#paused.values()) room.disown();
  }

  /** Whether the store's public room has ended here, or its id has passed to a private one. */
  #isUnlisted(name: string, id: string): boolean {
    const game = this.#games.get(name);
    const open = game && this.#rooms.get(game)!.get(id);
    return open ? open.creation.private : this.#ending.has(keyOf(name, id));
  }

  async #require(game: Game, id: string): Promise<HostedRoom> {
    const room = await this.find(game, id);
    if (!room) throw noSuchRoom(id);
    return room;
  }

  #shut(): HostedRoom[] {
    this.#closed = true;
    return this.#all();
  }

  #all(): HostedRoom[] {
    return [...this.#rooms.values()].flatMap((rooms) => [...rooms.values()]);
  }

  #mayRun(game: Game, id: string): boolean {
    const key = keyOf(game.schema.name, id);
    return !this.#closed && !this.#paused.has(key) &&
      this.context.owns?.(key) !== false;
  }

  /** Opens the stored room with this id, if there is one and it is not open. */
  #load(game: Game, id: string): Promise<void> | undefined {
    const key = keyOf(game.schema.name, id);
    if (!this.#mayRun(game, id)) throw restarting();
    if (this.#failing.has(key)) return this.#failing.get(key);
    if (this.#unloading.has(key)) return this.#unloading.get(key)!.then(() => this.#load(game, id));
    if (this.#rooms.get(game)!.has(id) || this.#ending.has(key)) return undefined;
    if (!this.#loading.has(key)) {
      const loading = loadRoom(game, id, this.context, {
        open: (creation, restored) =>
          this.#mayRun(game, id) && !!this.#open(game, creation, restored),
        setAside: (written) => this.#awaitEnd(key, written),
      });
      this.#loading.set(key, loading.finally(() => this.#loading.delete(key)));
    }
    return this.#loading.get(key);
  }

  #find(game: Game, id: string): HostedRoom | undefined {
    if (!this.#mayRun(game, id)) throw restarting();
    const room = this.#rooms.get(game)!.get(id);
    if (room || !standingRooms(game).includes(id)) return room;
    return this.#open(game, { id, variation: 0, private: false, host: "server" });
  }

  #open(game: Game, creation: RoomSpec, restored?: RestoredRoom): HostedRoom {
    const rooms = this.#rooms.get(game)!;
    if (!restored && game.schema["~layout"].slow) this.context.quotas.slowRoom(creation.creator);
    const release = this.context.quotas.room(creation.creator, game);
    const onGone = (written: Promise<void>, failing?: Promise<void>): void => {
      release();
      rooms.delete(creation.id);
      const key = keyOf(game.schema.name, creation.id);
      if (failing) this.#failing.set(key, failing.finally(() => this.#failing.delete(key)));
      if (this.#unloading.has(key) && !room.status.ended) {
        return void this.#unloading.set(key, written.finally(() => this.#unloading.delete(key)));
      }
      this.#unloading.delete(key);
      if (!this.#paused.has(key)) return this.#awaitEnd(key, written);
      // If it is another's by then, it cannot be found here, and need not be.
      written.finally(() => this.#paused.delete(key)).then(() => this.find(game, creation.id))
        .catch(() => {});
    };
    let room: HostedRoom;
    try {
      room = new HostedRoom(game, creation, this.context, onGone, restored);
      rooms.set(creation.id, room);
      return room;
    } catch (error) {
      release();
      throw error;
    }
  }

  #awaitEnd(key: string, written: Promise<void>): void {
    this.#ending.set(key, written);
    written.then(() => {
      this.#listings.forget(key);
      if (this.#ending.get(key) === written) this.#ending.delete(key);
    });
  }
}
