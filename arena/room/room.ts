import { parseMessage } from "../../wire/protocol/client_messages.ts";
import { closeWithError, type Connection, Refusal } from "../../wire/protocol/connection.ts";
import type { WatchReason } from "../../wire/protocol/sim_events.ts";
import type { JoinRequest, Link, RoomOptions, SeatRequest, SeatStatus } from "./room_types.ts";
import { Roster, type SavedSeatClaim, type SeatClaim } from "./roster.ts";
import type { BackendListener, RoomBackend, ViewerIdentity } from "./backend.ts";
import { type Desk, RoomClient } from "./room_client.ts";

/**
 * Who is in a room: seats, tokens, rations and grace. Like the arena it does no I/O and is told
 * the time. Every method is one synchronous step, so no two joins can race for a seat. After any
 * call, {@link wakeAtMs} says when to {@link advance}.
 */
export class Room<V extends RoomBackend = RoomBackend> {
  readonly backend: V;
  readonly #options: RoomOptions;
  readonly #roster = new Roster();
  readonly #clients = new Set<RoomClient>();
  readonly #seatStatuses = new Map<SeatClaim, RoomClient>();
  readonly #desk: Desk = {
    receive: (client, data, nowMs) => this.#receive(client, data, nowMs),
    closeWithError: (client, nowMs = this.#nowMs) => {
      this.#nowMs = nowMs;
      this.#closeWithError(client);
    },
  };
  #nowMs: number;
  #lapseAtMs = Infinity;
  #emptySinceMs: number;
  #visited = false;
  #ended: Refusal | undefined;

  constructor(open: (listener: BackendListener) => V, options: RoomOptions, nowMs: number) {
    this.#options = options;
    this.#nowMs = this.#emptySinceMs = nowMs;
    this.backend = open({
      kicked: (player, reason) => this.#removeSeat(player, new Refusal("kicked", reason)),
      ended: (why) => this.#end(why),
    });
    if (options.claims) {
      for (const claim of options.claims) {
        this.#roster.load(claim, nowMs + (claim.seated ? this.#graceMs : this.#reservationMs));
      }
      this.#visited = true;
      this.backend.reseat(options.claims.filter((claim) => claim.seated));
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
      const { player, name, data, addresses, seated } = claim;
      const status = this.#seatStatuses.has(claim) ? "connected" : seated ? "away" : "reserved";
      return { player, name, data, addresses: [...addresses], status };
    });
  }

  get spectators(): number {
    return this.#clients.size - this.#seatStatuses.size;
  }

  /** Seats that are neither held by a person nor reserved; none while the room is locked. */
  get freeSeats(): number {
    return this.#ended || this.backend.locked ? 0 : this.backend.seats - this.#roster.size;
  }

  get ended(): boolean {
    return this.#ended !== undefined;
  }

  /** When to call {@link advance}: `-Infinity` for at once, `Infinity` for never. */
  get wakeAtMs(): number {
    return this.#ended ? Infinity : Math.min(this.backend.wakeAtMs, this.#lapseAtMs);
  }

  /** Why this applicant would not get a seat now, if they would not. */
  whyNoSeat({ address, cookie }: SeatRequest): WatchReason | undefined {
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
    const claim = this.#claim(request);
    claim.expiresAtMs = nowMs + this.#reservationMs;
    this.#replan();
    return { token: claim.token };
  }

  /** Seats a connection, or lets it watch. Throws a `Refusal`, having changed nothing. */
  admit(connection: Connection, request: JoinRequest, nowMs: number): Link {
    this.#nowMs = nowMs;
    if (this.#ended) throw this.#ended;
    const { fingerprint } = this.backend;
    if (request.schema && fingerprint && request.schema !== fingerprint) {
      throw new Refusal("schema_mismatch", "The client was built for another version of this game");
    }
    const { token, format, canHost, brief } = request;
    const why = token !== undefined ? undefined : request.watch ? "watch" : this.whyNoSeat(request);
    const { spectatorsMax = Infinity } = this.#options;
    if (why && this.spectators >= spectatorsMax) {
      const message = `Too many spectators: the limit is ${spectatorsMax} (spectatorsPerRoom)`;
      throw new Refusal("rate_limited", message, { retry: true });
    }
    if (why) return this.#attach(connection, undefined, { format, brief, you: null, why });

    const claim = token === undefined ? this.#claim(request) : this.#resume(token, request);
    if (!claim.seated) this.backend.seat(claim.player, claim.name, claim.data);
    claim.seated = true;
    const you = { player: claim.player, name: claim.name, token: claim.token };
    return this.#attach(connection, claim, { format, canHost, brief, you });
  }

  /** Takes a person's seat from them for good. Says whether a person held it. */
  kick(player: number, reason: string, nowMs: number = this.#nowMs): boolean {
    this.#nowMs = nowMs;
    const claim = this.#removeSeat(player, new Refusal("kicked", reason));
    if (claim?.seated) this.backend.unseat(player);
    return claim !== undefined;
  }

  /** Ends the game, with its `leave` hooks run, and tells everyone `room_closed`. */
  close(): void {
    if (!this.#ended) this.backend.close();
  }

  /** Sends everyone away with no word to the game, which carries on elsewhere or later. */
  abandon(why: Refusal): void {
    this.#ended ??= why;
    for (const client of this.#clients) this.#closeWithError(client, why);
  }

  /** Lets lapse what is due to, and runs the game up to `nowMs`. */
  advance(nowMs: number): void {
    this.#nowMs = nowMs;
    if (this.#ended) return;
    if (nowMs >= this.#lapseAtMs) {
      for (const claim of this.#roster.claims) if (nowMs >= claim.expiresAtMs) this.#release(claim);
      if (this.#isEmpty() && nowMs >= this.#lapseAtMs) return this.close();
    }
    this.backend.advance(nowMs);
  }

  /** The seats, tokens and all, to give a restored room as its `claims`. */
  saveClaims(): SavedSeatClaim[] {
    return this.#roster.save();
  }

  get #graceMs(): number {
    return this.#options.graceMs ?? 30_000;
  }

  get #reservationMs(): number {
    return this.#options.reservationMs ?? 10_000;
  }

  #claim({ name, data = null, address }: SeatRequest): SeatClaim {
    return this.#roster.claim(this.#options.newToken(), name, data, address);
  }

  #resume(token: string, { name, address }: JoinRequest): SeatClaim {
    const claim = this.#roster.byToken(token);
    if (!claim || this.#nowMs >= claim.expiresAtMs) {
      throw new Refusal("bad_token", "That token holds no seat here: it has lapsed, or never did");
    }
    this.#closeWithError(
      this.#seatStatuses.get(claim),
      new Refusal("replaced", "The seat was resumed elsewhere"),
    );
    if (!claim.seated && name !== undefined) this.#roster.rename(claim, name);
    this.#roster.useFrom(claim, address);
    return claim;
  }

  #attach(connection: Connection, claim: SeatClaim | undefined, identity: ViewerIdentity): Link {
    const client = new RoomClient(connection, claim, this.#desk);
    client.attachment = this.backend.attach(client, identity);
    this.#clients.add(client);
    this.#visited = true;
    if (claim) {
      this.#seatStatuses.set(claim, client);
      claim.expiresAtMs = Infinity;
    }
    this.#replan();
    return client;
  }

  #receive(client: RoomClient, data: string | Uint8Array, nowMs: number): void {
    this.#nowMs = nowMs;
    const { attachment } = client;
    if (!attachment) return;
    try {
      if (typeof data !== "string") return attachment.receive(data, nowMs);
      const message = parseMessage(data, this.#options.messageDepthMax);
      if (message.type !== "leave") return attachment.receive(message, nowMs);
      this.#closeWithError(client);
      if (client.claim) this.#release(client.claim);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#closeWithError(client, error);
    }
  }

  /** Ends a connection. Its seat, if it has one, starts its grace. */
  #closeWithError(client: RoomClient | undefined, why?: Refusal): void {
    if (!client?.attachment) return;
    const { attachment } = client;
    client.attachment = undefined;
    this.#clients.delete(client);
    if (client.claim) {
      this.#seatStatuses.delete(client.claim);
      client.claim.expiresAtMs = this.#nowMs + this.#graceMs;
    }
    attachment.detach();
    if (why) closeWithError(client.connection, why);
    else client.connection.close();
    this.#emptySinceMs = this.#nowMs;
    this.#replan();
  }

  #release(claim: SeatClaim): void {
    if (claim.seated) this.backend.unseat(claim.player);
    this.#forget(claim);
  }

  #removeSeat(player: number, why: Refusal): SeatClaim | undefined {
    const claim = this.#roster.byPlayer(player);
    if (!claim) return undefined;
    this.#closeWithError(this.#seatStatuses.get(claim), why);
    this.#forget(claim);
    return claim;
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
    const { emptyMs = 30_000, onClaimsChanged } = this.#options;
    onClaimsChanged?.();
    // A room that was made for a reservation goes when the reservation does.
    const lingerMs = this.#visited || emptyMs === Infinity ? emptyMs : 0;
    this.#lapseAtMs = this.#isEmpty()
      ? this.#emptySinceMs + lingerMs
      : Math.min(...this.#roster.claims.map((claim) => claim.expiresAtMs));
  }

  #end(why: Refusal): void {
    if (this.#ended) return;
    this.abandon(why);
    for (const claim of this.#roster.claims) this.#roster.release(claim);
    this.#options.onEnded?.(why);
  }
}
