import { parseMessage, requireSchema } from "../../wire/protocol/client_messages.ts";
import { closeWithError, type Connection, Refusal } from "../../wire/protocol/connection.ts";
import type { WatchReason } from "../../wire/protocol/sim_events.ts";
import type { BackendListener, RoomBackend, ViewerIdentity } from "./backend.ts";
import { RoomClient } from "./room_client.ts";
import { badToken, cookieNeeded, Roster, type SavedRoster, type SeatClaim } from "./roster.ts";
import type { HeldProfile } from "../../wire/schema/profile.ts";
import type { JoinRequest, RoomOptions, SeatRequest, SeatStatus } from "./room_types.ts";

const UNTOLD_KICKS_MAX = 64;

/**
 * Who is in a room: seats, tokens, limits and grace. Like the arena it does no I/O and is told
 * the time. Every method is one synchronous step, so no two joins can race for a seat. After any
 * call, {@link wakeAtMs} says when to {@link advance}.
 */
export class Room<Backend extends RoomBackend = RoomBackend> {
  readonly backend: Backend;
  /** Payloads to its connections. Text counts by its characters. */
  bytesSent = 0;
  readonly #options: RoomOptions;
  readonly #roster: Roster;
  readonly #clients = new Set<RoomClient>();
  readonly #connected = new Map<SeatClaim, RoomClient>();

  #nowMs: number;
  #lapseAtMs = Infinity;
  #emptySinceMs: number;
  #everJoined = false;
  #ended: Refusal | undefined;
  /** By token. Someone who was away would otherwise take a kick for a lapse, and join again. */
  readonly #untoldKicks = new Map<string, Refusal>();
  #closeReason: string | undefined;

  constructor(open: (listener: BackendListener) => Backend, options: RoomOptions, nowMs: number) {
    this.#options = options;
    this.#roster = new Roster(options.epoch ?? 1);
    this.#nowMs = this.#emptySinceMs = nowMs;
    this.backend = open({
      kicked: (player, reason, transferred) =>
        transferred
          ? this.#transfer(player)
          : this.#removeSeat(player, new Refusal("kicked", reason)),
      ended: (why) => this.#end(why),
    });
    if (options.roster) {
      const { roster, dateOffsetMs } = options;
      this.#roster.load(
        roster,
        ({ lapsesAtMs, seated, holdMs = this.#reservationMs }) =>
          lapsesAtMs !== undefined && dateOffsetMs !== undefined
            ? lapsesAtMs - dateOffsetMs
            : nowMs + (seated ? this.#graceMs : holdMs),
      );
      this.#everJoined = true;
      this.backend.reseat(this.#roster.claims.filter((claim) => claim.seated));
    }
    this.#replan();
  }

  /** People with a seat, connected or within their grace. */
  get players(): number {
    return this.#roster.claims.filter((claim) => claim.seated).length;
  }

  /** Everyone who has a seat or a reservation, without their tokens. */
  get seatStatuses(): SeatStatus[] {
    return this.#roster.claims.map((claim) => {
      const { player, occupant, account, name, data, addresses, seated } = claim;
      const status = this.#connected.has(claim) ? "connected" : seated ? "away" : "reserved";
      return { player, occupant, account, name, data, addresses: [...addresses], status };
    });
  }

  /** Every seat and reservation, tokens and all. */
  get claims(): readonly Readonly<SeatClaim>[] {
    return this.#roster.claims;
  }

  /** Open connections. */
  get clients(): number {
    return this.#clients.size;
  }

  get spectators(): number {
    return this.#clients.size - this.#connected.size;
  }

  /** Seats that no person has claimed and no bot is to keep; none while the room is locked. */
  get freeSeats(): number {
    const { locked, seats, keptSeats } = this.backend;
    if (this.#ended || locked) return 0;
    return seats - this.#roster.size - keptSeats.filter((it) => !this.#roster.byPlayer(it)).length;
  }

  get ended(): boolean {
    return this.#ended !== undefined;
  }

  /** When to call {@link advance}: `-Infinity` for at once, `Infinity` for never. */
  get wakeAtMs(): number {
    return this.#ended ? Infinity : Math.min(this.backend.wakeAtMs, this.#lapseAtMs);
  }

  /** Why a token's seat was taken, if its holder was away and could not be told. */
  untoldKick(token: string): Refusal | undefined {
    return this.#untoldKicks.get(token);
  }

  /** The claim that a request would resume: its token's, or else the person's own. */
  claimOf(request: SeatRequest & { token?: string }): Readonly<SeatClaim> | undefined {
    return request.token === undefined
      ? this.#roster.ownClaim(request)
      : this.#roster.byToken(request.token);
  }

  /** The connection that a claim's holder has now, if they have one. */
  connectionOf(claim: Readonly<SeatClaim>): Connection | undefined {
    return this.#connected.get(claim)?.connection;
  }

  /** Whether this person has a seat here, or one to take back from a bot. */
  knows(request: SeatRequest): boolean {
    return this.#roster.ownClaim(request) !== undefined || this.#formerSeat(request) !== undefined;
  }

  /** Why this request would not get a seat now, if it would not. */
  whyNoSeat(request: SeatRequest): WatchReason | undefined {
    if (this.knows(request)) return undefined;
    const { address, cookie } = request;
    const { requireCookie, seatsPerAddress = Infinity } = this.#options;
    if (requireCookie && !cookie) return "cookie";
    if (address !== null && this.#roster.heldBy(address) >= seatsPerAddress) return "address";
    return this.freeSeats > 0 ? undefined : "full";
  }

  /** Holds a seat for a short while. Gives its token, or the obstacle. */
  reserve(request: SeatRequest, nowMs: number): { token: string } | { why: WatchReason } {
    this.#nowMs = nowMs;
    const why = this.whyNoSeat(request);
    if (why) return { why };
    const claim = this.#roster.ownClaim(request) ?? this.#claim(request);
    claim.expiresAtMs = Math.max(claim.expiresAtMs, nowMs + this.#reservationMs);
    this.#replan();
    return { token: claim.token };
  }

  /** Holds a seat for each of a group for `holdMs`, and gives their tokens. Throws a `Refusal`, having held none. */
  reserveAll(requests: readonly SeatRequest[], holdMs: number, nowMs: number): string[] {
    this.#nowMs = nowMs;
    if (this.#ended) throw this.#ended;
    const before = new Set(this.#roster.claims);
    const claims = requests.map((request) => {
      const why = this.whyNoSeat(request);
      if (!why) return this.#roster.ownClaim(request) ?? this.#claim(request);
      for (const claim of this.#roster.claims) if (!before.has(claim)) this.#roster.release(claim);
      throw this.#noSeat(why);
    });
    for (const [at, claim] of claims.entries()) {
      const { arrival } = requests[at];
      if (arrival && !claim.seated) {
        if (!claim.arrival) claim.invited = true;
        claim.arrival = arrival;
      }
      claim.holdMs = holdMs;
      claim.expiresAtMs = Math.max(claim.expiresAtMs, nowMs + holdMs);
    }
    this.#replan();
    return claims.map((claim) => claim.token);
  }

  /** Gives up seats that were reserved for a transfer, unless they were reserved before it too. */
  unreserve(tokens: readonly string[], nowMs: number): void {
    this.#nowMs = nowMs;
    for (const claim of tokens.flatMap((token) => this.#roster.byToken(token) ?? [])) {
      if (claim.seated) continue;
      claim.arrival = undefined;
      if (!claim.invited) this.#roster.release(claim);
    }
    this.#replan();
  }

  /** Has every reservation last until at least `untilMs`. */
  extendReservations(untilMs: number): void {
    for (const claim of this.#roster.claims) {
      if (!claim.seated) claim.expiresAtMs = Math.max(claim.expiresAtMs, untilMs);
    }
    this.#replan();
  }

  /** Seats a connection, or lets it watch. Throws a `Refusal`, having changed nothing. */
  admit(connection: Connection, request: JoinRequest, nowMs: number): RoomClient {
    this.#nowMs = nowMs;
    if (this.#ended) throw this.#ended;

    const { token, format, canHost, brief, revision } = request;
    // First, since any other answer to a bad token would tell that the room exists.
    const held = token === undefined ? undefined : this.#roster.byToken(token);
    if (token !== undefined && (!held || nowMs >= held.expiresAtMs)) {
      throw this.untoldKick(token) ?? badToken();
    }
    requireSchema(
      request.schema,
      this.backend.fingerprint,
      this.backend.worldState?.layout.description,
    );
    const why = token !== undefined ? undefined : request.watch ? "watch" : this.whyNoSeat(request);
    if (why && !request.watch && request.spectate === false) throw this.#noSeat(why);
    const { spectatorsMax = Infinity } = this.#options;
    if (why && this.spectators >= spectatorsMax) {
      const message = `Too many spectators: the limit is ${spectatorsMax} (spectatorsPerRoom)`;
      throw new Refusal("rate_limited", message, { retry: true });
    }
    if (why) {
      return this.#attach(connection, undefined, { format, brief, revision, you: null, why });
    }

    const own = held ?? this.#roster.ownClaim(request);
    const claim = own ? this.#resume(own, request) : this.#claim(request);
    if (!claim.seated) {
      // Only the token shows that they left the other room, whose transfer might yet fail.
      if (claim.arrival && request.withoutToken) claim.arrival = { ...claim.arrival, data: null };
      this.#seat(claim, request.profile);
    }
    const you = {
      player: claim.player,
      name: claim.name,
      token: claim.token,
      account: claim.account,
    };
    return this.#attach(connection, claim, { format, canHost, brief, revision, you });
  }

  receive(client: RoomClient, data: string | Uint8Array, nowMs: number): void {
    this.#nowMs = nowMs;
    const { attached } = client;
    if (attached === undefined) return;
    try {
      if (typeof data !== "string") return this.backend.receive(attached, data, nowMs);
      const message = parseMessage(data, this.#options.messageDepthMax);
      if (message.type !== "leave") return this.backend.receive(attached, message, nowMs);
      this.#drop(client);
      if (client.claim && this.#options.dateOffsetMs === undefined) this.#release(client.claim);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#drop(client, error);
    }
  }

  /** A client's connection has closed, or is to. Any call after the first does nothing. */
  disconnect(client: RoomClient, nowMs: number = this.#nowMs): void {
    this.#nowMs = nowMs;
    this.#drop(client);
  }

  /** Takes a person's seat from them for good. Says whether a person held it. */
  kick(player: number, why: Refusal, nowMs: number = this.#nowMs): boolean {
    this.#nowMs = nowMs;
    const claim = this.#removeSeat(player, why);
    if (claim?.seated) this.backend.unseat(player);
    return claim !== undefined;
  }

  /** Ends the game, with its `leave` hooks run, and tells everyone `room_closed`, with any `reason` as its message. */
  close(reason?: string): void {
    this.#closeReason = reason;
    if (!this.#ended) this.backend.close();
  }

  /** Sends everyone away without telling the game, which carries on elsewhere or later. */
  abandon(why: Refusal): void {
    this.#ended ??= why;
    for (const client of this.#clients) this.#drop(client, why);
  }

  /** Lets lapse what is due to, and runs the game up to `nowMs`. */
  advance(nowMs: number): void {
    this.#nowMs = nowMs;
    if (this.#ended) return;
    // A slow room may have days to make up, and takes its deadlines and lapses in order.
    const dueMs = this.#options.dateOffsetMs === undefined
      ? nowMs
      : Math.min(nowMs, this.backend.wakeAtMs);
    if (dueMs >= this.#lapseAtMs) {
      for (const claim of this.#roster.claims) if (dueMs >= claim.expiresAtMs) this.#release(claim);
      if (this.#isEmpty() && dueMs >= this.#lapseAtMs) return this.close();
    }
    this.backend.advance(nowMs);
  }

  /** The seats, tokens and all, to give a restored room as its `roster`. */
  saveRoster(): SavedRoster {
    return this.#roster.save(this.#options.dateOffsetMs);
  }

  get #graceMs(): number {
    return this.#options.graceMs ?? 30_000;
  }

  get #reservationMs(): number {
    return this.#options.reservationMs ?? 10_000;
  }

  #noSeat(why: WatchReason): Refusal {
    if (why === "cookie") return cookieNeeded();
    if (why === "address") {
      return new Refusal(why, "Your address already holds as many seats as it may in this room");
    }
    return this.backend.locked
      ? new Refusal("locked", "The room is locked")
      : new Refusal("full", "The room has too few free seats");
  }

  #claim(request: SeatRequest): SeatClaim {
    const player = request.player ?? this.#formerSeat(request) ??
      this.#roster.lowestFree(this.backend.keptSeats);
    return this.#roster.claim(player, this.#options.newToken(), request);
  }

  #formerSeat({ account }: SeatRequest): number | undefined {
    const player = this.#options.botsHoldSeats && !this.#ended
      ? this.#roster.formerSeat(account)
      : undefined;
    if (player === undefined || player >= this.backend.seats) return undefined;
    const { keptSeats, worldState } = this.backend;
    // The game may have left the seat empty, and then there is nothing to take back.
    return keptSeats.includes(player) || worldState && !worldState.seat(player)
      ? undefined
      : player;
  }

  #seat(claim: SeatClaim, profile: HeldProfile | undefined): void {
    claim.profile = profile;
    // A bot may have been added to a seat while it was only reserved.
    const { keptSeats } = this.backend;
    if (keptSeats.includes(claim.player)) {
      const other = this.#roster.lowestFree(keptSeats);
      if (other < this.backend.seats) claim.player = other;
    }
    this.#roster.seat(claim);
    this.backend.seat(claim);
  }

  #resume(claim: SeatClaim, { name, address }: JoinRequest): SeatClaim {
    this.#drop(
      this.#connected.get(claim),
      new Refusal("replaced", "The seat was resumed elsewhere"),
    );
    if (!claim.seated && !claim.nameFixed && name !== undefined) this.#roster.rename(claim, name);
    this.#roster.useFrom(claim, address);
    return claim;
  }

  #attach(
    connection: Connection,
    claim: SeatClaim | undefined,
    identity: ViewerIdentity,
  ): RoomClient {
    const client = new RoomClient(this, connection, claim);
    client.attached = this.backend.attach(client, identity);
    this.#clients.add(client);
    this.#everJoined = true;
    if (claim) {
      this.#connected.set(claim, client);
      claim.expiresAtMs = Infinity;
    }
    this.#replan();
    return client;
  }

  /** Ends a connection. Its seat, if it has one, starts its grace. */
  #drop(client: RoomClient | undefined, why?: Refusal): void {
    if (client?.attached === undefined) return;
    this.#detach(client);
    if (why) closeWithError(client.connection, why);
    else client.connection.close();
  }

  #detach(client: RoomClient): void {
    const { attached } = client;
    client.attached = undefined;
    this.#clients.delete(client);
    if (client.claim) {
      this.#connected.delete(client.claim);
      client.claim.expiresAtMs = this.#nowMs + this.#graceMs;
    }
    this.backend.detach(attached);
    this.#emptySinceMs = this.#nowMs;
    this.#replan();
  }

  #release(claim: SeatClaim): void {
    this.#roster.keepFor(claim);
    if (claim.seated) this.backend.unseat(claim.player);
    this.#forget(claim);
  }

  #removeSeat(player: number, why: Refusal): SeatClaim | undefined {
    const claim = this.#roster.byPlayer(player);
    if (!claim) return undefined;
    const client = this.#connected.get(claim), untold = this.#untoldKicks;
    if (!client && untold.set(claim.token, why).size > UNTOLD_KICKS_MAX) {
      untold.delete(untold.keys().next().value!);
    }
    this.#drop(client, why);
    this.#forget(claim);
    return claim;
  }

  #transfer(player: number): void {
    const claim = this.#roster.byPlayer(player);
    if (!claim) return;
    const client = this.#connected.get(claim);
    if (client) this.#detach(client);
    this.#forget(claim);
    this.#options.onTransferred?.(claim, client?.connection);
  }

  #forget(claim: SeatClaim): void {
    this.#roster.release(claim);
    this.#emptySinceMs = this.#nowMs;
    this.#replan();
  }

  #isEmpty(): boolean {
    return this.#roster.size === 0 && this.#clients.size === 0;
  }

  #replan(): void {
    const { emptyMs = 30_000, unvisitedMs = 0, onClaimsChanged } = this.#options;
    onClaimsChanged?.();
    // A room that was made for a reservation goes when the reservation does.
    const lingerMs = this.#everJoined || emptyMs === Infinity ? emptyMs : unvisitedMs;
    this.#lapseAtMs = this.#isEmpty()
      ? this.#emptySinceMs + lingerMs
      : Math.min(...this.#roster.claims.map((claim) => claim.expiresAtMs));
  }

  #end(why: Refusal): void {
    if (this.#ended) return;
    if (this.#closeReason && why.code === "room_closed") why.message = this.#closeReason;
    this.abandon(why);
    for (const claim of this.#roster.claims) this.#roster.release(claim);
    this.#options.onEnded?.(why);
  }
}
