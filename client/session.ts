import { LEAVE } from "../wire/protocol/client_messages.ts";
import type { Clock } from "../wire/clock.ts";
import { fingerprintOf, Layout, type SchemaDescription } from "../wire/schema/layout.ts";
import type {
  DataArgument,
  DataOf,
  GridName,
  Input,
  Kind,
  NameIn,
  Options,
  OwnedEntity,
  ReadonlyGridOf,
  Schema,
  SchemaTypes,
  SeenEntities,
  SeenEntity,
} from "../wire/schema/schema_types.ts";
import type { HelloEvent, RoomInfo, SimEvent, WatchReason } from "../wire/protocol/sim_events.ts";
import { SessionError } from "./errors.ts";
import { checkHello } from "./connection/hello.ts";
import { ReconnectingSocket } from "./connection/reconnecting_socket.ts";
import { type Measurement, SourceMeter } from "./measurement.ts";
import { Notices } from "./notices.ts";
import { onWake, systemClock, webSocketDial } from "./platform.ts";
import { JoinedRoom } from "./joined_room.ts";
import { withDefaultGuest } from "./connection/connect_options.ts";
import { RoomLocator, type TravelHooks } from "./connection/room_locator.ts";
import type {
  ActionResult,
  Bounds,
  ConnectOptions,
  FollowOptions,
  Notice,
  SessionStats,
  SessionStatus,
} from "./session_types.ts";
import { codeOfRoom } from "../wire/protocol/room_code.ts";
import type { GridLayout } from "../wire/schema/grid.ts";
import type { ReadonlyGrid } from "../wire/schema/grid_types.ts";
import { conflictOf, layoutFor } from "./schema_match.ts";

const RECONNECT_MS = 60_000;

/** Called once: with nothing when the handshake is done, or with why it failed. */
export type Settled = (error?: SessionError) => void;

/** As `GameSession.connect`, with a callback, for code that runs on a virtual clock. */
export let startSession: <S extends Schema>(
  schema: S | string,
  options: ConnectOptions<S>,
  settled: Settled,
) => GameSession<S>;

/** As `GameSession.connect`, for `travel`. `from` is the session that was transferred here. */
export let connectInTravel: (
  schema: Schema,
  options: ConnectOptions,
  travel: TravelHooks,
  from?: GameSession,
) => Promise<GameSession>;

/** Resolves when a session has ended, with why, even if that was before this call. */
export let endOf: (session: GameSession) => Promise<SessionError | undefined>;

/** The clock that a session was given, by which the test kit knows its device. */
export let clockOf: <S extends Schema>(session: GameSession<S>) => Clock;

/** A session of any one of these schemas. Tell which with `session.is`. */
export type SessionOf<S extends Schema> = S extends Schema<SchemaTypes, infer Name>
  ? GameSession<S> & { readonly room: { readonly game: Name } }
  : never;

/**
 * A seat in a room, or a view of one. It mirrors what the server shows it, predicts the player's own
 * entities, and reconnects by itself.
 *
 * ```ts no-run
 * import { GameSession } from "tickwire/client";
 *
 * const session = await GameSession.connect("skirmish", { url: "http://127.0.0.1:8000" });
 * session.setInput({ moveX: 1 });
 * session.on("update", () => console.log(session.owned("fighter")));
 * ```
 */
export class GameSession<S extends Schema = Schema> implements SeenEntities<S> {
  readonly #socket: ReconnectingSocket;
  readonly #locator: RoomLocator;
  readonly #notices = new Notices(() => this.#joined.mirror.snapshot());
  readonly #meter = new SourceMeter();
  readonly #makeJoined: (layout: Layout) => JoinedRoom;
  readonly #layout: Layout | undefined;
  #joined!: JoinedRoom;
  /** Of the room's schema, as of the last `hello`. */
  #fingerprint: string | undefined;
  #settled: Settled | undefined;
  #status: SessionStatus = "reconnecting";
  /** The room's time, less the local time, as of the last broadcast that moved it. */
  #time = { roomMs: 0, offsetMs: 0 };
  readonly #clock: Clock;
  readonly #stopWaking: () => void;
  readonly #options: ConnectOptions;
  /** Resolves when the session has ended, with why. */
  readonly #ended: Promise<SessionError | undefined>;
  #resolveEnded!: (reason: SessionError | undefined) => void;
  static {
    startSession = (schema, options, settled) => new GameSession(schema, options, settled);
    connectInTravel = (schema, options, travel, from) =>
      GameSession.#connect(schema, options, from && from.#locator, travel);
    endOf = (session) => session.#ended;
    clockOf = (session) => session.#clock;
  }

  /**
   * Joins a room, and resolves once the mirror is whole, or a large world has had `loadWaitMs`. Give a game's name in place of its schema
   * to get untyped entities and no prediction. Rejects with a {@link SessionError}.
   */
  static connect<S extends Schema = Schema>(
    schema: S | string,
    options: ConnectOptions<S>,
  ): Promise<GameSession<S>> {
    return GameSession.#connect(schema, options);
  }

  static #connect<S extends Schema>(
    schema: S | string,
    options: ConnectOptions<S>,
    origin?: RoomLocator,
    travel?: TravelHooks,
  ): Promise<GameSession<S>> {
    return new Promise((resolve, reject) => {
      const { signal } = options;
      signal?.throwIfAborted();
      const abort = (): void => {
        reject(signal!.reason);
        session.disconnect({ keepSeat: session.#locator.isResuming });
      };
      const session: GameSession<S> = new GameSession(
        schema,
        options,
        (error) => {
          signal?.removeEventListener("abort", abort);
          if (error) reject(error);
          else resolve(session);
        },
        origin,
        travel,
      );
      signal?.addEventListener("abort", abort);
    });
  }

  private constructor(
    schema: S | string,
    given: ConnectOptions<S>,
    settled: Settled,
    origin?: RoomLocator,
    travel?: TravelHooks,
  ) {
    const options = this.#options = given as ConnectOptions;
    this.#ended = new Promise((resolve) => this.#resolveEnded = resolve);
    const { clock = systemClock, dial = webSocketDial, reconnectMs = RECONNECT_MS } = options;
    this.#layout = typeof schema === "string" ? undefined : schema["~layout"];

    this.#settled = settled;
    this.#clock = clock;
    this.#locator = new RoomLocator(
      this.#layout?.name ?? String(schema),
      this.#layout?.fingerprint,
      withDefaultGuest(this.#layout, options),
      travel,
    );
    if (origin) this.#locator.comeFrom(origin);
    this.#makeJoined = (layout) =>
      new JoinedRoom(layout, this.#layout, options, clock, {
        meter: this.#meter,
        send: (data) => this.#socket.send(data),
        tell: (notice) => {
          if (notice.type === "update") this.#noteTime(notice.full);
          this.#notices.tell(notice);
        },
        ready: () => {
          if (this.#settled) clock.after(0, () => this.#notices.release());
          this.#setStatus("connected");
          this.#settle();
        },
      });
    this.#socket = new ReconnectingSocket(this.#locator, dial, clock, reconnectMs, {
      received: (bytes) => this.#meter.received(bytes),
      hello: (hello, handshakeMs) => this.#start(hello, handshakeMs),
      message: (message) => this.#receive(message),
      conflictWith: (schema) => this.#conflictWith(schema),
      queued: (status) => {
        if (this.#settled) options.onQueue?.(status);
        else this.#notices.tell({ type: "queue", ...status });
      },
      dropped: (reason) => {
        this.#joined.suspend();
        this.#setStatus("reconnecting", reason);
      },
      ended: (reason) => this.#end(reason),
    });
    this.#stopWaking = onWake(() => this.#socket.wake());
    // A call that is aborted at once, as React's StrictMode does, must not have reserved a seat.
    if (options.signal) queueMicrotask(() => this.#status === "closed" || this.#socket.open());
    else this.#socket.open();
  }

  /** The player's id, or `null` for a spectator. */
  get player(): number | null {
    return this.#joined.hello.you?.player ?? null;
  }

  /** The name that the server gave the player. */
  get name(): string | undefined {
    return this.#joined.hello.you?.name;
  }

  /** Resumes this seat from anywhere, so keep it as secret as a password. */
  get token(): string | undefined {
    return this.#joined.hello.you?.token;
  }

  /** The id of the player's account, if they have one. */
  get account(): string | undefined {
    return this.#joined.hello.you?.account;
  }

  /** The guest's credential, if the session plays as one. Keep it as secret as a password. */
  get guest(): string | undefined {
    return this.#locator.guest;
  }

  /** The room's short code, if it has one. */
  get code(): string | undefined {
    return codeOfRoom(this.room.id);
  }

  /** Why a spectator has no seat. */
  get why(): WatchReason | undefined {
    return this.#joined.hello.why;
  }

  /** Whether this player's own program runs the room. */
  get isHost(): boolean {
    return this.room.hostPlayer === this.player;
  }

  /** The room, and what its creator chose. */
  get room(): RoomInfo & { readonly options: Options<S> } {
    return this.#joined.hello.room as never;
  }

  /** The variation that the room's creator chose. */
  get variation(): number {
    return this.room.variation;
  }

  /** The game's schema as the server describes it. */
  get schema(): SchemaDescription {
    return this.#joined.layout.description;
  }

  /** What the schema's `level` built for this room. */
  get level(): S["~types"]["level"] {
    return this.#joined.level;
  }

  /** Whether the session has its link. While it has not, the mirror stays as it last was. */
  get status(): SessionStatus {
    return this.#status;
  }

  /** The share of what it may see that has arrived: 1, unless a large world is streaming in. */
  get progress(): number {
    return this.#joined.load.progress;
  }

  /** The tick that the mirror shows. */
  get tick(): number {
    return this.#joined.mirror.tick;
  }

  /** The last tick that has been predicted, which is the mirror's if nothing is. */
  get predictedTick(): number {
    return this.#joined.prediction?.tick ?? this.tick;
  }

  /** Whether the shared world is predicted, in a schema that has one. Assign to turn it on or off. A slow device turns it off. */
  get sharedPrediction(): boolean {
    return !!this.#joined.layout.shared && this.#joined.predictsShared;
  }

  /** Turns prediction of the shared world on or off. */
  set sharedPrediction(on: boolean) {
    this.#joined.predictShared(on);
  }

  /** About what `world.timeMs` is now, for showing a countdown. */
  get timeMs(): number {
    return this.#clock.now() + this.#time.offsetMs;
  }

  /** The state as the game's `view` gives it to this viewer. A change makes a new object. */
  get state(): S["~types"]["view"] {
    return this.#joined.mirror.state;
  }

  /** The mirror: every entity in view, as the server last told of it. To draw, use {@link sample}. */
  get entities(): ReadonlyMap<number, SeenEntity<S>> {
    return this.#joined.mirror.set.entities as never;
  }

  /** The box around the entities in view that have a position, if any do. */
  get bounds(): Bounds | undefined {
    return this.#joined.mirror.bounds();
  }

  /** How the link and prediction are doing. */
  get stats(): SessionStats {
    const { bytesReceived, bytesSent } = this.#socket;
    const { roundTripMs, jitterMs, interpolationMs, inputLeadMs, dilation } = this.#joined.sync;
    const timing = { roundTripMs, jitterMs, interpolationMs, inputLeadMs, dilation };
    return { bytesReceived, bytesSent, ...timing, ...this.#joined.counts };
  }

  /** Whether its room is of this schema's game. It narrows a session that may be of several. */
  is<Other extends Schema>(schema: Other): this is SessionOf<Other> {
    return schema.name === this.room.game;
  }

  /** Starts counting received bytes by source, and corrections by field. Until then it costs nothing. */
  measure(): Measurement {
    return this.#meter.start();
  }

  /** The mirror's entities of one kind, oldest first. */
  all<K extends Kind<S>>(kind: K): readonly SeenEntity<S, K>[] {
    return this.#joined.mirror.set.all(kind) as never;
  }

  /** The mirror's entities of one kind that this player owns. */
  owned<K extends Kind<S>>(kind: K): readonly OwnedEntity<S, K>[] {
    return this.#joined.mirror.set.owned(kind) as never;
  }

  /** One of the schema's grids, as far as it has been seen.  It stays up to date. */
  grid<Name extends GridName<S>>(name: Name): ReadonlyGridOf<S, Name> {
    const find = (): GridLayout =>
      this.#joined.layout.grids.get(name) ??
        (this.#layout ?? this.#joined.layout).grids.require(name);
    const { width, height, depth } = find();
    const get = (x: number, y: number, z?: number): unknown =>
      find().valueAt(this.#joined.mirror.grids.chunks.get(name) ?? [], x, y, z);
    return { width, height, depth, get } as never;
  }

  /** As {@link grid}, with the cells that shared prediction has changed and the server has yet to. Draw this one. */
  predictedGrid<Name extends GridName<S>>(name: Name): ReadonlyGridOf<S, Name> {
    const grid = this.grid(name) as ReadonlyGrid<unknown, 3>;
    const get = (x: number, y: number, z: number): unknown =>
      this.#joined.prediction?.cellAhead?.(name, x, y, z) ?? grid.get(x, y, z);
    return { ...grid, get } as never;
  }

  /**
   * The entities as they should be on screen now: the player's own and shared kinds predicted, the others
   * interpolated. Call it once a display frame. Each entity is the same object from call to call,
   * until a full update. A predicted spawn has a negative id until the server confirms it.
   */
  sample(): SeenEntities<S> {
    return this.#joined.sample() as never;
  }

  /** Holds this input until the next call. Fields that are left out take their defaults. */
  setInput(input: Partial<Input<S>>): void {
    this.#joined.setInput(input);
  }

  /**
   * Takes an action now. Await it for the game's answer, which comes once the mirror shows its
   * effect. It rejects only if the data does not fit the schema.
   */
  act<Name extends NameIn<S, "actions">>(
    name: Name,
    ...[data]: DataArgument<DataOf<S, "actions", Name>>
  ): Promise<ActionResult> {
    return new Promise((resolve) => this.#joined.act(name, data, resolve));
  }

  /** Calls `listener` with each notice of one type. Returns a function that stops it. */
  on<Type extends Notice["type"]>(
    type: Type,
    listener: (notice: Extract<Notice<S>, { type: Type }>) => void,
  ): () => void {
    return this.#notices.listen((notice) => notice.type === type && listener(notice as never));
  }

  /** Calls `listener` with each of the game's events of one name. Returns a function that stops it. */
  onEvent<Name extends NameIn<S, "events">>(
    name: Name,
    listener: (data: Readonly<DataOf<S, "events", Name>>, tick: number) => void,
  ): () => void {
    return this.#notices.listen((notice) => {
      if (notice.type === "event" && notice.name === name) {
        listener(notice.data as never, notice.tick);
      }
    });
  }

  /** A full update, then every notice as it comes, ending with the disconnection. */
  [Symbol.asyncIterator](): AsyncIterableIterator<Notice<S>> {
    return this.#notices.iterate() as never;
  }

  /**
   * Joins the room that this session has been transferred to, first waiting for that if need be. Rejects if
   * the session ends in another way, or that room is not of this game.
   */
  async follow<Next extends Schema = Schema>(
    schema: Next | string,
    options: FollowOptions = {},
  ): Promise<GameSession<Next>> {
    const { signal, onQueue } = options;
    signal?.throwIfAborted();
    const stopListening = onQueue &&
      this.#notices.listen((notice) => notice.type === "queue" && onQueue(notice));
    const reason = await new Promise<SessionError | undefined>((resolve, reject) => {
      const abort = (): void => reject(signal!.reason);
      signal?.addEventListener("abort", abort);
      this.#ended.then(resolve).then(() => signal?.removeEventListener("abort", abort));
    }).finally(stopListening);
    if (!reason?.transfer) {
      throw reason ??
        new SessionError("socket_failed", "The session was closed before any transfer");
    }
    const { game, room, token } = reason.transfer,
      name = typeof schema === "string" ? schema : schema.name;
    if (game !== name) throw new TypeError(`Cannot follow to ${name}: the transfer is to ${game}`);
    const { url, auth, identity, format, reconnectMs, storage, dial, fetch, clock, proxied } =
      this.#options;
    const kept = {
      proxied,
      url,
      auth,
      identity,
      format,
      reconnectMs,
      storage,
      dial,
      fetch,
      clock,
      guest: this.#options.guest,
    };
    return await GameSession.#connect(
      schema,
      { ...kept, ...options, room, token, role: "join" },
      this.#locator,
    );
  }

  /** Ends the session and gives up its seat. With `keepSeat`, the token works for the grace time. */
  disconnect({ keepSeat = false }: { keepSeat?: boolean } = {}): void {
    if (this.#status === "closed") return;
    this.#joined?.flush();
    if (!keepSeat) {
      this.#socket.send(LEAVE);
      this.#locator.forgetSeat();
    }
    this.#end();
  }

  #start(hello: HelloEvent, handshakeMs: number | undefined): void {
    try {
      this.#adopt(hello, handshakeMs);
    } catch (error) {
      // A player host can put anything in `hello`, and the game's own `level` runs here too.
      this.#end(new SessionError("bad_message", `Cannot start from the room's hello: ${error}`));
    }
  }

  #adopt(hello: HelloEvent, handshakeMs: number | undefined): void {
    checkHello(hello);
    const fingerprint = fingerprintOf(hello.schema);
    if (this.#fingerprint !== fingerprint) {
      const page = this.#layout, isOwn = page?.fingerprint === fingerprint;
      const conflict = isOwn ? undefined : this.#conflictWith(hello.schema);
      if (conflict) {
        // A reloaded page can take up a seat that this one had, but has no use for a new one.
        if (!this.#locator.resumed) this.#socket.send(LEAVE);
        return this.#end(conflict);
      }
      const input = this.#joined?.input;
      this.#joined?.suspend();
      this.#joined = this.#makeJoined(
        isOwn ? page : page ? layoutFor(page, hello.schema) : new Layout(hello.schema),
      );
      this.#fingerprint = fingerprint;
      if (page && input) this.#joined.setInput(input);
    }
    const wasHost = this.#joined.hello?.room.hostPlayer === hello.you?.player;
    this.#joined.start(hello, handshakeMs);
    // The relay tells the guests of a new host; the host itself learns it from its own arena.
    if (this.isHost && !wasHost && !this.#settled) {
      this.#notices.tell({ type: "host", host: this.player });
    }
  }

  #conflictWith(room: SchemaDescription): SessionError | undefined {
    return this.#layout && conflictOf(this.#layout, room, this.#fingerprint !== undefined);
  }

  #receive(message: SimEvent | Uint8Array): void {
    if (message instanceof Uint8Array) this.#joined?.receive(message);
    else if (message.type === "hosting") {
      const advice = "This seat hosts its room: resume it with connect() from tickwire/host";
      this.#end(new SessionError("bad_host_state", advice));
    } else if (message.type === "host_changed") {
      // Whatever the last host had not answered, the next one will not. It starts with `hello`.
      this.#joined?.suspend();
      this.#notices.tell({ type: "host", host: message.host });
    } else this.#joined?.receive(message);
  }

  #noteTime(full: boolean): void {
    const { mirror, hello } = this.#joined;
    const roomMs = Math.max(mirror.timeMs, hello.timeMs);
    if (full || roomMs > this.#time.roomMs) {
      this.#time = { roomMs, offsetMs: roomMs - this.#clock.now() };
    }
  }

  #setStatus(status: SessionStatus, reason?: SessionError): void {
    if (status === this.#status) return;
    this.#status = status;
    if (!this.#settled) this.#notices.tell({ type: "status", status, ...(reason && { reason }) });
  }

  #settle(error?: SessionError): void {
    const settled = this.#settled;
    this.#settled = undefined;
    settled?.(error);
  }

  #end(reason?: SessionError): void {
    this.#socket.close();
    this.#joined?.suspend();
    this.#stopWaking();
    this.#setStatus("closed", reason);
    this.#settle(
      reason ?? new SessionError("socket_failed", "The session was closed before it began"),
    );
    if (reason?.transfer) this.#notices.tell({ type: "transfer", ...reason.transfer });
    this.#resolveEnded(reason);
    const clean = !reason || reason.code === "room_closed" || reason.code === "transferred";
    this.#notices.tell({
      type: "disconnected",
      clean,
      ...(reason && { reason }),
      ...(reason?.result !== undefined && { result: reason.result }),
    });
  }
}
