import type { Json } from "../../wire/json.ts";
import { uniqueName } from "./names.ts";

/** How many of the addresses that a seat has been used from count against `seatsPerAddress`. */
const ADDRESSES_PER_SEAT_MAX = 8;

/** What must be stored of a claim for its token to work after a restart. */
export type SavedSeatClaim = Omit<SeatClaim, "expiresAtMs">;

/** One person's hold on a seat. */
export interface SeatClaim {
  readonly player: number;
  readonly token: string;
  readonly data: Json;
  name: string;
  /** Every address that has used the seat, so that moving on does not free the last one. */
  readonly addresses: string[];
  /** False while it is only a reservation, of which the game knows nothing. */
  seated: boolean;
  /** When it lapses; `Infinity` while its holder is connected. */
  expiresAtMs: number;
}

/** Which people hold which seats of one room. Bots hold none, as far as it knows. */
export class Roster {
  readonly #byToken = new Map<string, SeatClaim>();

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

  /** How many seats count against an address. */
  heldBy(address: string): number {
    return this.claims.filter((claim) => claim.addresses.includes(address)).length;
  }

  /** Claims the lowest free seat. The caller has checked that there is one. */
  claim(token: string, name: string | undefined, data: Json, address: string | null): SeatClaim {
    const taken = new Set(this.claims.map((claim) => claim.player));
    let player = 0;
    while (taken.has(player)) player++;
    const claim = { player, token, data, name: "", addresses: [], seated: false, expiresAtMs: 0 };
    this.rename(claim, name);
    this.useFrom(claim, address);
    this.#byToken.set(token, claim);
    return claim;
  }

  save(): SavedSeatClaim[] {
    return this.claims.map(({ expiresAtMs: _, ...claim }) => ({
      ...claim,
      addresses: [...claim.addresses],
    }));
  }

  load(saved: SavedSeatClaim, expiresAtMs: number): void {
    this.#byToken.set(saved.token, { ...saved, addresses: [...saved.addresses], expiresAtMs });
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
