import type { TokenStorage } from "../session_types.ts";
import { isRecord, type Json } from "../../wire/json.ts";
import { hashText } from "../../wire/schema/layout.ts";

/** A seat to go back to. */
export interface RememberedSeat {
  readonly room: string;
  readonly token: string;
  /** Whether it was got with other credentials, which may yet be the same person's. */
  readonly doubtful: boolean;
}

/** Keeps a seat's token across a reload. Storage that is full or forbidden only loses that. */
export class SeatTokenStore {
  readonly #storage: TokenStorage | null;
  readonly #prefix: string;
  readonly #asked: string;
  readonly #identity: string;

  /**
   * `asked` is the room that was asked for, or a word for how one is to be found. Only a hash of
   * `identity` is kept, since it may be a password.
   */
  constructor(
    storage: TokenStorage | null,
    server: string,
    game: string,
    asked: string,
    identity: Json | undefined,
  ) {
    this.#storage = storage;
    this.#prefix = `tickwire ${server} ${game} `;
    this.#asked = asked;
    this.#identity = hashText(JSON.stringify(identity ?? null, sortKeys));
  }

  recall(): RememberedSeat | undefined {
    try {
      const { room, token, identity = this.#identity } = JSON.parse(
        this.#storage?.getItem(this.#prefix + this.#asked) ?? "{}",
      );
      const doubtful = identity !== this.#identity;
      return typeof room === "string" && typeof token === "string"
        ? { room, token, doubtful }
        : undefined;
    } catch {
      return undefined;
    }
  }

  /** Under the room's id as well, since a page that found a match puts that id in its address. */
  keep(room: string, token: string | undefined, id: string = room): void {
    try {
      for (const key of [this.#prefix + this.#asked, this.#prefix + id]) {
        if (token === undefined) this.#storage?.removeItem(key);
        else this.#storage?.setItem(key, JSON.stringify({ room, token, identity: this.#identity }));
      }
    } catch {
      // The session still resumes after a drop; only a reload will not.
    }
  }
}

function sortKeys(_key: string, value: unknown): unknown {
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1));
}
