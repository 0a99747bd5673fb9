import type { Holder } from "./profile_table.ts";
import type { Sql } from "../sql.ts";
import type { UnfinishedRoom } from "../../../wire/protocol/api_types.ts";
import { select } from "./tables.ts";

/** Rooms that one account's list may have. */
const LISTED_MAX = 200;
/** How long an ended room's row stays, so that an earlier write which is delivered again cannot revive it. */
const TOMBSTONE_MS = 86_400_000;

/** What is known of a slow room without opening it. Times are Unix times. */
export interface SlowRoomSummary extends Pick<UnfinishedRoom, "deadlineMs" | "listing"> {
  /** When it next has something to do, though nobody comes. */
  readonly wakeAtMs: number;
  readonly seats: readonly { readonly account: string; readonly player: number }[];
}

export interface SlowRoomWrite extends Holder {
  /** Rises with each write for one instance. */
  readonly revision: number;
  readonly atMs: number;
  /** Absent once the room has ended. */
  readonly summary: SlowRoomSummary | undefined;
}

/** A seat, with the account that has it: the one that was asked about, or a guest who has become it. */
export type SlowSeat = UnfinishedRoom & { readonly account: string };

/** The rooms of slow games, by who has a seat in them and by when they must be opened. */
export class SlowRoomTable {
  constructor(private readonly sql: Sql) {}

  /** Does nothing if a later write has been made. So it may be repeated. */
  async write({ instance, game, room, revision, atMs, summary }: SlowRoomWrite): Promise<void> {
    const { wakeAtMs = atMs + TOMBSTONE_MS, deadlineMs = null, listing, seats = [] } = summary ??
      {};
    await this.sql.run([
      {
        text: `INSERT INTO tickwire_slow_rooms VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
          ON CONFLICT (instance) DO UPDATE SET revision = $4, live = $5, updated_at = $6, wake_at = $7, deadline = $8, listing = $9
          WHERE tickwire_slow_rooms.revision < $4 RETURNING instance`,
        values: [
          instance,
          game,
          room,
          revision,
          summary ? 1 : 0,
          atMs,
          wakeAtMs,
          deadlineMs,
          listing ? JSON.stringify(listing) : null,
        ],
        guard: true,
      },
      { text: "DELETE FROM tickwire_slow_seats WHERE instance = $1", values: [instance] },
      ...seats.map(({ account, player }) => ({
        text: "INSERT INTO tickwire_slow_seats VALUES ($1, $2, $3)",
        values: [instance, account, player],
      })),
    ]);
  }

  /** The most recently changed first. */
  async of(account: string, only: { game?: string; room?: string } = {}): Promise<SlowSeat[]> {
    const text =
      `SELECT account, game, room, player, updated_at AS "updatedAtMs", deadline AS "deadlineMs", listing
      FROM tickwire_slow_seats JOIN tickwire_slow_rooms USING (instance)
      WHERE account IN (SELECT CAST($1 AS TEXT) UNION SELECT id FROM tickwire_accounts WHERE linked_to = $1)
        AND game = coalesce($2, game) AND room = coalesce($3, room)
      ORDER BY updated_at DESC, room LIMIT $4`;
    type Row = Omit<SlowSeat, "listing"> & { listing: string | null };
    const rows = await select<Row>(
      this.sql,
      text,
      account,
      only.game ?? null,
      only.room ?? null,
      LISTED_MAX,
    );
    return rows.map(({ listing, ...row }) => ({
      ...row,
      ...listing !== null && { listing: JSON.parse(listing) },
    }));
  }

  /** A game's rooms that are to be opened by a time, the earliest first. Some may have ended. */
  due(game: string, byMs: number, limit: number): Promise<Holder[]> {
    const text =
      "SELECT game, room, instance FROM tickwire_slow_rooms WHERE game = $1 AND wake_at <= $2 ORDER BY wake_at LIMIT $3";
    return select(this.sql, text, game, byMs, limit);
  }

  async remove(instance: string): Promise<void> {
    await this.sql.run(
      ["tickwire_slow_seats", "tickwire_slow_rooms"].map((table) => ({
        text: `DELETE FROM ${table} WHERE instance = $1`,
        values: [instance],
      })),
    );
  }

  /** How many are unfinished. */
  async count(): Promise<number> {
    return Number(
      (await select<{ rooms: number | string }>(
        this.sql,
        "SELECT count(*) AS rooms FROM tickwire_slow_rooms WHERE live = 1",
      ))[0].rooms,
    );
  }
}
