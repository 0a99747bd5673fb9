import type { JsonObject } from "../../wire/json.ts";
import {
  type HelloEvent,
  PROTOCOL,
  type QueueEvent,
  REVISION,
  type Transfer,
} from "../../wire/protocol/sim_events.ts";
import { SessionError } from "../errors.ts";
import { lastingStorage, newCode, newRoomId, post, tabStorage } from "../platform.ts";
import { SeatTokenStore } from "./seat_token_store.ts";
import type { ConnectOptions } from "../session_types.ts";
import { GuestStore } from "./guest_store.ts";
import { inventsRoom, parseUrl, seatKeyOf, socketUrlOf, withCode } from "./connect_options.ts";
import { SESSION_HEADER } from "../../wire/protocol/connection.ts";
import { ID_PATTERN } from "../../wire/schema/checks.ts";

/** How many of a cluster's nodes are remembered, to try in turn when one is gone. */
const SERVERS_MAX = 8;
const REDRAWS_MAX = 2;
const PROBE_MS = 5000;

/** What `travel` adds to each of its sessions. */
export interface TravelHooks {
  /** Whether it can follow a transfer to this game. */
  includes(game: string): boolean;
  /** Is told of each seat that the session takes, and with no token, when it gives one up or loses it. */
  onSeat?(room: string, token: string | undefined): void;
}

/** Where a session's room is and what to say on arriving, from the first dial to the last resume. */
export class RoomLocator {
  token: string | undefined;
  /** The guest's credential, once there is one. */
  guest: string | undefined;
  /** The session cookie, where the platform leaves it to us. */
  cookie: string | undefined;
  /** Its value, for a frame in which the browser drops it. */
  #session: string | undefined;
  /** Whether a seat may be had by asking for the cookie, which is tried once. */
  mayAskForCookie = true;
  readonly #game: string;
  #schema: string | undefined;
  readonly #options: ConnectOptions;
  readonly #memory: SeatTokenStore;
  /** Absent unless the client is to find its own credential. */
  readonly #guests: GuestStore | undefined;
  #lapsedGuest: string | undefined;
  readonly #travel: TravelHooks | undefined;
  #redraws = 0;
  /** WebSocket URLs with no trailing slash; the first is tried next. */
  readonly #servers: string[];
  /** The one that the program gave, which is the likeliest to last. */
  readonly #given: string;
  #room: string | undefined;
  #recalled = false;
  #doubtful = false;
  /** Whether a queue has sent it straight back to a seat that its account had. */
  #returning = false;
  #arrived = false;
  /** Whether a room that it was to create has been, though it has lost its seat there. */
  #madeRoom = false;
  /** The queue to dial while there is no room. */
  #queue: string | undefined;
  /** Whether a seat or a place in a queue is waiting, so that it is worth dialling again and again. */
  isExpected = false;
  /** Whether the last seat that it came to was already its own. */
  resumed = false;

  /** Throws a `TypeError` for a URL or room id that cannot be right. */
  constructor(
    game: string,
    schema: string | undefined,
    given: ConnectOptions,
    travel?: TravelHooks,
  ) {
    const options = withCode(given);
    const { room, token, role, storage = tabStorage() } = options;
    const server = socketUrlOf(options.url);
    if (room !== undefined && !ID_PATTERN.test(room)) {
      throw new TypeError(`Cannot join "${room}": a room id is 1 to 64 letters, digits, _ or -`);
    }
    if (
      options.queue !== undefined &&
      (room !== undefined || role !== undefined && role !== "auto" || options.private)
    ) {
      throw new TypeError("A queue finds the room, so give no room, code, role or private with it");
    }
    if (room === undefined && (token !== undefined || role === "watch")) {
      throw new TypeError("Cannot resume or watch without the room's id");
    }
    this.#game = game;
    this.#travel = travel;
    this.#schema = schema;
    this.#options = options;
    this.#given = server;
    this.#servers = [this.#given];
    if (typeof options.guest === "string") this.guest = options.guest;
    this.#queue = options.queue;
    const asked = seatKeyOf(options);
    this.#memory = new SeatTokenStore(
      role === "watch" ? null : storage,
      this.#servers[0],
      game,
      asked,
      options.identity ?? options.auth ?? this.guest,
    );
    if (options.guest === true && role !== "watch") {
      this.#guests = new GuestStore(lastingStorage(), this.#given);
    }
    const seat = token === undefined && asked !== "(new)" ? this.#memory.recall() : undefined;
    this.#recalled = seat !== undefined;
    this.#doubtful = seat?.doubtful ?? false;
    this.#room = seat?.room ?? room ??
      (options.code ? newCode() : inventsRoom(options) ? newRoomId() : undefined);
    this.token = seat?.token ?? token;
  }

  /** Where to dial, or `undefined` until a {@link match} is found. */
  get url(): string | undefined {
    const [route, name] = this.#room ? ["play", this.#room] : ["queue", this.#queue];
    return name === undefined
      ? name
      : `${this.#servers[0]}/${route}/${encodeURIComponent(this.#game)}/${
        encodeURIComponent(name)
      }`;
  }

  /** Whether the seat that it is going for was its own before this call. */
  get isResuming(): boolean {
    return this.#recalled || this.#returning || this.#options.token !== undefined;
  }

  get needsGuest(): boolean {
    return this.#guests !== undefined && this.guest === undefined;
  }

  /** Recalls the guest that this page was, or has the server mint one. */
  async becomeGuest(): Promise<void> {
    const recalled = await this.#guests!.recall();
    this.guest = recalled !== undefined && recalled !== this.#lapsedGuest
      ? recalled
      : this.#guests!.keep((await this.#post("/api/guest", {})).answer.guest, recalled);
  }

  /** The server does not know the credential. True if another may be tried, which happens once. */
  forgetGuest(): boolean {
    if (!this.#guests || this.#lapsedGuest !== undefined) return false;
    [this.#lapsedGuest, this.guest] = [this.guest ?? "", undefined];
    return true;
  }

  /** The room's schema is another. True if it has yet to try reading by that. */
  waiveSchema(): boolean {
    const insisted = this.#schema !== undefined;
    this.#schema = undefined;
    return insisted;
  }

  /** The room's id is taken. True if it was a new code, and another has been drawn. */
  redrawCode(): boolean {
    if (this.#options.code !== true || this.#redraws++ >= REDRAWS_MAX) return false;
    this.#room = newCode();
    return true;
  }

  /**
   * Resolves when the server that is next to try answers over HTTP, and rejects if it does not. Firefox makes
   * each socket to a host wait longer after one has failed, up to a minute, so none is spent on a server that is away.
   */
  async probe(): Promise<void> {
    await (this.#options.fetch ?? fetch)(`${this.#servers[0].replace(/^ws/, "http")}/healthz`, {
      method: "HEAD",
      mode: "no-cors",
      cache: "no-store",
      signal: AbortSignal.timeout(PROBE_MS),
    });
  }

  /** Whether more than one server is known. */
  get hasOthers(): boolean {
    return this.#servers.length > 1;
  }

  /** The first message of a connection. */
  join(): JsonObject {
    const { name, auth, variation, options, format = "compact", role = "auto" } = this.#options;
    return {
      type: "join",
      protocol: PROTOCOL,
      role: role === "create" && (this.#arrived || this.#madeRoom || this.token) ? "join" : role,
      token: this.token,
      guest: this.guest,
      session: this.#session,
      verify: this.#recalled && this.#doubtful || undefined,
      rematch: this.#recalled && (this.#options.room ?? this.#queue) === undefined &&
          options !== undefined ||
        undefined,
      // After a restart every seat is waiting, and a spectator must not take that of the next tab.
      reclaim: this.#arrived && this.token === undefined ? false : undefined,
      schema: this.#schema,
      private: this.#options.private,
      options: options as JsonObject | undefined,
      spectate: this.#options.spectate,
      brief: true,
      revision: REVISION,
      ...{ name, auth, variation, format },
    };
  }

  /** Asks one of the game's routes that answers for the player's account. */
  async askAsPlayer<Answer>(route: string): Promise<Answer> {
    if (this.needsGuest) await this.becomeGuest();
    try {
      const path = `/api/games/${encodeURIComponent(this.#game)}/${route}`;
      return (await this.#post(path, { auth: this.#options.auth, guest: this.guest }))
        .answer as Answer;
    } catch (error) {
      if ((error as SessionError).code === "bad_guest" && this.forgetGuest()) {
        return await this.askAsPlayer(route);
      }
      throw error;
    }
  }

  /** Has the server reserve a seat in an open room. */
  async match(): Promise<void> {
    const { name, auth, variation, options } = this.#options;
    const path = `/api/games/${encodeURIComponent(this.#game)}/match`;
    try {
      const { answer } = await this.#post(path, {
        name,
        auth,
        variation,
        options,
        guest: this.guest,
      });
      this.#room = answer.room;
      this.token = answer.token;
      if (!answer.here) this.moveTo(answer.url);
    } catch (error) {
      if ((error as SessionError).code === "bad_guest" && this.forgetGuest()) return;
      if ((error as SessionError).code !== "cookie" || !this.mayAskForCookie) throw error;
      await this.askForCookie();
      await this.match();
    }
  }

  async askForCookie(): Promise<void> {
    this.mayAskForCookie = false;
    const { cookie, answer } = await this.#post("/api/session", {});
    this.cookie = cookie;
    this.#session ??= answer.session;
  }

  /** The room is at this socket URL. */
  moveTo(url: string): void {
    const server = /^(wss?:\/\/.+)\/(play|watch)\/[^/]+\/[^/]+$/.exec(url)?.[1];
    if (!server || !parseUrl(server)) {
      throw new SessionError("bad_message", `The server sent us on to "${url}"`);
    }
    if (this.#options.proxied) return this.#remember([this.#throughProxy(server), this.#given]);
    // A browser keeps a cookie for each host, so another may need asking too.
    if (new URL(server).hostname !== new URL(this.#servers[0]).hostname) {
      this.mayAskForCookie = true;
    }
    this.#remember([server, this.#given, ...this.#servers]);
  }

  /** The server has a place in a queue, which `token` gives back after a drop. */
  enqueue({ queue, token }: QueueEvent): void {
    this.isExpected = true;
    if (token === undefined) return;
    this.#keepSeat(undefined);
    this.#recalled = false;
    this.#room = undefined;
    this.#queue = queue;
    this.token = token;
  }

  /** A session that has not begun goes where it is sent, if that is a room of its game. Says whether it is. */
  follow({ game, room, token }: Transfer): boolean {
    if (this.#arrived || game !== this.#game) return false;
    this.#keepSeat(undefined);
    this.#returning = this.#queue !== undefined && !this.isExpected;
    this.isExpected = true;
    this.#room = room;
    this.token = token;
    return true;
  }

  /** Whether a transfer to this game will be followed, though not by this session. */
  travelsTo(game: string): boolean {
    return this.#travel?.includes(game) ?? false;
  }

  /** Carries on from the session that was transferred here: with its guest, its cookie and the nodes that it knew. */
  comeFrom(origin: RoomLocator): void {
    this.isExpected = true;
    this.guest = origin.guest;
    this.cookie = origin.cookie;
    this.#session = origin.#session;
    this.#remember(origin.#servers);
  }

  /** These other servers will know where the room is, should this one go. */
  learn(urls: unknown): void {
    if (!Array.isArray(urls) || this.#options.proxied) return;
    const servers = urls.filter((url) => /^wss?:\/\//.test(url) && parseUrl(url));
    this.#remember([this.#servers[0], this.#given, ...servers]);
  }

  /** The server tried last did not answer. */
  tryAnotherServer(): void {
    this.#servers.push(this.#servers.shift()!);
  }

  arrive({ you }: Pick<HelloEvent, "you">): void {
    this.resumed = this.token !== undefined && (this.#arrived || this.isResuming);
    this.#arrived = true;
    this.#recalled = false;
    this.token = you?.token;
    this.#keepSeat(this.token);
  }

  /** Forgets the seat. True if it was only one remembered from before, so that a new one will do. */
  forgetSeat(lapsed = false): boolean {
    // Whoever missed their match goes to the back of the queue.
    const missedMatch = this.#options.queue !== undefined && !this.#arrived &&
      this.token !== undefined;
    this.#keepSeat(undefined);
    this.token = undefined;
    this.#returning = false;

    // The room may have gone too, and then the join makes it again.
    const rejoins = this.#arrived && this.#options.rejoin && lapsed;
    if (rejoins) [this.#arrived, this.#madeRoom] = [false, true];
    if (!this.#recalled && !missedMatch && !rejoins) return false;
    this.#recalled = false;
    if (!rejoins || !inventsRoom(this.#options)) this.#room = this.#options.room;
    return true;
  }

  /** Another node, as it is reached through the URL that was given, which stands for the root of its public address. */
  #throughProxy(server: string): string {
    const path = new URL(server).pathname.replace(/\/$/, ""), parent = path.replace(/\/[^/]*$/, "");
    return this.#given.endsWith(parent)
      ? this.#given + path.slice(parent.length)
      : this.#given + path;
  }

  #keepSeat(token: string | undefined): void {
    if (!this.#room) return;
    this.#memory.keep(this.#room, token);
    this.#travel?.onSeat?.(this.#room, token);
  }

  #remember(servers: string[]): void {
    this.#servers.splice(0, Infinity, ...[...new Set(servers)].slice(0, SERVERS_MAX));
  }

  #post(path: string, body: unknown): ReturnType<typeof post> {
    return post(
      this.#servers[0].replace(/^ws/, "http") + path,
      body,
      {
        ...this.cookie && { cookie: this.cookie },
        ...this.#session && { [SESSION_HEADER]: this.#session },
      },
      this.#options.fetch,
    );
  }
}
