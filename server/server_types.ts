import type { Game } from "../arena/game/game.ts";
import type { Json, JsonObject } from "../wire/json.ts";
import type { Limits } from "./base/limits.ts";
import type { LogOptions } from "./base/log.ts";
import type { Hooks } from "./hooks/hooks.ts";
import type { Routes } from "./http/author_routes.ts";
import type { Certificate, TransportName } from "./net/transport.ts";
import type { RelayGame } from "./relay/open_relay.ts";
import type { NatsOptions } from "./store/nats/jetstream/options.ts";
import type { Accounts } from "./players/accounts.ts";
import type { BoardEntry } from "./store/players/score_table.ts";
import type { BoardQuery } from "./players/boards.ts";
import type { CreateRoomOptions, RoomHandle } from "./matchmaking/server_rooms.ts";
import type { RoomListing } from "../wire/protocol/api_types.ts";
import type { DataArgument, DataOf, NameIn, Options, Schema } from "../wire/schema/schema_types.ts";

export const DURABILITIES = ["crash", "power-loss"] as const;

/** What `serve` takes. */
export interface ServeOptions extends Hooks, LogOptions {
  /** The games to serve, each under its schema's name. */
  games: readonly Game[];
  /** Games whose rooms players host, and for which this server has no code. */
  relay?: readonly RelayGame[];
  /** How long guests wait for a player host who has dropped. 30,000 by default. */
  hostWaitMs?: number;
  /** 8000 by default; 0 picks a free one. */
  port?: number;
  /** The address to listen on. 127.0.0.1 by default. */
  host?: string;
  /** The folder of the page to serve at `/`. Tickwire's own viewer by default, and `false` for the API alone. */
  page?: string | URL | false;
  /** Your own HTTP routes, such as `{ "GET /scores/:game": handler }`. */
  routes?: Routes;
  /** The folder in which rooms outlive the process, or `":memory:"` for none. `.tickwire` by default. */
  data?: string;
  /** What `data` survives. With `"power-loss"`, every write waits for the disk. `"crash"` by default. */
  durability?: "crash" | "power-loss";
  /**
   * Runs this program again in that many processes, which share the rooms, on as many ports from
   * `port`. This process then only supervises them. See {@link Server.worker}.
   */
  workers?: number;
  /**
   * By default, SIGTERM or Ctrl-C closes the server and ends the process, unless the program listens
   * for that signal itself; and a promise that is rejected unhandled is logged, and ends nothing.
   * `false` leaves all that to the program.
   */
  gracefulShutdown?: boolean;
  /** A PostgreSQL URL, for accounts, profiles, bans and boards. By default they are in `data`. */
  database?: string;
  /** Makes this a node of a cluster that keeps its rooms in NATS JetStream, and not in `data`. */
  nats?: string | NatsOptions;
  /** How many seats of one room an address may hold, in every game, and on loopback too. */
  seatsPerAddress?: number;
  /** The proxies whose `X-Forwarded-*` headers are believed: addresses, or ranges in CIDR form. */
  trustProxy?: readonly string[];
  /** The header in which those proxies name the client, such as `Fly-Client-IP`. `X-Forwarded-For` by default. */
  clientHeader?: string;
  /** The server's address from outside, such as `https://play.example.com`. */
  publicUrl?: string;
  /**
   * What carries the sockets. If `host` is not loopback or `trustProxy` or `publicUrl` is set, the
   * default is `"polled"` on Linux with FFI allowed and no `tls`, or else `"ws"`. Otherwise it is
   * `"deno"`, which is not safe among strangers.
   */
  transport?: TransportName;
  /** Serves HTTPS and WSS with this certificate. */
  tls?: Certificate;
  /** Other origins whose pages may use this server, such as `https://example.com`, `https://*.example.com`, `"null"` for sandboxed frames, or `"*"`. */
  allowOrigin?: readonly string[];
  /** A content security policy in place of the default, or `false` for none. */
  csp?: string | false;
  /** Sources to add to that policy, such as `"script-src 'unsafe-eval'"`. */
  cspAdd?: string;
  /** Limits in place of the defaults. A per-address limit given here applies to loopback too. */
  limits?: Partial<Limits>;
  /** The operator's secret, of 16 characters or more. Without it, all that needs it is closed. */
  adminToken?: string;
  /** `false` closes the playground, which is otherwise open on plain loopback, and elsewhere to the admin token. */
  playground?: boolean;
  /** In a cluster, how long a node may go unheard before its rooms move. See docs/scale.md. */
  leaseMs?: number;
}

/** A running server. Where a method is given a game rather than its name, the schema types the rest. */
export interface Server extends AsyncDisposable {
  /** Where it listens, such as `http://127.0.0.1:8000`. */
  readonly url: string;
  /** With `workers`: this process's number, from 1, or `undefined` in their supervisor. */
  readonly worker?: number;
  /** The transport in use. */
  readonly transport: TransportName;
  /**
   * Queues one of the schema's `commands` for a room's next tick. Rejects if there is no such game,
   * room or command, or if `data` does not fit.
   */
  command<S extends Schema, Name extends NameIn<S, "commands">>(
    game: Game<S>,
    room: string,
    name: Name,
    ...data: DataArgument<DataOf<S, "commands", Name>>
  ): Promise<void>;
  /** The same, by the game's name. */
  command(game: string, room: string, name: string, data?: JsonObject): Promise<void>;
  /**
   * As `command`, and gives the JSON that its rule returned, once that tick is stored. If it rejects with
   * the `code` `unanswered`, the command may or may not have taken effect.
   */
  ask<S extends Schema, Name extends NameIn<S, "commands">>(
    game: Game<S>,
    room: string,
    name: Name,
    ...data: DataArgument<DataOf<S, "commands", Name>>
  ): Promise<Json>;
  /** The same, by the game's name. */
  ask(game: string, room: string, name: string, data?: JsonObject): Promise<Json>;
  /** Makes a room, which waits 60 s for its first person. Rejects with the `code` `room_exists` if its id is taken. */
  createRoom<S extends Schema>(
    game: Game<S>,
    options?: CreateRoomOptions<Partial<Options<NoInfer<S>>>>,
  ): Promise<RoomHandle>;
  /** The same, by the game's name. */
  createRoom(game: string, options?: CreateRoomOptions): Promise<RoomHandle>;
  /** A room by its id, to reserve seats in. It does not check that there is one. */
  room(game: Game | string, id: string): RoomHandle;
  /** A game's public rooms, on every node. */
  rooms(game: Game | string): Promise<RoomListing[]>;
  /** Accounts and their profiles. With `workers`, use them in a worker, as from a route or a hook. */
  readonly accounts: Accounts;
  /** Reads one of a game's leaderboards. */
  board<S extends Schema>(
    game: Game<S>,
    board: S["~types"]["boards"],
    query?: BoardQuery,
  ): Promise<BoardEntry[]>;
  /** The same, by the game's name. */
  board(game: string, board: string, query?: BoardQuery): Promise<BoardEntry[]>;
  /**
   * Stores every room, tells every client and stops listening, within 5 s. With a store in memory
   * the rooms end instead.
   */
  close(): Promise<void>;
}

/** The name of the game that one of a server's methods was given. */
export function gameName(game: Game | string): string {
  return typeof game === "object" ? game.schema.name : game;
}
