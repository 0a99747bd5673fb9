import { type Game, standingRooms } from "../../arena/game/game.ts";
import type { Clock } from "../../wire/clock.ts";
import type { RoomListing } from "../../wire/protocol/api_types.ts";
import type { RoomSummary, Store } from "../store/store.ts";
import type { HostedRoom } from "./hosted_room.ts";
import type { JsonObject } from "../../wire/json.ts";
import type { RoomBackend } from "../../arena/room/backend.ts";

/** Stored rooms that one listing, or one search for abandoned rooms, looks at. */
export const STORED_ROOMS_MAX = 10_000;
/** How long one reading of the stored rooms serves every listing. */
const LISTING_MS = 2000;

/** A room's name among those of every game. */
export function keyOf(game: string, id: string): string {
  return `${game}/${id}`;
}

/** A game's standing rooms, as they are before anyone has played in them. */
export function unplayedListings(game: Game): RoomListing[] {
  const empty = { variation: 0, host: "server", players: 0, spectators: 0 } as const;
  return standingRooms(game)
    .map((room) => ({ game: game.schema.name, room, ...empty, freeSeats: game.seats, tick: 0 }));
}

export function openListing({ game, creation, status, tick, listing }: HostedRoom): RoomListing {
  const { id: room, variation, host } = creation;
  const { players, spectators, freeSeats } = status;
  return {
    game: game.schema.name,
    room,
    variation,
    host,
    players,
    spectators,
    freeSeats,
    tick,
    ...status.backend.locked && { locked: true },
    ...listing && { listing },
  };
}

/** The store's public rooms, as they lately were. */
export class StoredListings {
  #read: { readonly atMs: number; readonly rooms: Promise<Map<string, RoomListing>> } | undefined;

  constructor(private readonly store: Store, private readonly clock: Clock) {}

  /** Oldest first. */
  async all(): Promise<RoomListing[]> {
    const atMs = this.clock.now();
    if (!this.#read || atMs - this.#read.atMs >= LISTING_MS) {
      const rooms = this.store.list({ phase: "live", private: false, limit: STORED_ROOMS_MAX })
        // The rooms that are open can be listed even if the store cannot be read.
        .catch(() => [])
        .then((list) => new Map(list.map((it) => [keyOf(it.game, it.room), storedListing(it)])));
      this.#read = { atMs, rooms };
    }
    return [...(await this.#read.rooms).values()].reverse();
  }

  /** The room with this {@link keyOf} has ended. */
  forget(key: string): void {
    this.#read?.rooms.then((rooms) => rooms.delete(key));
  }
}

function storedListing(summary: RoomSummary): RoomListing {
  const { game, room, variation, host, players, freeSeats, tick } = summary;
  return { game, room, variation, host, players, spectators: 0, freeSeats, tick };
}

const REFRESHES_PER_SECOND = 4;

/** What a game last said of a room for the list. It is made with a tick, so listing runs no game code. */
export class ListingCache {
  value: JsonObject | undefined;
  readonly #gapTicks: number;
  #dueTick = 0;
  #reported = false;

  /** `report` is called for the first error only. */
  constructor(tickRate: number, private readonly report: (error: unknown) => void) {
    this.#gapTicks = Math.max(1, Math.floor(tickRate / REFRESHES_PER_SECOND));
  }

  refresh(backend: RoomBackend): void {
    if (backend.tick < this.#dueTick) return;
    this.#dueTick = backend.tick + this.#gapTicks;
    try {
      this.value = backend.listing?.();
    } catch (error) {
      this.value = undefined;
      if (!this.#reported) this.report(error);
      this.#reported = true;
    }
  }
}
