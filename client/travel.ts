import type { Transfer } from "../wire/protocol/sim_events.ts";
import { ID_PATTERN } from "../wire/schema/checks.ts";
import type { Schema } from "../wire/schema/schema_types.ts";
import { seatKeyOf, socketUrlOf, withCode } from "./connection/connect_options.ts";
import { SeatTokenStore } from "./connection/seat_token_store.ts";
import { hasLapsed, SessionError } from "./errors.ts";
import { tabStorage } from "./platform.ts";
import { connectInTravel, endOf, type GameSession, type SessionOf } from "./session.ts";
import type { ConnectOptions } from "./session_types.ts";

type Seat = Omit<Transfer, "url">;

/** Refusals that say that a remembered seat has gone. After any other failure it may still be there. */
const GONE = ["bad_token", "no_such_room", "room_closed", "kicked", "unknown_game"];

/**
 * Joins the first schema's game, and gives that session and then each that a transfer leads to, among
 * these schemas. After a reload it starts wherever the player then is. It ends when a session ends in
 * another way, unless `rejoin` starts it again, and throws as `GameSession.connect` rejects.
 *
 * ```ts no-run
 * import type { Schema } from "tickwire";
 * import { travel } from "tickwire/client";
 *
 * declare const town: Schema, cave: Schema;
 * for await (const session of travel([town, cave], { url: "http://127.0.0.1:8000" })) {
 *   console.log(session.is(cave) ? "In the cave" : "In town");
 * }
 * ```
 */
export async function* travel<const Schemas extends readonly [Schema, ...Schema[]]>(
  schemas: Schemas,
  given: ConnectOptions<Schemas[0]>,
): AsyncGenerator<SessionOf<Schemas[number]>, void, void> {
  const [home] = schemas, options = given as ConnectOptions;
  const schemaOf = (game?: string): Schema | undefined => schemas.find(({ name }) => name === game);
  const includes = (game?: string): boolean => schemaOf(game) !== undefined;
  const memory = new LastSeat(home.name, options);

  /** Takes a seat, or with none the first room. The player may be sent on before they arrive. */
  async function enter(seat: Seat | undefined, from?: GameSession): Promise<GameSession> {
    memory.keep(seat);
    try {
      if (!seat) {
        const first = from ? optionsToRejoin(options) : options;
        const session = await connectInTravel(home, first, { includes }, from);
        memory.firstRoom = session.room.id;
        return session;
      }
      const { game, room, token } = seat, { signal, role, ...rest } = options;
      const isHome = game === home.name && room === options.room;
      // The other options say how to find or make the first room, and `rejoin` may make it again.
      const elsewhere = { role: "join", options: undefined, private: undefined } as const;
      return await connectInTravel(schemaOf(game)!, {
        ...rest,
        ...isHome ? { role } : elsewhere,
        ...{ room, token, code: undefined, queue: undefined, signal: from ? undefined : signal },
      }, {
        includes,
        onSeat: (room, token) => memory.keep(token === undefined ? token : { game, room, token }),
      }, from);
    } catch (error) {
      if (!(error instanceof SessionError)) throw error;
      const { transfer, code } = error;
      if (includes(transfer?.game)) return await enter(transfer, from);
      const startsAgain = from ? rejoins(options, code) : transfer || GONE.includes(code);
      if (!seat || !startsAgain) throw error;
      return await enter(undefined, from);
    }
  }

  const recalled = memory.recall();
  let session = await enter(includes(recalled?.game) ? recalled : undefined);
  if (session.is(home)) memory.firstRoom ??= session.room.id;
  for (;;) {
    // Kept at once, since the page may be reloaded before it asks for the next session.
    const ended = endOf(session).then((reason) => {
      const seat = includes(reason?.transfer?.game) ? reason?.transfer : undefined;
      if (seat) memory.keep(seat);
      return { seat, reason };
    });
    yield session as SessionOf<Schemas[number]>;
    const { seat, reason } = await ended;
    if (!travelsOn(schemas, options, reason)) return;
    session = await enter(seat, session);
  }
}

/** Whether another session follows one that ended so: by a transfer, or by `rejoin` if its room has gone. */
export function travelsOn(
  schemas: readonly Schema[],
  options: ConnectOptions,
  reason: SessionError | undefined,
): boolean {
  return schemas.some(({ name }) => name === reason?.transfer?.game) ||
    rejoins(options, reason?.code);
}

/** Whether to start again in the first game. Nobody is put in a queue without asking. */
function rejoins({ rejoin, queue }: ConnectOptions, code: string | undefined): boolean {
  return !!rejoin && queue === undefined && hasLapsed(code);
}

/** The first room may be there by now, and the token and signal were for the first session alone. */
function optionsToRejoin({ token: _, signal: __, ...options }: ConnectOptions): ConnectOptions {
  return options.role === "create" && options.room ? { ...options, role: "auto" } : options;
}

/** The seat that transfers have led to. In the first room, the session remembers its own. */
class LastSeat {
  /** The seat is kept under this id too, since a page may put it in its address. */
  firstRoom: string | undefined;
  readonly #store: SeatTokenStore;
  readonly #key: string;
  readonly #mayRecall: boolean;

  constructor(home: string, given: ConnectOptions) {
    const options = withCode(given), key = seatKeyOf(options);
    const { room, role, token, identity, auth, guest, storage = tabStorage() } = options;
    this.firstRoom = room;
    // To ask for a match with other options is to ask for another match.
    this.#key = key === "(match)" ? `${key} ${JSON.stringify(options.options ?? {})}` : key;
    this.#mayRecall = token === undefined && key !== "(new)";
    this.#store = new SeatTokenStore(
      role === "watch" ? null : storage,
      socketUrlOf(options.url),
      `${home} (travel)`,
      this.#key,
      identity ?? auth ?? (typeof guest === "string" ? guest : undefined),
    );
  }

  recall(): Seat | undefined {
    const kept = this.#mayRecall ? this.#store.recall() : undefined;
    // Someone else may have signed in since.
    if (!kept || kept.doubtful) return undefined;
    const [game, room = ""] = kept.room.split("/");
    return ID_PATTERN.test(room) ? { game, room, token: kept.token } : undefined;
  }

  keep(seat: Seat | undefined): void {
    this.#store.keep(`${seat?.game}/${seat?.room}`, seat?.token, this.firstRoom ?? this.#key);
  }
}
