/**
 * What a room owes the player database. While a room holds a profile, the room is the truth about it.
 * Its writes and scores are stored with the room, in the same write as a checkpoint, and only then
 * applied, as often as it takes. So a trade is either in both profiles or in neither.
 *
 * @module
 */
import type { BoardLayout, HeldProfile } from "../../wire/schema/profile.ts";
import type { Checkpoint } from "../../arena/save/checkpoint.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import type { Outcome } from "../../arena/save/journal.ts";
import type { ProfileWrite } from "../store/players/profile_table.ts";
import type { RoomEvent } from "../hooks/hooks.ts";
import type { ScoreWrite } from "../store/players/score_table.ts";
import { sameJson } from "../../wire/json.ts";
import type { ForwardWrite } from "./forwards.ts";
import type { SlowRoomWrite } from "../store/players/slow_room_table.ts";

export type LedgerEvent =
  & { readonly id: string; readonly game: string; readonly host: "server" }
  & (
    | { readonly type: "profile"; readonly write: ProfileWrite }
    | {
      readonly type: "score";
      readonly write: ScoreWrite;
    }
    | { readonly type: "forward"; readonly write: ForwardWrite }
    | { readonly type: "slow_room"; readonly write: SlowRoomWrite }
  );

/** Whatever the store keeps until it has been delivered. */
export type OutboxEvent = RoomEvent | LedgerEvent;

export function isLedgerEvent(event: OutboxEvent): event is LedgerEvent {
  return "write" in event;
}

/** The id of the write that ends a hold, by which the next holder can look for it. */
export function finalWriteId(instance: string, account: string, epoch: number): string {
  return `${instance}:profile:${epoch}:${account}`;
}

/** The id of one of a tick's scores. */
export function scoreId(outcomeId: string, index: number): string {
  return `${outcomeId}score${index}`;
}

/** One board of a game in one season, as the database names it. */
export function boardKey(game: string, board: string, season: string | undefined): string {
  return season === undefined ? `${game}/${board}` : `${game}/${board}/${season}`;
}

/** The season that a time is in: its month, or the date of its first day. */
export function seasonAt({ season }: BoardLayout, atMs: number): string | undefined {
  if (!season) return undefined;
  const date = new Date(atMs);
  if (season === "weekly") date.setUTCDate(date.getUTCDate() - (date.getUTCDay() + 6) % 7);
  return date.toISOString().slice(0, season === "monthly" ? 7 : 10);
}

export class RoomLedger {
  /** By the id of its final write, until that is stored: each hold, as it was last checkpointed. */
  readonly #holds = new Map<string, HeldProfile>();
  /** From final ticks, and waiting for a checkpoint. */
  #waiting: { readonly tick: number; readonly event: LedgerEvent }[] = [];

  constructor(private readonly layout: Layout, private readonly instance: string) {}

  hold(account: string, profile: HeldProfile): void {
    this.#holds.set(finalWriteId(this.instance, account, profile.epoch), profile);
  }

  /** A profile as it was last checkpointed, unless the room has stored its last word on it. */
  held(account: string, epoch: number): HeldProfile | undefined {
    return this.#holds.get(finalWriteId(this.instance, account, epoch));
  }

  /** Takes a final tick's outcome. Says whether it calls for a checkpoint. */
  note({ released, scores }: Outcome, id: string, tick: number): boolean {
    const { name: game, boards } = this.layout;
    for (const { account, ...profile } of released) {
      this.#waiting.push({ tick, event: this.#profileEvent(account, profile, tick, true) });
    }
    for (const [index, score] of scores.entries()) {
      const [board, atMs] = [boards.require(score.board), Date.now()];
      const key = boardKey(game, score.board, seasonAt(board, atMs));
      const write = { ...score, id: scoreId(id, index), board: key, keep: board.keep, atMs };
      this.#waiting.push({
        tick,
        event: { type: "score", id: write.id, game, host: "server", write },
      });
    }
    return released.length + scores.length > 0;
  }

  /** Has an event stored with the first checkpoint of `tick` or later. */
  add(tick: number, event: LedgerEvent): void {
    this.#waiting.push({ tick, event });
  }

  /**
   * What is to be stored with a checkpoint. For a room that has failed, that is its `last`: every hold
   * ends there, and what later ticks did is void. One that closed has let go of all, and needs none.
   */
  take(
    checkpoint: Pick<Checkpoint, "tick" | "seats"> = { tick: Infinity, seats: [] },
    last = false,
  ): LedgerEvent[] {
    const { tick, seats } = checkpoint;
    const events = this.#waiting.splice(0).filter((it) => it.tick <= tick).map((it) => it.event);
    for (const { account, profile } of this.layout.profile ? seats : []) {
      if (account === undefined || !profile?.epoch) continue;
      if (!last && sameJson(this.held(account, profile.epoch), profile)) continue;
      this.hold(account, profile);
      events.push(this.#profileEvent(account, profile, tick, last));
    }
    return events;
  }

  stored({ id }: LedgerEvent): void {
    this.#holds.delete(id);
  }

  #profileEvent(account: string, held: HeldProfile, tick: number, final: boolean): LedgerEvent {
    const id = finalWriteId(this.instance, account, held.epoch);
    const write = { ...held, account, profile: this.layout.profile!.name, tick, final };
    return {
      type: "profile",
      id: final ? id : `${this.instance}:${tick}:${id}`,
      game: this.layout.name,
      host: "server",
      write,
    };
  }
}
