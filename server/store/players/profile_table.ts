import type { HeldProfile, StoredProfile } from "../../../wire/schema/profile.ts";
import type { Sql } from "../sql.ts";
import { select } from "./tables.ts";

/** The room that has a profile. */
export interface Holder {
  readonly game: string;
  readonly room: string;
  readonly instance: string;
}

export interface ProfileRow extends HeldProfile {
  readonly profile: string;
  readonly holder: Holder | undefined;
}

/** What a room says of a profile that it holds. The `final` one lets it go. */
export interface ProfileWrite extends HeldProfile {
  readonly account: string;
  readonly profile: string;
  readonly tick: number;
  readonly final: boolean;
}

type Raw = Omit<ProfileRow, "data" | "holder"> & { data: string; holder: string | null };

/** Profiles, each under a lease. Every change of hands raises the epoch, which every write quotes. */
export class ProfileTable {
  constructor(private readonly sql: Sql) {}

  async of(account: string): Promise<ProfileRow[]> {
    const text =
      "SELECT profile, version, data, epoch, holder FROM tickwire_profiles WHERE account = $1";
    return (await select<Raw>(this.sql, text, account)).map((row) => (
      {
        ...row,
        data: JSON.parse(row.data),
        holder: row.holder === null ? undefined : JSON.parse(row.holder),
      }
    ));
  }

  async read(account: string, profile: string): Promise<ProfileRow | undefined> {
    return (await this.of(account)).find((row) => row.profile === profile);
  }

  /**
   * Replaces a profile that nobody holds, if it is still as it was `seen`, and perhaps gives it to a
   * room. Gives the new epoch.
   */
  async put(
    account: string,
    profile: string,
    seen: ProfileRow | undefined,
    { version, data }: StoredProfile,
    holder?: Holder,
  ): Promise<number | undefined> {
    // From the date, so that a profile which is deleted and made again does not repeat an epoch.
    const epoch = Math.max((seen?.epoch ?? 0) + 1, Date.now());
    const values = [
      account,
      profile,
      version,
      JSON.stringify(data),
      epoch,
      holder ? JSON.stringify(holder) : null,
    ];
    const done = await this.sql.run([
      {
        text: `SELECT 1 AS unlinked WHERE NOT EXISTS
          (SELECT 1 FROM tickwire_accounts WHERE id = $1 AND linked_to IS NOT NULL)`,
        values: [account],
        guard: true,
      },
      seen
        ? {
          text:
            `UPDATE tickwire_profiles SET version = $3, data = $4, epoch = $5, tick = -1, holder = $6
          WHERE account = $1 AND profile = $2 AND epoch = $7 AND holder IS NULL RETURNING epoch`,
          values: [...values, seen.epoch],
          guard: true,
        }
        : {
          text:
            "INSERT INTO tickwire_profiles VALUES ($1, $2, $3, $4, $5, -1, $6) ON CONFLICT DO NOTHING RETURNING epoch",
          values,
          guard: true,
        },
    ]);
    return done && epoch;
  }

  /** Does nothing if the hold is over, or a later write of it has been made. So it may be repeated. */
  async write(
    { account, profile, epoch, version, data, tick, final }: ProfileWrite,
  ): Promise<void> {
    await this.sql.run([{
      text: `UPDATE tickwire_profiles SET version = $4, data = $5, tick = $6${
        final ? ", holder = NULL" : ""
      }
        WHERE account = $1 AND profile = $2 AND epoch = $3 AND holder IS NOT NULL${
        final ? "" : " AND tick < $6"
      }`,
      values: [account, profile, epoch, version, JSON.stringify(data), tick],
    }]);
  }

  /** Ends a hold that its room never took up, or has no last word on. */
  async free(account: string, { profile, epoch }: ProfileRow): Promise<void> {
    const text =
      "UPDATE tickwire_profiles SET holder = NULL WHERE account = $1 AND profile = $2 AND epoch = $3";
    await this.sql.run([{ text, values: [account, profile, epoch] }]);
  }
}
