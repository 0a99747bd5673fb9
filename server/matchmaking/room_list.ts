import { type Asset, assetResponse, makeAsset } from "../page/asset.ts";
import type { Clock } from "../../wire/clock.ts";
import type { Lobby } from "./lobby.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { RoomListing, RoomPage } from "../../wire/protocol/api_types.ts";
import { json } from "../net/responses.ts";
import { keyOf } from "../rooms/listing.ts";
import { show } from "../../wire/errors.ts";

/** A list of more rooms than this is costly to make, and serves every request for a while. */
const CACHED_FROM_ROOMS = 200;
const CACHED_MS = 1000;
const PAGE_ROOMS_MAX = 500;

interface Listed {
  readonly atMs: number;
  readonly rooms: readonly RoomListing[];
  /** Each is made when it is first asked for. */
  whole?: Promise<Asset>;
  sorted?: readonly { readonly key: string; readonly room: RoomListing }[];
}

/** Answers `GET /api/rooms`: the whole list, or a page of it in the order of game and room id. */
export class RoomList {
  #last: Listed | undefined;
  #listing: Promise<Listed> | undefined;

  constructor(private readonly lobby: Lobby, private readonly clock: Clock) {}

  async answer(request: Request): Promise<Response> {
    const query = readRoomQuery(new URL(request.url).searchParams);
    const listed = await this.#list();
    const { rooms } = listed;
    if (!query.isPaged) {
      if (rooms.length <= CACHED_FROM_ROOMS) return json({ rooms });
      listed.whole ??= makeAsset(
        "application/json",
        new TextEncoder().encode(JSON.stringify({ rooms })),
      );
      return assetResponse(request, await listed.whole);
    }
    return json(pageOf(listed, query));
  }

  /** Lists the rooms once, for any number of queries. */
  async pages(): Promise<(query: RoomQuery) => RoomPage> {
    const listed = await this.#list();
    return (query) => pageOf(listed, query);
  }

  async #list(): Promise<Listed> {
    const atMs = this.clock.now();
    const last = this.#last;
    if (!last || last.rooms.length <= CACHED_FROM_ROOMS) {
      return this.#last = { atMs, rooms: await this.lobby.list() };
    }
    if (atMs - last.atMs < CACHED_MS) return last;
    return this.#listing ??= this.lobby.list().then((rooms) => this.#last = { atMs, rooms })
      .finally(() => this.#listing = undefined);
  }
}

/** Which page of the list is wanted. */
export interface RoomQuery {
  /** False if it asks for nothing in particular. */
  readonly isPaged: boolean;
  readonly after: string;
  readonly size: number;
  readonly conditions: readonly ((room: RoomListing) => boolean)[];
}

/** Throws a `Refusal`. */
export function readRoomQuery(query: URLSearchParams): RoomQuery {
  const [game, after, limit] = ["game", "after", "limit"].map((name) =>
    query.get(name) || undefined
  );
  const size = Number(limit ?? PAGE_ROOMS_MAX);
  if (limit !== undefined && !(/^\d+$/.test(limit) && size >= 1 && size <= PAGE_ROOMS_MAX)) {
    throw new Refusal(
      "bad_message",
      `limit must be a whole number from 1 to ${PAGE_ROOMS_MAX}, but is ${show(limit)}`,
    );
  }
  const conditions = conditionsIn(query);
  if (game !== undefined) conditions.unshift((room) => room.game === game);
  return {
    isPaged: (after ?? limit) !== undefined || conditions.length > 0,
    after: after ?? "",
    size,
    conditions,
  };
}

function pageOf(listed: Listed, { after, size, conditions }: RoomQuery): RoomPage {
  listed.sorted ??= listed.rooms.map((room) => ({ key: keyOf(room.game, room.room), room })).sort((
    a,
    b,
  ) => a.key < b.key ? -1 : 1);
  const page = listed.sorted.values().filter(({ key, room }) =>
    key > after && conditions.every((holds) => holds(room))
  ).take(size + 1).toArray();
  return {
    rooms: page.slice(0, size).map(({ room }) => room),
    next: page.length > size ? page[size - 1].key : null,
  };
}

/** Reads `freeSeats=N`, for at least so many, and each `listing.KEY=VALUE`. Throws a `Refusal`. */
function conditionsIn(query: URLSearchParams): ((room: RoomListing) => boolean)[] {
  return [...query].flatMap(([name, text]): ((room: RoomListing) => boolean)[] => {
    if (text === "") return [];
    if (name === "freeSeats") {
      if (/^\d+$/.test(text)) return [(room) => room.freeSeats >= Number(text)];
      throw new Refusal("bad_message", `freeSeats must be a whole number, but is ${show(text)}`);
    }
    const key = /^listing\.(.+)/s.exec(name)?.[1];
    if (key === undefined) return [];
    const wanted = text.normalize("NFC");
    return [
      ({ listing = {} }) =>
        Object.hasOwn(listing, key) && typeof listing[key] !== "object" &&
        String(listing[key]).normalize("NFC") === wanted,
    ];
  });
}
