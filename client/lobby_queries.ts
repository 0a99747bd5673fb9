/**
 * The lists that a page shows before it joins a room.
 *
 * @module
 */
import type { ConnectOptions } from "./session_types.ts";
import { socketUrlOf, withDefaultGuest } from "./connection/connect_options.ts";
import { RoomLocator } from "./connection/room_locator.ts";
import type { BoardListing, RoomPage, UnfinishedRoom } from "../wire/protocol/api_types.ts";
import type { Schema } from "../wire/schema/schema_types.ts";
import { SessionError } from "./errors.ts";
import { parseEvent } from "../wire/protocol/sim_events.ts";
import { systemClock, webSocketDial } from "./platform.ts";

const RETRY_FIRST_MS = 500;
const RETRY_MAX_MS = 10_000;
/** The server says something every 5 s. */
const SILENCE_MS = 15_000;

/** What {@link watchRooms} takes. */
export interface WatchRoomsOptions extends Pick<ConnectOptions, "url" | "dial" | "clock"> {
  /** Only this game's rooms. */
  game?: string;
  /** Only those with at least so many free seats. */
  freeSeats?: number;
  /** Only those whose `listing` has these values. */
  listing?: Readonly<Record<string, string | number | boolean>>;
  /** How many, from 1 to 500. */
  limit?: number;
  /** The last page's `next`. */
  after?: string;
  /** Is told when the list cannot be had. It is tried again, unless the `code` is `bad_message` or `bad_origin`. */
  onError?(error: SessionError): void;
}

/** Calls `listener` with a page of the public rooms, now and whenever it changes. Returns a function that stops it. */
export function watchRooms(
  options: WatchRoomsOptions,
  listener: (page: RoomPage) => void,
): () => void {
  const {
    dial = webSocketDial,
    clock = systemClock,
    game,
    freeSeats,
    limit,
    after,
    listing = {},
    onError,
  } = options;
  const fields = [
    ...Object.entries({ game, freeSeats, limit, after }),
    ...Object.entries(listing).map(([key, value]) => [`listing.${key}`, value]),
  ];
  const url = `${socketUrlOf(options.url)}/api/rooms?${queryOf(fields)}`;
  let stop = (): void => {}, retryMs = RETRY_FIRST_MS;

  function open(): void {
    let live = true, cancelTimer = (): void => {};
    const fail = (error = new SessionError("socket_failed", `Cannot reach ${url}`)): void => {
      if (!live) return;
      stop();
      if (error.code !== "bad_message" && error.code !== "bad_origin") {
        stop = clock.after(retryMs * (0.5 + clock.now() % 1), open);
      }
      retryMs = Math.min(2 * retryMs, RETRY_MAX_MS);
      onError?.(error);
    };
    const expectMore = (): void => {
      cancelTimer();
      cancelTimer = clock.after(SILENCE_MS, () => fail());
    };
    const socket = dial(url, {
      open() {},
      message(data) {
        if (!live || typeof data !== "string") return;
        expectMore();
        const event = parseEvent(data);
        if (event?.type === "error") return fail(new SessionError(event.code, event.message));
        if (event?.type !== "rooms") return;
        retryMs = RETRY_FIRST_MS;
        listener({ rooms: event.rooms, next: event.next });
      },
      close: () => fail(),
    });
    stop = () => {
      live = false;
      cancelTimer();
      socket.close();
    };
    expectMore();
  }
  open();
  return () => stop();
}

/** Who is asking, and where. */
type PlayerOptions = Pick<ConnectOptions, "url" | "auth" | "guest" | "fetch">;

/** The rooms of a slow game in which the player has a seat, the most recently stored first. Rejects with a `SessionError`. */
export async function unfinishedRooms(
  schema: Schema | string,
  options: PlayerOptions,
): Promise<UnfinishedRoom[]> {
  return (await askAsPlayer<{ rooms: UnfinishedRoom[] }>(schema, options, "unfinished")).rooms;
}

/** What {@link readBoard} takes. */
export interface ReadBoardOptions extends PlayerOptions {
  /** `true` gives the player's own entry and its neighbours, or nothing if they have no score. */
  aroundMe?: boolean;
  /** How many entries, up to 100. 10 by default. */
  limit?: number;
  /** How many of the best to pass over. */
  offset?: number;
  /** A date in the season, as `2030-01-31`, or a month. Now by default. */
  season?: string;
}

/** A part of a leaderboard, with the player's own entry marked `you`. It needs no room. Rejects with a `SessionError`. */
export async function readBoard<S extends Schema = Schema>(
  schema: S | string,
  board: S["~types"]["boards"],
  { aroundMe, limit, offset, season, ...options }: ReadBoardOptions,
): Promise<BoardListing[]> {
  const query = queryOf(Object.entries({ aroundMe: aroundMe || undefined, limit, offset, season }));
  const route = `boards/${encodeURIComponent(board)}?${query}`;
  return (await askAsPlayer<{ entries: BoardListing[] }>(schema, options, route)).entries;
}

function askAsPlayer<Answer>(
  schema: Schema | string,
  options: PlayerOptions,
  route: string,
): Promise<Answer> {
  const layout = typeof schema === "string" ? undefined : schema["~layout"];
  const asked = withDefaultGuest(layout, { ...options, storage: null });
  return new RoomLocator(layout?.name ?? String(schema), undefined, asked).askAsPlayer(route);
}

function queryOf(fields: readonly unknown[][]): URLSearchParams {
  return new URLSearchParams(fields.filter(([, value]) => value !== undefined) as string[][]);
}
