/**
 * What a socket asks for, and how that becomes a place in a room.
 *
 * @module
 */
import type { Game } from "../../arena/game/game.ts";
import type { JoinRequest, SeatRequest } from "../../arena/room/room_types.ts";
import { type JoinMessage, parseMessage, readJoin } from "../../wire/protocol/client_messages.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { show } from "../../wire/errors.ts";
import { ID_PATTERN } from "../../wire/schema/schema.ts";
import type { HookRunner } from "../hooks/hooks.ts";
import type { Limits } from "../base/limits.ts";
import type { Peer } from "../net/peer.ts";
import { noSuchRoom } from "../base/refusals.ts";
import { type HostKind, hostKindsOf } from "../relay/open_relay.ts";
import type { HostedRoom } from "../rooms/hosted_room.ts";
import type { Lobby, RoomLookup } from "../matchmaking/lobby.ts";
import type { Registry } from "../rooms/registry.ts";

/** Where a socket's URL points. */
export interface Target {
  readonly route: "play" | "watch";
  readonly game: Game;
  readonly room: string;
  /** What to open on another server to get the same. */
  readonly path: string;
}

/** A socket that waits to be let in. */
export interface Entrant {
  readonly peer: Peer;
  /** False once it has closed. */
  readonly present: boolean;
  /** Throws the room's `Refusal`, if it has one. */
  enter(room: HostedRoom, admission: JoinRequest): void;
}

export interface EntryServices {
  readonly registry: Registry;
  readonly lobby: Lobby;
  readonly hooks: HookRunner;
  readonly limits: Limits;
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

/** Reads the first message on `/play`. Throws a `Refusal` unless it is a good `join`. */
export function joinOfMessage(data: string | Uint8Array, depthMax: number): JoinMessage {
  const message = typeof data === "string" ? parseMessage(data, depthMax) : undefined;
  if (message?.type === "join") return readJoin(message);
  throw new Refusal("bad_message", 'The first message must be {"type": "join"}');
}

/** Authenticates an entrant, finds or makes its room and lets it in. Rejects with a `Refusal`. */
export async function letIn(
  entrant: Entrant,
  { route, game, room: id, path }: Target,
  join: JoinMessage,
  { registry, lobby, hooks }: EntryServices,
): Promise<void> {
  const { role, format, schema, token, name, auth, canHost, brief, host } = join;
  const { peer } = entrant;
  const find = async (
    need: Omit<RoomLookup, "peer" | "path"> = {},
  ): Promise<HostedRoom | undefined> =>
    await lobby.isHere(game, id, { peer, path, ...need })
      ? await registry.find(game, id)
      : undefined;
  if (token !== undefined) {
    const room = await find();
    if (!room) throw new Refusal("bad_token", "That token holds no seat: its room is gone");
    const cookie = peer.session !== undefined;
    return entrant.enter(room, {
      format,
      schema,
      token,
      name,
      canHost,
      brief,
      address: peer.network,
      cookie,
    });
  }

  // The room is looked up only afterwards: it may end meanwhile, and whoever is refused must
  // neither make one nor learn whether it exists.
  const context = { peer, game: game.schema.name, room: id, auth, name };
  const applicant = await hooks.authenticate(peer, context, lobby.forwarded(context));
  const verdict = { context, data: applicant.data ?? null };
  if (!entrant.present) return;
  const admission = { ...applicant, format, schema, canHost, brief, watch: role === "watch" };
  if (role === "join" || role === "watch") {
    const room = await find({ publicOnly: route === "watch", verdict });
    if (!room || (route === "watch" && room.creation.private)) throw noSuchRoom(id);
    return entrant.enter(room, admission);
  }
  if (!await find({ create: true, verdict })) checkHome(game, host, applicant);
  if (!entrant.present) return;
  const { variation, options } = join;
  const creation = {
    id,
    variation,
    options,
    private: join.private,
    host,
    schema,
    creator: peer.source,
  };
  await registry.findOrCreate(game, creation, (room, created) => {
    if (created || role === "auto") return entrant.enter(room, admission);
    throw new Refusal("room_exists", `There is already a room ${show(id)}`);
  });
}

/** Throws a `Refusal` unless the applicant may make a room of this game that runs there. */
function checkHome(game: Game, host: HostKind, { cookie }: SeatRequest): void {
  const homes = hostKindsOf(game);
  if (!homes.includes(host)) {
    const message = `To create a room of ${game.schema.name}, join.host must be ${show(homes[0])}`;
    throw new Refusal("bad_message", message);
  }
  // Anyone else without a seat can watch, but this room would have no host to show it to them.
  if (host === "player" && game["~rules"].requireCookie && !cookie) {
    throw new Refusal("cookie", "Hosting this game needs the session cookie: POST /api/session");
  }
}
