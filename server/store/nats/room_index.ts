import { FormatError, seal, type StoredFormat, unseal } from "../../../wire/storage/envelope.ts";
import type { RoomFacts, RoomSummary } from "../store.ts";
import { Mirror } from "./jetstream/subject_cache.ts";
import { type Message, type Stream, token } from "./jetstream/stream.ts";

const SUMMARY: StoredFormat = { noun: "room summary", magic: "TWNS", version: 1 };
const RACES_MAX = 3;

/** A room's summary, and the number of the message that holds it. */
export interface Card {
  readonly summary: RoomSummary;
  readonly seq: number;
}

/**
 * Says which instance holds each room id, and lists rooms without reading their logs. A card may be
 * behind its room's log, which is the truth.
 */
export class Catalogue {
  readonly #index: Stream;
  readonly #mirrors: Record<"live" | "past", Mirror<Card | undefined>>;

  constructor(index: Stream) {
    this.#index = index;
    this.#mirrors = {
      live: new Mirror(index, "live.>", readableCard),
      past: new Mirror(index, "past.*", readableCard),
    };
  }

  /** The instance that holds an id. */
  async holder(game: string, room: string): Promise<Card | undefined> {
    const message = await this.#index.last(liveSubject({ game, room }));
    return message && cardOf(message);
  }

  /** Writes an id's card if its last is number `expected`, or 0 for none. */
  async hold(summary: RoomSummary, expected: number): Promise<Card | undefined> {
    const seq = await this.#index.swap(liveSubject(summary), seal(SUMMARY, summary), expected);
    return seq === undefined ? undefined : { summary, seq };
  }

  /** Brings a live room's card up to date, unless the id or the room has passed to another. */
  async update(summary: RoomSummary, known: Card | undefined): Promise<Card | undefined> {
    const written = known && await this.hold(summary, known.seq);
    if (written) return written;
    const card = await this.holder(summary.game, summary.room);
    const ours = card?.summary.instance === summary.instance && card.summary.epoch <= summary.epoch;
    return ours ? await this.hold(summary, card.seq) : undefined;
  }

  /** Lists a room as one that has ended, and then frees its id. */
  async retire(summary: RoomSummary): Promise<void> {
    await this.#index.add(pastSubject(summary.instance), seal(SUMMARY, summary));
    // A card that stays is harmless: whoever next asks for the id retires it again.
    for (let race = 0; race < RACES_MAX; race++) {
      const card = await this.holder(summary.game, summary.room);
      if (card?.summary.instance !== summary.instance || await this.remove(card)) return;
    }
  }

  /** The card of an instance that has ended. */
  async past(instance: string): Promise<Card | undefined> {
    const message = await this.#index.last(pastSubject(instance));
    return message && cardOf(message);
  }

  async all(shelf: "live" | "past"): Promise<Card[]> {
    return (await this.#mirrors[shelf].read()).filter((it) => it !== undefined);
  }

  /** False if the card has been rewritten or removed since it was read. */
  remove({ seq }: Card): Promise<boolean> {
    return this.#index.delete(seq);
  }
}

function liveSubject({ game, room }: Pick<RoomFacts, "game" | "room">): string {
  return `live.${token(game)}.${token(room)}`;
}

function pastSubject(instance: string): string {
  return `past.${token(instance)}`;
}

function cardOf({ bytes, seq }: Message): Card {
  return { summary: unseal(SUMMARY, bytes).value as RoomSummary, seq };
}

/** One card that is damaged, or from a newer release, must not hide the rest. */
function readableCard(message: Message): Card | undefined {
  try {
    return cardOf(message);
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
  }
}
