import type { Game } from "../../arena/game/game.ts";
import type { Json, JsonObject } from "../../wire/json.ts";
import type { RoomListing } from "../../wire/protocol/api_types.ts";
import type { AuthRequest } from "../hooks/hooks.ts";
import type { Peer } from "../net/peer.ts";
import type { Registry } from "../rooms/registry.ts";
import { LocalRooms } from "./local_rooms.ts";
import { Matchmaker, type Reservation, type Ticket } from "./matchmaker.ts";
import type { AuthResult } from "../hooks/verdicts.ts";
import type { ProfileAnswer, ProfileCall } from "../rooms/room_profiles.ts";
import type { Refusal } from "../../wire/protocol/connection.ts";
import type { Question, RoomOrder } from "../rooms/room_types.ts";
import type { QueueAnswer, QueueCall } from "../queues/queue_types.ts";
import { queueHost } from "../queues/queue.ts";

/** What `authenticate` is asked about. */
export interface AuthContext extends Pick<AuthRequest, "game" | "room" | "auth" | "name"> {
  readonly peer: Peer;
}

/** A socket that asks for a room. */
export interface RoomLookup {
  readonly peer: Peer;
  /** The path and query that it would open on another server. */
  readonly path: string;
  /** Whether it would make the room. */
  readonly create?: boolean;
  /** Whether a private room must seem not to exist. */
  readonly publicOnly?: boolean;
  /** What `authenticate` has given for it, which goes with it if it is sent on. */
  readonly authResult?: { readonly context: AuthContext; readonly identity: AuthResult };
}

/** All that a server does differently when some of the rooms are on others. */
export interface Lobby {
  /**
   * Whether to look for a room in this server's registry: if not, there is no such room. Throws a
   * `Refusal`, which is `moved` if the room is, or is to be, elsewhere.
   */
  isHere(game: Game, id: string, lookup: RoomLookup): Promise<boolean>;
  /** What `authenticate` gave on the server that has just sent this socket here, if one has. */
  forwarded(context: AuthContext): AuthResult | undefined;
  list(): Promise<RoomListing[]>;
  /** Reserves a seat, and gives the HTTP address of its server. Throws a `Refusal`. */
  match(ticket: Ticket, peer: Peer): Promise<Reservation & { server: string }>;
  command(game: Game, id: string, name: string, data: JsonObject): Promise<void>;
  ask(question: Question): Promise<Json>;
  /** Gives the tokens of any seats that it reserved. Throws a `Refusal`. */
  order(order: RoomOrder): Promise<string[]>;
  /** Calls a queue, on whichever node holds it. */
  queue(call: QueueCall): Promise<QueueAnswer>;
  /** Whether this node is the one to do a job for a game. Two may think so for a moment. */
  leads(game: Game, job: string): boolean;
  /** Opens a stored room, on whichever node is to run it. */
  open(game: Game, id: string): Promise<void>;
  /** Asks the room that has a profile, wherever it is. */
  answer(call: ProfileCall): Promise<ProfileAnswer>;
  /** Takes an account's seat in every open room, and says how many it had. */
  kickAccount(account: string, why: Refusal): Promise<number>;
  /** The HTTP address of the other server that has a room, if one has. It opens none. */
  elsewhere(game: Game, id: string, peer: Peer): Promise<string | undefined>;
}

/** The lobby of a server that has every room. */
export function localLobby(registry: Registry): Lobby {
  const matchmaker = new Matchmaker(registry, new LocalRooms(registry), registry.context.clock);
  const queue = queueHost(registry, (order) => registry.order(order));
  return {
    isHere: () => Promise.resolve(true),
    forwarded: () => undefined,
    list: () => registry.list(),
    match: async (ticket, peer) => ({ ...await matchmaker.match(ticket), server: peer.publicUrl }),
    command: (game, id, name, data) => registry.command(game, id, name, data),
    ask: (question) => registry.ask(question),
    order: (order) => registry.order(order),
    queue: (call) => Promise.try(queue, call),
    leads: () => true,
    open: async (game, id) => void await registry.find(game, id),
    answer: (call) => registry.answer(call),
    kickAccount: (account, why) => Promise.resolve(registry.kickAccount(account, why)),
    elsewhere: () => Promise.resolve(undefined),
  };
}
