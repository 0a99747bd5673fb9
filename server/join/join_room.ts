/**
 * What a socket asks for, and how that becomes a place in a room.
 *
 * @module
 */
import type { Game } from "../../arena/game/game.ts";
import type { JoinRequest, SeatRequest } from "../../arena/room/room_types.ts";
import { show } from "../../wire/errors.ts";
import type { HostKind } from "../../wire/protocol/api_types.ts";
import { type JoinMessage, readJoin, requireSchema } from "../../wire/protocol/client_messages.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { noSuchRoom, roomExists } from "../base/refusals.ts";
import type { Lobby, RoomLookup } from "../matchmaking/lobby.ts";
import { hostKindsOf } from "../relay/open_relay.ts";
import type { HostedRoom } from "../rooms/hosted_room.ts";
import type { Registry } from "../rooms/registry.ts";
import type { ClientSocket } from "./client_socket.ts";
import { badToken, type SeatClaim } from "../../arena/room/roster.ts";
import { sameJson } from "../../wire/json.ts";
import type { Admission } from "../players/admission.ts";
import { codeOfRoom } from "../../wire/protocol/room_code.ts";
import { ID_PATTERN } from "../../wire/schema/checks.ts";
import { notForClients, wantedBy } from "../matchmaking/matchmaker.ts";
import type { QueueWaits } from "./queue_wait.ts";
import type { QueueMember } from "../queues/queue_types.ts";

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

/** What it takes to let clients in. */
export interface JoinServices {
  readonly registry: Registry;
  readonly lobby: Lobby;
  readonly admission: Admission;
  readonly queueWaits: QueueWaits;
}

/** One socket's request for a room. */
export class RoomJoin {
  /** Why a room with a code is not to be looked for, if this address has guessed too often. */
  readonly #overLimit: Refusal | undefined;
  readonly #guessedRight: (() => void) | undefined;

  constructor(
    private readonly socket: ClientSocket,
    private readonly target: Target,
    private readonly join: JoinMessage,
    private readonly services: JoinServices,
  ) {
    const { quotas } = services.registry.context;
    // Counted first and given back if it was right, so that guesses made at once cannot pass the limit.
    const guess = codeOfRoom(target.room) && quotas.codeGuess(quotas.usageOf(socket.peer.source));
    if (guess instanceof Refusal) this.#overLimit = guess;
    else if (guess) this.#guessedRight = guess;
  }

  /** Authenticates the client, finds or makes its room and lets it in. Rejects with a `Refusal`. */
  run(): Promise<void> {
    const { token } = this.join;
    return token === undefined ? this.#apply() : this.#resume(token);
  }

  async #resume(token: string): Promise<void> {
    const {
      socket,
      socket: { peer },
      target: { game, room: id },
      join,
      services: { registry, admission },
    } = this;
    const request = {
      token,
      name: join.name,
      address: peer.network,
      cookie: peer.session !== undefined,
    };
    // A neighbour's guesses must not keep a player from their seat, and a bad token must learn nothing.
    const found = await this.#find().catch((error) => Promise.reject(this.#overLimit ?? error));
    const claim = found?.status.claimOf(request);
    const kick = token === undefined ? undefined : found?.status.untoldKick(token);
    if (kick) throw kick;
    if (!found || !claim) return await this.#forward(token);
    this.#guessedRight?.();
    if (join.rematch && !found.hasOptions(wantedBy(game, join.options))) throw badToken();
    if (join.verify) await this.#verify(claim);
    await admission.recheck(claim.account, () => socket.open, game);
    const room = await registry.find(game, id);
    if (!room?.status.claimOf(request)) return await this.#forward(token);
    await this.#enter(room, request);
  }

  /** The token holds no seat, but may have until a transfer took its holder. */
  async #forward(token: string): Promise<void> {
    const { game, room } = this.target;
    // Someone else may have signed in on that page since, and there is no seat here to check them against.
    const forwards = this.join.verify ? undefined : this.services.registry.context.storage.forwards;
    const seat = { game: game.schema.name, room, token };
    const to = await forwards?.find(seat), result = forwards?.resultOf(seat);
    // Still `bad_token`, on which a page that has been loaded again starts afresh.
    if (!to && result !== undefined) {
      throw new Refusal("bad_token", "The room has closed", { result });
    }
    if (!to) throw this.#overLimit ?? badToken();
    this.#guessedRight?.();
    if ("member" in to) {
      await this.services.queueWaits.rejoin(this.socket, game, to.member as unknown as QueueMember);
    } else this.socket.transfer(to, result);
  }

  /** Throws unless the client's credentials are still those of the seat's holder. */
  async #verify(claim: Readonly<SeatClaim>): Promise<void> {
    const { socket, target: { game, room }, join, services: { admission } } = this;
    if (!admission.authenticates && claim.account === undefined) return;
    // Before the hook is asked, since `auth` may be a ticket that the next join will need.
    if (claim.account === undefined && (claim.data === null || claim.data === true)) {
      throw badToken();
    }
    const { request: { account, data } } = await admission.identify(game, socket.peer, {
      ...join,
      room,
    });
    if (account !== claim.account || account === undefined && !sameJson(claim.data, data)) {
      throw badToken();
    }
  }

  async #apply(): Promise<void> {
    if (this.#overLimit) throw this.#overLimit;
    const {
      socket,
      socket: { peer },
      target: { route, game, room: id },
      join,
      services: { registry, admission },
    } = this;
    const serverMakes = game["~rules"].createdBy === "server";
    const role = serverMakes && join.role === "auto" ? "join" : join.role;
    // The room is looked up only afterwards: it may end meanwhile, and whoever is refused must
    // neither make one nor learn whether it exists.
    const { request: own, authResult } = await admission.identify(game, peer, {
      ...join,
      room: id,
    });
    const request = join.reclaim ? own : { ...own, session: undefined };
    if (!socket.open) return;
    if (role === "join" || role === "watch") {
      const room = await this.#find({ publicOnly: route === "watch", authResult });
      if (!room || (route === "watch" && room.creation.private)) throw noSuchRoom(id);
      this.#guessedRight?.();
      return this.#enter(room, { ...request, watch: role === "watch" });
    }
    if (serverMakes) throw notForClients(game);
    const { variation, options, host, schema } = join;
    if (!await this.#find({ create: true, authResult })) checkHostKind(game, host, request);
    if (!socket.open) return;
    const creation = {
      id,
      variation,
      options,
      private: join.private || codeOfRoom(id) !== undefined,
      host,
      schema,
      creator: peer.source,
    };
    await registry.findOrCreate(game, creation, (room, created) => {
      if (!created && role === "auto") this.#guessedRight?.();
      if (created || role === "auto") return this.#enter(room, request);
      throw roomExists(id);
    });
  }

  async #find(lookup: Partial<RoomLookup> = {}): Promise<HostedRoom | undefined> {
    const { socket: { peer }, target: { game, room, path }, services: { lobby, registry } } = this;
    return await lobby.isHere(game, room, { peer, path, ...lookup })
      ? await registry.find(game, room)
      : undefined;
  }

  async #enter(room: HostedRoom, asked: SeatRequest & Partial<JoinRequest>): Promise<void> {
    const { socket, join: { format, schema, canHost, brief, revision, spectate } } = this;
    const claim = asked.watch ? undefined : room.status.claimOf(asked);
    if (claim?.queued) {
      const { fingerprint, description } = room.game.schema["~layout"];
      requireSchema(schema, fingerprint, description);
      if (!await this.services.queueWaits.assemble(socket, room, claim)) return;
    }
    const withoutToken = asked.token === undefined;
    await this.services.admission.enter(room, {
      ...asked,
      withoutToken,
      format,
      schema,
      canHost,
      brief,
      revision,
      spectate,
    }, (request) => socket.enter(room, (it) => room.admit(it, request, socket.peer.publicUrl)));
  }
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
