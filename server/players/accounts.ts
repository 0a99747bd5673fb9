import type { PlayerDatabase } from "../store/players/player_database.ts";
import type { Fields, Values } from "../../wire/schema/fields.ts";
import { checkAccountId, checkReason, GUEST_PREFIX } from "../hooks/verdicts.ts";
import { type JsonObject, setOwn } from "../../wire/json.ts";
import type { Lobby } from "../matchmaking/lobby.ts";
import type { Profile } from "../../wire/schema/profile.ts";
import { ProfileLeases } from "./profile_leases.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { Runtime } from "../base/runtime.ts";
import type { Store } from "../store/store.ts";
import { show } from "../../wire/errors.ts";
import type {
  AccountData,
  AccountInfo,
  Ban,
  UnfinishedRoom,
} from "../../wire/protocol/api_types.ts";
import type { LedgerWriter } from "../persistence/ledger_writer.ts";
import { sleep } from "../base/time.ts";
import type { Game } from "../../arena/game/game.ts";
import { concurrently } from "../base/concurrency.ts";

/** Time for the slowest room to run a kicked player's `leave`, which may score, and make that tick final. */
const LEAVE_MS = 2000;

/** What server code can do with accounts. Each rejects if the player database cannot be reached. */
export interface Accounts {
  /** Up to 20 accounts with this id, or this whole name in any letter case. */
  find(idOrName: string): Promise<AccountInfo[]>;
  /** An account's profile, whether or not a room has it. Defaults, if it has none yet. */
  profile<F extends Fields>(account: string, profile: Profile<F>): Promise<Values<F>>;
  /**
   * Changes a profile, whether or not a room has it, and gives it once that is stored. `change` assigns
   * to its fields, and is called again if those changed meanwhile, so it must do nothing else. If it
   * throws, nothing is changed.
   */
  updateProfile<F extends Fields>(
    account: string,
    profile: Profile<F>,
    change: (profile: Values<F>) => void,
  ): Promise<Values<F>>;
  /** Its seats in slow games, or in one: the 200 most recently stored. */
  unfinishedRooms(account: string, game?: string): Promise<UnfinishedRoom[]>;
  /** Takes its seat in every open room, and says how many it had. It may come back. */
  kick(account: string, reason?: string): Promise<number>;
  /** Kicks it, and keeps it out until Unix time `untilMs`, or for ever. The player is told the reason. */
  ban(account: string, ban: { reason: string; untilMs?: number | null }): Promise<void>;
  /** Ends its ban. */
  unban(account: string): Promise<void>;
  /** Moves to an account the profiles and scores of a guest that it lacks. The guest's credential then lapses, and linking it again does nothing. */
  link(guest: string, account: string): Promise<void>;
  /** All that the player database has of it, or nothing if that is nothing. */
  export(account: string): Promise<AccountData | undefined>;
  /** Kicks it, and deletes its name, profiles and scores, and those of guests linked to it. A ban stays. */
  delete(account: string): Promise<void>;
}

export function banned({ reason, untilMs }: Ban): Refusal {
  const until = untilMs === null
    ? ""
    : ` until ${new Date(untilMs).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  return new Refusal("banned", `You are banned${until}: ${reason}`);
}

export class AccountService implements Accounts {
  readonly leases: ProfileLeases;

  constructor(
    readonly database: PlayerDatabase,
    private readonly lobby: Lobby,
    private readonly ledger: LedgerWriter,
    store: Store,
    private readonly runtime: Runtime,
    private readonly gameNamed: (name: string) => Game,
  ) {
    this.leases = new ProfileLeases(database, lobby, store, runtime);
  }

  async find(idOrName: string): Promise<AccountInfo[]> {
    const text = idOrName.trim().normalize("NFC");
    // A name may have joiners, which an id may not.
    checkAccountId(text.replace(/\p{Cf}/gu, "_"));
    return await this.database.find(text);
  }

  profile<F extends Fields>(account: string, profile: Profile<F>): Promise<Values<F>> {
    return this.updateProfile(account, profile, () => {});
  }

  async updateProfile<F extends Fields>(
    account: string,
    profile: Profile<F>,
    change: (profile: Values<F>) => void,
  ): Promise<Values<F>> {
    const layout = profile["~layout"];
    const data = await this.leases.update(checkAccountId(account), layout, change as never);
    return { ...layout.codec.accept(data, "profile") } as Values<F>;
  }

  async unfinishedRooms(account: string, game?: string): Promise<UnfinishedRoom[]> {
    return (await this.database.slowRooms.of(checkAccountId(account), { game })).map((
      { account: _, ...room },
    ) => room);
  }

  async kick(account: string, reason = "The operator removed you from the room"): Promise<number> {
    return await this.lobby.kickAccount(
      checkAccountId(account),
      new Refusal("kicked", checkReason(reason)),
    );
  }

  async ban(
    account: string,
    { reason, untilMs = null }: { reason: string; untilMs?: number | null },
  ): Promise<void> {
    if (
      untilMs !== null && !(typeof untilMs === "number" && untilMs > Date.now() && untilMs < 25e13)
    ) {
      throw new RangeError(
        `untilMs must be a Unix time in the future, in milliseconds, but is ${show(untilMs)}`,
      );
    }
    const ban = { reason: checkReason(reason), untilMs };
    await this.database.ban(checkAccountId(account), ban);
    await this.lobby.kickAccount(account, banned(ban));
  }

  async unban(account: string): Promise<void> {
    await this.database.unban(checkAccountId(account));
  }

  async link(guest: string, account: string): Promise<void> {
    if (
      !checkAccountId(guest).startsWith(GUEST_PREFIX) ||
      checkAccountId(account).startsWith(GUEST_PREFIX)
    ) {
      throw new RangeError("Only a guest can be linked, and only to an account that is not one");
    }
    const why = new Refusal("replaced", "You have signed in");
    const isLinked = async (): Promise<true | undefined> => {
      const { linkedTo, ban } = await this.database.account(guest) ?? {};
      // Signing up must not be a way out of a ban.
      if (ban) throw banned(ban);
      return linkedTo ? true : undefined;
    };
    if (await isLinked()) return;
    await this.lobby.kickAccount(guest, why);
    await this.leases.whenFree(
      guest,
      why,
      async () => await isLinked() ?? await this.database.link(guest, account),
    );
  }

  async export(account: string): Promise<AccountData | undefined> {
    const { database } = this;
    const rooms = await this.unfinishedRooms(account);
    const info = await database.account(checkAccountId(account)) ??
      (rooms.length > 0 ? { id: account, name: null, linkedTo: null, ban: null } : undefined);
    if (!info) return undefined;
    const profiles: Record<string, JsonObject> = {};
    for (const { profile, data } of await database.profiles.of(account)) {
      setOwn(profiles, profile, (await this.leases.read(account, profile))?.data ?? data);
    }
    const scores = Object.fromEntries(
      (await database.scores.of(account)).map(({ board, score }) => [board, score]),
    );
    const guests = await Promise.all(
      (await database.guestsOf(account)).map((id) => this.export(id)),
    );
    return {
      ...info,
      profiles,
      scores,
      ...rooms.length > 0 && { rooms },
      ...guests.length > 0 && { guests: guests.filter((it) => it !== undefined) },
    };
  }

  async delete(account: string): Promise<void> {
    const why = new Refusal("kicked", "Your account's data has been deleted");
    for (const guest of await this.database.guestsOf(checkAccountId(account))) {
      await this.delete(guest);
    }
    // Only an open room can give up a seat.
    await concurrently(
      await this.unfinishedRooms(account),
      async ({ game, room }) => await this.lobby.open(this.gameNamed(game), room),
    );
    if (await this.lobby.kickAccount(account, why) > 0) {
      await sleep(this.runtime.clock, LEAVE_MS);
    }
    await this.leases.whenFree(account, why, async () => {
      // A score that is being written has passed the check for deleted accounts.
      await this.ledger.idle();
      await this.database.erase(account);
      return true;
    });
  }
}

export const ACCOUNT_METHODS = [
  "find",
  "profile",
  "updateProfile",
  "unfinishedRooms",
  "kick",
  "ban",
  "unban",
  "link",
  "export",
  "delete",
] as const;

/** The public face of accounts: the service's own methods, or ones that reject with `whyNot`. */
export function accountsFacade(service: Accounts | undefined, whyNot: string): Accounts {
  return Object.fromEntries(ACCOUNT_METHODS.map((name) => [
    name,
    service ? service[name].bind(service) : () => Promise.reject(new Refusal("not_found", whyNot)),
  ])) as unknown as Accounts;
}
