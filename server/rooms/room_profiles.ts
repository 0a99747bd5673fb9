import type { HeldProfile } from "../../wire/schema/profile.ts";
import type { Holder } from "../store/players/profile_table.ts";
import type { JoinRequest } from "../../arena/room/room_types.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import type { Outcome, ProfileEntry } from "../../arena/save/journal.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { Room } from "../../arena/room/room.ts";
import type { RoomClient } from "../../arena/room/room_client.ts";
import { RoomLedger } from "../persistence/room_ledger.ts";
import type { RoomPersister } from "../persistence/room_persister.ts";

/** What is wanted of a held profile. */
export type ProfileWish =
  | { readonly want: "release"; readonly why: Pick<Refusal, "code" | "message"> }
  | { readonly want: "read" }
  | ({ readonly want: "change" } & Pick<ProfileEntry, "expected" | "next">);

/** What this server, or another node, asks of the room that the database says has a profile. */
export type ProfileCall = Holder & ProfileWish & {
  readonly account: string;
  readonly epoch: number;
};

/**
 * `"gone"`: the room does not have it and never will, and any last word on it is in the store.
 * `"busy"`: ask again. Otherwise, the profile as it is stored with the room.
 */
export type ProfileAnswer = "gone" | "busy" | HeldProfile;

/** The profiles that one open room holds. */
export class RoomProfiles {
  readonly ledger: RoomLedger;
  /** By claim: the newest hold that was declared gone, and so must not be taken up after all. */
  readonly #voided = new WeakMap<object, number>();
  readonly #changes = new Map<ProfileEntry, (made: boolean | undefined) => void>();

  constructor(
    layout: Layout,
    private readonly room: Room,
    private readonly persister: RoomPersister,
  ) {
    const { instance, worldState, seats } = room.backend;
    this.ledger = new RoomLedger(layout, instance);
    if (!layout.profile || !worldState) return;
    // A seat that recovery went back to before is about to be given again.
    for (const { account, profile, player } of room.saveRoster().claims) {
      if (account !== undefined && profile && player < seats) this.ledger.hold(account, profile);
    }
    for (const { account, profileState } of worldState.players) {
      if (account !== null && profileState?.epoch) this.ledger.hold(account, profileState.save());
    }
  }

  /** Throws a `Refusal` if a request brings a hold that has been declared gone since it was taken. */
  requireCurrent(request: JoinRequest): void {
    const claim = request.profile && this.room.claimOf(request);
    if (claim && request.profile!.epoch <= (this.#voided.get(claim) ?? 0)) {
      throw signedInElsewhere();
    }
  }

  admitted({ claim }: RoomClient, { profile }: JoinRequest): void {
    if (profile && claim?.profile === profile) this.ledger.hold(claim.account!, profile);
  }

  /** `changed` is called when the room has been given something to do. */
  async answer(call: ProfileCall, nowMs: number, changed: () => void): Promise<ProfileAnswer> {
    const { account, epoch } = call;
    const claim = this.room.claimOf({ account, address: null, cookie: false });
    if (!this.ledger.held(account, epoch)) {
      if (claim) this.#voided.set(claim, Math.max(epoch, this.#voided.get(claim) ?? 0));
      return "gone";
    }
    if (claim?.profile?.epoch !== epoch) return "busy";
    if (call.want === "release") {
      this.room.kick(claim.player, new Refusal(call.why.code, call.why.message), nowMs);
      changed();
      return "busy";
    }
    if (call.want === "change") {
      const entry = {
        type: "profile",
        account,
        epoch,
        expected: call.expected,
        next: call.next,
      } as const;
      this.room.backend.changeProfile!(entry);
      const outcome = new Promise<boolean | undefined>((resolve) =>
        this.#changes.set(entry, resolve)
      );
      changed();
      const made = await outcome;
      if (made === false) return "busy";
      const held = made && this.ledger.held(account, epoch);
      if (!held || !await this.persister.sync()) throw inDoubt();
      return this.ledger.held(account, epoch) ?? { ...held, data: { ...held.data, ...call.next } };
    }
    return await this.persister.sync() && this.ledger.held(account, epoch) || "busy";
  }

  /** A tick is final. */
  note({ changes }: Outcome): void {
    for (const { entry, made } of changes) {
      this.#changes.get(entry)?.(made);
      this.#changes.delete(entry);
    }
  }

  /** The room has stopped here. */
  close(): void {
    for (const resolve of this.#changes.values()) resolve(undefined);
    this.#changes.clear();
  }
}

export function signedInElsewhere(): Refusal {
  return new Refusal("replaced", "Your account has gone to another room");
}

export function inDoubt(): Refusal {
  return new Refusal(
    "profile_unavailable",
    "The profile's room stopped answering, so the change may or may not have been made",
  );
}
