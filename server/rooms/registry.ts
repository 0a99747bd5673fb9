import { type Game, isGame } from "../../arena/game.ts";
import { Refusal } from "../../wire/connection.ts";
import { show } from "../../wire/errors.ts";
import type { Home } from "../relay/open_relay.ts";
import { restarting } from "../refusals.ts";
import { StartError } from "../server_types.ts";
import { type Creation, HostedRoom, type RoomServices, standingRooms } from "./hosted_room.ts";

/** A public room, as the lobby lists it. */
export interface RoomListing {
  readonly game: string;
  readonly room: string;
  readonly variation: number;
  readonly host: Home;
  readonly players: number;
  readonly spectators: number;
  readonly freeSeats: number;
  readonly tick: number;
}

/**
 * The games that a server offers and the rooms that it has open. Looking up is asynchronous, so
 * that callers do not depend on every room being in memory.
 */
export class Registry {
  readonly #games = new Map<string, Game>();
  readonly #rooms = new Map<Game, Map<string, HostedRoom>>();
  readonly #services: RoomServices;
  #closed = false;

  constructor(games: readonly Game[], services: RoomServices) {
    this.#services = services;
    for (const game of games) {
      if (!isGame(game)) {
        throw new StartError(`Each game must come from defineGame, but one is ${show(game)}`);
      }
      const { name } = game.schema;
      if (this.#games.has(name)) throw new StartError(`Two games are named ${show(name)}`);
      this.#games.set(name, game);
      this.#rooms.set(game, new Map());
    }
  }

  get games(): Game[] {
    return [...this.#games.values()];
  }

  /** How many rooms are open, private ones too. */
  get size(): number {
    return this.#rooms.values().reduce((sum, rooms) => sum + rooms.size, 0);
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
  find(game: Game, id: string): Promise<HostedRoom | undefined> {
    return Promise.try(() => this.#find(game, id));
  }

  /**
   * Finds a room or makes it, and calls `enter` in the same synchronous step, so that nobody can
   * take a new room's seats before its creator does. A room that nobody enters lapses at once.
   */
  findOrCreate<T>(
    game: Game,
    creation: Creation,
    enter: (room: HostedRoom, created: boolean) => T,
  ): Promise<T> {
    return Promise.try(() => {
      const found = this.#find(game, creation.id);
      return enter(found ?? this.#open(game, creation), !found);
    });
  }

  /** Every public room. A standing room is listed without being started. */
  list(): Promise<RoomListing[]> {
    const listings: RoomListing[] = [];
    for (const [{ schema: { name: game }, seats }, rooms] of this.#rooms) {
      for (const room of new Set([...standingRooms(this.game(game)), ...rooms.keys()])) {
        const open = rooms.get(room);
        if (open?.creation.private) continue;
        const { players = 0, spectators = 0, freeSeats = seats } = open?.status ?? {};
        const variation = open?.creation.variation ?? 0;
        const tick = open?.tick ?? 0;
        const host = open?.creation.host ?? "server";
        listings.push({ game, room, variation, host, players, spectators, freeSeats, tick });
      }
    }
    return Promise.resolve(listings);
  }

  /** Ends every room, and opens no more. */
  close(): void {
    this.#closed = true;
    for (const rooms of this.#rooms.values()) for (const room of rooms.values()) room.close();
  }

  #find(game: Game, id: string): HostedRoom | undefined {
    if (this.#closed) throw restarting();
    const room = this.#rooms.get(game)!.get(id);
    if (room || !standingRooms(game).includes(id)) return room;
    return this.#open(game, { id, variation: 0, private: false, host: "server" });
  }

  #open(game: Game, creation: Creation): HostedRoom {
    const rooms = this.#rooms.get(game)!;
    const room = new HostedRoom(game, creation, this.#services, () => rooms.delete(creation.id));
    rooms.set(creation.id, room);
    return room;
  }
}
