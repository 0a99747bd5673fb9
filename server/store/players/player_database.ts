import { createHash } from "node:crypto";
import { ProfileTable } from "./profile_table.ts";
import { adding, removing, ScoreTable } from "./score_table.ts";
import type { Sql } from "../sql.ts";
import { select, untilUnraced } from "./tables.ts";
import type { AccountInfo, Ban } from "../../../wire/protocol/api_types.ts";
import { SlowRoomTable } from "./slow_room_table.ts";

const FOUND_MAX = 20;

interface AccountRow {
  readonly id: string;
  readonly name: string | null;
  readonly linked_to: string | null;
  readonly banned_until: number | null;
  readonly ban_reason: string | null;
}

/** Accounts, their profiles and their scores. tests/players/database_test.ts holds both engines to it. */
export class PlayerDatabase {
  readonly profiles: ProfileTable;
  readonly scores: ScoreTable;
  readonly slowRooms: SlowRoomTable;

  constructor(readonly sql: Sql) {
    this.profiles = new ProfileTable(sql);
    this.scores = new ScoreTable(sql);
    this.slowRooms = new SlowRoomTable(sql);
  }

  async account(id: string): Promise<AccountInfo | undefined> {
    return (await select<AccountRow>(this.sql, "SELECT * FROM tickwire_accounts WHERE id = $1", id))
      .map(infoOf)[0];
  }

  /** The account that a guest has become, or else the id itself. */
  async current(id: string): Promise<string> {
    return (await this.account(id))?.linkedTo ?? id;
  }

  /** The guests that were linked to an account. */
  async guestsOf(id: string): Promise<string[]> {
    const text = "SELECT id FROM tickwire_accounts WHERE linked_to = $1 ORDER BY id";
    return (await select<{ id: string }>(this.sql, text, id)).map((row) => row.id);
  }

  /** By id, or by whole name in any letter case. */
  async find(text: string): Promise<AccountInfo[]> {
    const query =
      "SELECT * FROM tickwire_accounts WHERE id = $1 OR lower(name) = lower($1) ORDER BY id LIMIT $2";
    return (await select<AccountRow>(this.sql, query, text, FOUND_MAX)).map(infoOf);
  }

  /** Makes the account's row if it has none. */
  async note(id: string, name: string | null): Promise<void> {
    const text = `INSERT INTO tickwire_accounts (id, name) VALUES ($1, $2) ON CONFLICT (id)
      DO UPDATE SET name = coalesce($2, tickwire_accounts.name)`;
    await this.sql.run([{ text, values: [id, name] }]);
  }

  async ban(id: string, { untilMs, reason }: Ban): Promise<void> {
    const text = `INSERT INTO tickwire_accounts (id, banned_until, ban_reason) VALUES ($1, $2, $3)
      ON CONFLICT (id) DO UPDATE SET banned_until = $2, ban_reason = $3`;
    await this.sql.run([{ text, values: [id, untilMs, reason] }]);
  }

  async unban(id: string): Promise<void> {
    const text =
      "UPDATE tickwire_accounts SET banned_until = NULL, ban_reason = NULL WHERE id = $1";
    await this.sql.run([{ text, values: [id] }]);
  }

  /**
   * Moves to an account each profile and score of a guest that it lacks, all at once. The rest stay
   * with the guest. Gives nothing if a room holds one of those profiles, or anything changed meanwhile.
   */
  async link(guest: string, account: string): Promise<true | undefined> {
    const lacking = async <Row>(
      of: (id: string) => Promise<Row[]>,
      key: keyof Row,
    ): Promise<Row[]> => {
      const had = new Set((await of(account)).map((row) => row[key]));
      return (await of(guest)).filter((row) => !had.has(row[key]));
    };
    const profiles = await lacking((id) => this.profiles.of(id), "profile");
    const scores = await lacking((id) => this.scores.of(id), "board");
    const done = await this.sql.run([
      {
        text: `INSERT INTO tickwire_accounts (id, linked_to) VALUES ($1, $2) ON CONFLICT (id)
          DO UPDATE SET linked_to = $2 WHERE tickwire_accounts.linked_to IS NULL RETURNING id`,
        values: [guest, account],
        guard: true,
      },
      {
        text:
          `INSERT INTO tickwire_accounts (id, name) SELECT $2, name FROM tickwire_accounts WHERE id = $1
          ON CONFLICT DO NOTHING`,
        values: [guest, account],
      },
      ...profiles.map(({ profile }) => ({
        text:
          `UPDATE tickwire_profiles SET account = $2 WHERE account = $1 AND profile = $3 AND holder IS NULL
          AND NOT EXISTS (SELECT 1 FROM tickwire_profiles WHERE account = $2 AND profile = $3) RETURNING profile`,
        values: [guest, account, profile],
        guard: true,
      })),
      ...scores.flatMap((row) => [...removing(row), ...adding({ ...row, account })]),
    ]);
    return done && true;
  }

  /** Deletes an account's name, profiles and scores. A ban stays, so that it still holds. */
  async erase(id: string): Promise<void> {
    await untilUnraced(async () =>
      this.sql.run([
        ...(await this.scores.of(id)).flatMap(removing),
        ...[
          "DELETE FROM tickwire_profiles WHERE account = $1",
          "DELETE FROM tickwire_slow_seats WHERE account = $1",
          "UPDATE tickwire_accounts SET name = NULL, linked_to = NULL WHERE id = $1",
          "DELETE FROM tickwire_accounts WHERE id = $1  AND ban_reason IS NULL",
        ].map((text) => ({ text, values: [id] })),
        {
          text:
            "INSERT INTO tickwire_counted VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET counted_at = $2",
          values: [erasureId(id), Date.now()],
        },
      ])
    );
  }

  /** Whether an account was deleted after a time in the last 30 days, so that a score from then is void. */
  async erasedSince(id: string, atMs: number): Promise<boolean> {
    const text = "SELECT id FROM tickwire_counted WHERE id = $1 AND counted_at >= $2";
    return (await select(this.sql, text, erasureId(id), atMs)).length > 0;
  }
}

function infoOf(
  { id, name, linked_to, banned_until: untilMs, ban_reason: reason }: AccountRow,
): AccountInfo {
  const inForce = reason !== null && (untilMs ?? Infinity) > Date.now();
  return { id, name, linkedTo: linked_to, ban: inForce ? { reason, untilMs } : null };
}

/** A hash, since the id itself is among what was deleted. */
function erasureId(account: string): string {
  return `erased:${createHash("sha256").update(account).digest("base64url")}`;
}
