/**
 * What a socket asks for, and how that becomes a place in a room.
 *
 * @module
 */
import type { Game } from "../../arena/game/game.ts";
import type { JoinRequest, SeatRequest } from "../../arena/room/room_types.ts";
import { show } from "../../wire/errors.ts";
import type { HostKind } from "../../wire/protocol/api_types.ts";
import { type JoinMessage, readJoin } from "../../wire/protocol/client_messages.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { ID_PATTERN } from "../../wire/schema/schema.ts";
import { noSuchRoom, roomExists } from "../base/refusals.ts";
import type { Lobby, RoomLookup } from "../matchmaking/lobby.ts";
import { hostKindsOf } from "../relay/open_relay.ts";
import type { HostedRoom } from "../rooms/hosted_room.ts";
import type { Registry } from "../rooms/registry.ts";
import type { ClientSocket } from "./client_socket.ts";
import { badToken } from "../../arena/room/roster.ts";
import { sameJson } from "../../wire/json.ts";
import type { Admission } from "../players/admission.ts";
import { codeOfRoom } from "../../wire/protocol/room_code.ts";
import { notForClients, wantedBy } from "../matchmaking/matchmaker.ts";
import { hasOptions } from "../matchmaking/local_rooms.ts";

/** Where a socket's URL points. */
export interface Target {
  readonly route: "play" | "watch";
  readonly game: Game;
  readonly room: string;
  /** What to open on another server to get the same. */
  readonly path: string;
}

/** Reads a socket's path. Throws a `Refusal` if it names no game, or no possible room. */
export function readTarget({ pathname, search }: URL, registry: Registry): Target {
  const [, route, name, room] = /^\/(play|watch)\/([^/]+)\/([^/]+)$/.exec(pathname) ?? [];
  if (route !== "play" && route !== "watch") {
    const message = `A socket opens /play/GAME/ROOM or /watch/GAME/ROOM, not ${show(pathname)}`;
    throw new Refusal("bad_message", message);
  }
  const game = registry.game(name);
  if (ID_PATTERN.test(room)) return { route, game, room, path: pathname + search };
  const message = `A room id is 1 to 64 letters, digits, "_" or "-", but this is ${show(room)}`;
  throw new Refusal("bad_message", message);
}

/** The `join` that a `/watch` URL stands for. */
export function joinOfWatchUrl({ searchParams }: URL): JoinMessage {
  return readJoin({ role: "watch", format: searchParams.get("format") });
}

/** Authenticates a client, finds or makes its room and lets it in. Rejects with a `Refusal`. */
export async function joinRoom(
  socket: ClientSocket,
  { route, game, room: id, path }: Target,
  join: JoinMessage,
  registry: Registry,
  lobby: Lobby,
  admission: Admission,
): Promise<void> {
  const { format, schema, token, name, canHost, brief, host, spectate } = join;
  const { peer } = socket;
  const { quotas } = registry.context;
  const coded = codeOfRoom(id) !== undefined;
  // Counted first and given back if it was right, so that guesses made at once cannot pass the limit.
  const guess = coded ? quotas.codeGuess(quotas.usageOf(peer.source)) : undefined;
  const overLimit = guess instanceof Refusal ? guess : undefined;
  const guessedRight = guess instanceof Refusal ? undefined : guess;
  if (overLimit && token === undefined) throw overLimit;
  const serverMakes = game["~rules"].createdBy === "server";
  const role = serverMakes && join.role === "auto" ? "join" : join.role;
  const enter = (room: HostedRoom, asked: SeatRequest & Partial<JoinRequest>): Promise<void> =>
    admission.enter(
      room,
      { ...asked, format, schema, canHost, brief, spectate },
      (request) => socket.enter(room, (it) => room.admit(it, request)),
    );
  const find = async (lookup: Partial<RoomLookup> = {}): Promise<HostedRoom | undefined> =>
    await lobby.isHere(game, id, { peer, path, ...lookup })
      ? await registry.find(game, id)
      : undefined;
  if (token !== undefined) {
    const request = { token, name, address: peer.network, cookie: peer.session !== undefined };
    // A neighbour's guesses must not keep a player from their seat, and a bad token must learn nothing.
    const found = await find().catch((error) => Promise.reject(overLimit ?? error));
    const claim = found?.status.claimOf(request);
    if (!claim) throw overLimit ?? badToken();
    guessedRight?.();
    if (join.rematch && !hasOptions(found!, wantedBy(game, join.options))) throw badToken();
    if (join.verify && (admission.authenticates || claim.account !== undefined)) {
      // Before the hook is asked, since `auth` may be a ticket that the next join will need.
      if (claim.account === undefined && (claim.data === null || claim.data === true)) {
        throw badToken();
      }
      const { request: { account, data } } = await admission.identify(game, peer, {
        ...join,
        room: id,
      });
      if (account !== claim.account || account === undefined && !sameJson(claim.data, data)) {
        throw badToken();
      }
    }
    await admission.recheck(claim.account, () => socket.open);
    const room = await registry.find(game, id);
    if (!room) throw badToken();
    return await enter(room, request);
  }

  // The room is looked up only afterwards: it may end meanwhile, and whoever is refused must
  // neither make one nor learn whether it exists.
  const { request, authResult } = await admission.identify(game, peer, { ...join, room: id });
  if (!socket.open) return;

  if (role === "join" || role === "watch") {
    const room = await find({ publicOnly: route === "watch", authResult });
    if (!room || (route === "watch" && room.creation.private)) throw noSuchRoom(id);
    guessedRight?.();
    return enter(room, { ...request, watch: role === "watch" });
  }
  if (serverMakes) throw notForClients(game);
  if (!await find({ create: true, authResult })) checkHostKind(game, host, request);
  if (!socket.open) return;
  const { variation, options } = join;
  const creation = {
    id,
    variation,
    options,
    private: join.private || coded,
    host,
    schema,
    creator: peer.source,
  };
  await registry.findOrCreate(game, creation, (room, created) => {
    if (!created && role === "auto") guessedRight?.();
    if (created || role === "auto") return enter(room, request);
    throw roomExists(id);
  });
}

/** Throws a `Refusal` unless the client may make a room of this game that runs there. */
function checkHostKind(game: Game, host: HostKind, { cookie }: SeatRequest): void {
  const kinds = hostKindsOf(game);
  if (!kinds.includes(host)) {
    const message = `To create a room of ${game.schema.name}, join.host must be ${show(kinds[0])}`;
    throw new Refusal("bad_message", message);
  }
  // Anyone else without a seat can watch, but this room would have no host to show it to them.
  if (host === "player" && game["~rules"].requireCookie && !cookie) {
    throw new Refusal("cookie", "Hosting this game needs the session cookie: POST /api/session");
  }
}
