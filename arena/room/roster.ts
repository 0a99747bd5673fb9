import { type Json, type JsonObject, sameJson } from "../../wire/json.ts";
import { uniqueName } from "./names.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { rosterSerial } from "../sim/occupants.ts";
import type { HeldProfile } from "../../wire/schema/profile.ts";
import type { SeatRequest } from "./room_types.ts";
import type { Arrival } from "../game/travel_types.ts";

/** How many of the addresses that a seat has been used from count against `seatsPerAddress`. */
const ADDRESSES_PER_SEAT_MAX = 8;

/** What must be stored of a claim for its token to work after a restart. */
export type SavedSeatClaim = Omit<SeatClaim, "expiresAtMs"> & {
  /** In a slow game: the Unix time at which it lapses. */
  readonly lapsesAtMs?: number;
};

/** One person's hold on a seat. */
export interface SeatClaim {
  player: number;
  /** Given with the seat. A reservation has none, nor does a claim that was stored without one. */
  occupant?: number;
  readonly token: string;
  readonly data: Json;
  readonly nameFixed?: boolean;
  readonly account?: string;
  readonly guest?: string;
  /** The id in its holder's session cookie. */
  readonly session?: string;
  /** As it was when the seat was given, for a recovery that goes back to before that. */
  profile?: HeldProfile;
  arrival?: Arrival;
  /** Whether it was a reservation before a transfer took it over. */
  invited?: boolean;
  queued?: JsonObject;
  name: string;
  /** Every address that has used the seat, so that moving on does not free the last one. */
  readonly addresses: string[];
  /** False while it is only a reservation, of which the game knows nothing. */
  seated: boolean;
  /** How long it waits as a reservation, if that is not the usual time. */
  holdMs?: number;
  /** When it lapses; `Infinity` while its holder is connected. */
  expiresAtMs: number;
}

/** A roster as it is stored. */
export interface SavedRoster {
  readonly claims: readonly SavedSeatClaim[];
  /** How many people have ever been seated. If absent, no claim's `occupant` holds. */
  readonly admitted?: number;
  /** Accounts that have left, each with the seat that nobody has claimed since. */
  readonly former?: readonly (readonly [account: string, player: number])[];
}

/** Which people hold which seats of one room. Bots hold none, as far as it knows. */
export class Roster {
  readonly #byToken = new Map<string, SeatClaim>();
  #admitted = 0;
  #former = new Map<string, number>();

  /** `epoch` counts the room's owners, from 1. */
  constructor(private readonly epoch: number) {}

  get size(): number {
    return this.#byToken.size;
  }

  get claims(): SeatClaim[] {
    return [...this.#byToken.values()];
  }

  byToken(token: string): SeatClaim | undefined {
    return this.#byToken.get(token);
  }

  byPlayer(player: number): SeatClaim | undefined {
    return this.claims.find((claim) => claim.player === player);
  }

  /**
   * The seat that is this person's already: their account's, or else one that their session cookie has
   * left waiting. Two tabs share a cookie, so a seat that is in use is not the second one's.
   */
  ownClaim({ account, session, data = null }: SeatRequest): SeatClaim | undefined {
    if (account !== undefined) return this.claims.find((claim) => claim.account === account);
    return session === undefined
      ? undefined
      : this.claims.find((claim) =>
        claim.session === session && claim.account === undefined && claim.seated &&
        claim.expiresAtMs < Infinity && sameJson(claim.data, data)
      );
  }

  /** The seat that an account left, if no person has had it since. */
  formerSeat(account: string | undefined): number | undefined {
    const player = account === undefined ? undefined : this.#former.get(account);
    return player === undefined || this.byPlayer(player) ? undefined : player;
  }

  /** Notes that a claim's holder left of their own accord, and may come back. */
  keepFor({ account, player, seated }: SeatClaim): void {
    if (seated && account !== undefined) this.#former.set(account, player);
  }

  /** How many seats count against an address. */
  heldBy(address: string): number {
    return this.claims.filter((claim) => claim.addresses.includes(address)).length;
  }

  /** The lowest seat that is neither claimed nor `kept` for a bot. It may be past the last. */
  lowestFree(kept: readonly number[]): number {
    const taken = new Set([...kept, ...this.claims.map((claim) => claim.player)]);
    let player = 0;
    while (taken.has(player)) player++;
    return player;
  }

  claim(
    player: number,
    token: string,
    { name, data = null, address, account, guest, session, nameFixed, arrival, queued }:
      SeatRequest,
  ): SeatClaim {
    const claim = {
      player,
      token,
      data,
      account,
      guest,
      session,
      nameFixed,
      arrival,
      queued,
      name: "",
      addresses: [],
      seated: false,
      expiresAtMs: 0,
    };
    this.rename(claim, name);
    this.useFrom(claim, address);
    this.#byToken.set(token, claim);
    return claim;
  }

  /** Turns a reservation into a stay. */
  seat(claim: SeatClaim): void {
    claim.seated = true;
    claim.queued = undefined;
    for (const [account, player] of this.#former) {
      if (player === claim.player || account === claim.account) this.#former.delete(account);
    }
    claim.occupant = rosterSerial(this.#admitted++, this.epoch);
  }

  save(dateOffsetMs = Infinity): SavedRoster {
    const claims = this.claims.map(({ expiresAtMs, ...claim }) => {
      const lapsesAtMs = Math.round(expiresAtMs + dateOffsetMs);
      return {
        ...claim,
        addresses: [...claim.addresses],
        ...lapsesAtMs < Infinity && { lapsesAtMs },
      };
    });
    return { claims, admitted: this.#admitted, former: [...this.#former] };
  }

  load({ claims, admitted, former }: SavedRoster, expiry: (claim: SavedSeatClaim) => number): void {
    this.#admitted = admitted ?? 0;
    this.#former = new Map(former);
    for (const saved of claims) {
      const claim = {
        ...saved,
        lapsesAtMs: undefined,
        addresses: [...saved.addresses],
        expiresAtMs: expiry(saved),
      };
      if (admitted === undefined) delete claim.occupant;
      this.#byToken.set(saved.token, claim);
    }
  }

  rename(claim: SeatClaim, wanted: string | undefined): void {
    claim.name = uniqueName(wanted, this.claims.filter((it) => it !== claim).map((it) => it.name));
  }

  useFrom({ addresses }: SeatClaim, address: string | null): void {
    if (address === null || addresses.includes(address)) return;
    // The first address always stays: hopping through others must not free it for a second seat.
    if (addresses.push(address) > ADDRESSES_PER_SEAT_MAX) addresses.splice(1, 1);
  }

  release(claim: SeatClaim): void {
    this.#byToken.delete(claim.token);
  }
}

/** The one answer to a token that holds no seat, whether or not its room exists. */
export function badToken(): Refusal {
  return new Refusal("bad_token", "That token holds no seat: it has lapsed, or never did");
}

export function cookieNeeded(): Refusal {
  return new Refusal("cookie", "A seat in this game needs the session cookie: POST /api/session");
}
