import type { Transfer } from "../wire/protocol/sim_events.ts";
import type { Schema } from "../wire/schema/schema_types.ts";
import { socketUrlOf } from "./connection/room_locator.ts";
import { SeatTokenStore } from "./connection/seat_token_store.ts";
import { SessionError } from "./errors.ts";
import { tabStorage } from "./platform.ts";
import { GameSession } from "./session.ts";
import type { ConnectOptions } from "./session_types.ts";

/** A session of any one of these schemas. Tell which with `session.is`. */
export type SessionOf<S extends Schema> = S extends unknown ? GameSession<S> : never;

type Place = Omit<Transfer, "url">;

/** Refusals that say that a remembered seat has gone. After any other failure it may still be there. */
const GONE = ["bad_token", "no_such_room", "room_closed", "kicked", "unknown_game"];

/**
 * Joins the first schema's game, and gives that session and then each that a transfer leads to, among
 * these schemas. After a reload it starts wherever the player then is. It ends when a session ends in
 * another way, and throws as `GameSession.connect` rejects.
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
  const options = given as ConnectOptions;
  const schemaOf = (place?: Place): Schema | undefined =>
    schemas.find(({ name }) => name === place?.game);
  const memory = placeMemory(schemas[0].name, options);
  // These say only how to find the first room.
  const anywhere = { ...options, code: undefined, queue: undefined };

  let session: GameSession | undefined;
  for (let place = memory.recall(), schema; !session && (schema = schemaOf(place));) {
    const { room, token } = place!;
    try {
      session = await GameSession.connect(schema, { ...anywhere, room, token, role: "join" });
    } catch (error) {
      // It may have been transferred again, and have missed the news.
      if (!(error instanceof SessionError && (error.transfer || GONE.includes(error.code)))) {
        throw error;
      }
      place = error.transfer;
    }
  }
  session ??= await GameSession.connect(schemas[0], options);

  for (;;) {
    const { room: { game, id: room }, token } = session;
    memory.keep(token === undefined ? undefined : { game, room, token });
    const transfer = new Promise<Transfer | undefined>((resolve) =>
      session!.on("disconnected", ({ reason }) => {
        if (reason?.transfer) memory.keep(reason.transfer);
        resolve(reason?.transfer);
      })
    );
    yield session as SessionOf<Schemas[number]>;
    const next = schemaOf(await transfer);
    if (!next) return;
    session = await session.follow(next, anywhere);
  }
}

/** The player's latest seat, in any game, kept under the room that the page starts from. */
function placeMemory(
  home: string,
  { url, room, code, queue, identity, auth, guest, storage = tabStorage() }: ConnectOptions,
): { recall(): Place | undefined; keep(place: Place | undefined): void } {
  const store = new SeatTokenStore(
    storage,
    socketUrlOf(url),
    home,
    `(travel ${room ?? code ?? queue ?? ""})`,
    identity ?? auth ?? (typeof guest === "string" ? guest : undefined),
  );
  let kept = store.recall();
  return {
    recall() {
      // Someone else may have signed in since.
      if (!kept || kept.doubtful) return undefined;
      const [game, room] = kept.room.split("/");
      return { game, room, token: kept.token };
    },
    keep(place) {
      if (kept) store.keep(kept.room, undefined);
      kept = place && { room: `${place.game}/${place.room}`, token: place.token, doubtful: false };
      if (kept) store.keep(kept.room, kept.token);
    },
  };
}
