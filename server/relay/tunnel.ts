import type { ClientMessage } from "../../wire/protocol/client_messages.ts";
import { closeWithError, Refusal } from "../../wire/protocol/connection.ts";
import { WireError } from "../../wire/errors.ts";
import {
  decodeFromHost,
  encodeToHost,
  type FromHost,
  type ToHost,
  weigh,
} from "../../wire/protocol/tunnel.ts";
import { closeIfBacklogged, type Guest } from "./guest.ts";

/** The most that a guest may pass to its host in one message. */
const GUEST_MESSAGE_BYTES_MAX = 64 << 10;
/** While more than this waits for the host, each guest may add only so much to it. */
const CONGESTED_BYTES = 1 << 20;
const GUEST_SHARE_BYTES = 256 << 10;

/** A host is told each time that this much more has arrived, which is how it knows its own backlog. */
const RECEIPT_BYTES = 16 << 10;
/** A guest's backlog is reported in steps of this. */
const BACKLOG_STEP_BYTES = 64 << 10;

/** The relay's end of one host's socket: what goes down it, what comes up, and how fast. */
export class Tunnel {
  readonly host: Guest;
  /** Whether the host was a guest on this same connection. */
  readonly #promoted: boolean;
  /** By guest: the backlog that the host was last told of, and bytes added while congested. */
  readonly #reported = new WeakMap<Guest, number>();
  #shares: WeakMap<Guest, number> | undefined;
  #receivedBytes = 0;
  #receiptBytes = 0;

  constructor(host: Guest, promoted: boolean) {
    this.host = host;
    this.#promoted = promoted;
  }

  /** Whether this is a promoted guest that has not yet shown that it runs the game. */
  get unconfirmed(): boolean {
    return this.#promoted && this.#receivedBytes === 0;
  }

  send(item: ToHost): void {
    if (!closeIfBacklogged(this.host)) this.host.connection.send(encodeToHost([item]));
  }

  introduce({ channel, identity: { you, format, revision } }: Guest): void {
    this.send(["attach", channel, you?.player ?? null, format, revision]);
  }

  /** Passes on a guest's message. The channel is the connection's, so nobody speaks for another. */
  pass(from: Guest, message: ClientMessage | Uint8Array): void {
    const bytes = weigh(message);
    if (bytes > GUEST_MESSAGE_BYTES_MAX) {
      const limit = `A guest's message may have ${GUEST_MESSAGE_BYTES_MAX} bytes at most`;
      return closeWithError(from.connection, new Refusal("too_large", limit));
    }
    const frame = encodeToHost([["message", from.channel, message]]);
    // Otherwise one guest's flood would cost the host its connection, and so everyone their game.
    if (this.host.connection.backlog <= CONGESTED_BYTES) this.#shares = undefined;
    else {
      const share = ((this.#shares ??= new WeakMap()).get(from) ?? 0) + frame.length;
      this.#shares.set(from, share);
      if (share > GUEST_SHARE_BYTES) {
        const why = "You are sending faster than the host can read";
        return closeWithError(from.connection, new Refusal("rate_limited", why, { retry: true }));
      }
    }
    if (!closeIfBacklogged(this.host)) this.host.connection.send(frame);
  }

  /** The items of one of the host's messages. Throws a `Refusal` if it is malformed. */
  read(message: Uint8Array): FromHost[] {
    let items: FromHost[] = [];
    try {
      items = decodeFromHost(message);
    } catch (error) {
      if (!(error instanceof WireError)) throw error;
      if (!this.unconfirmed) throw new Refusal("bad_message", error.message);
    }
    // A guest who has just been promoted may still have action packets on their way.
    if (this.unconfirmed && (items.length === 0 || items[0][0] === "declined")) return items;
    this.#receivedBytes += message.length;
    if (this.#receivedBytes - this.#receiptBytes >= RECEIPT_BYTES) {
      this.send(["received", this.#receiptBytes = this.#receivedBytes]);
    }
    return items;
  }

  /** Lets the host's arena skip a guest who has fallen behind. Says whether this one has. */
  reportBacklog(guest: Guest): boolean {
    if (closeIfBacklogged(guest)) return false;
    const { backlog } = guest.connection;
    const bytes = backlog - backlog % BACKLOG_STEP_BYTES;
    if (bytes !== (this.#reported.get(guest) ?? 0)) {
      this.#reported.set(guest, bytes);
      this.send(["backlog", guest.channel, bytes]);
    }
    return bytes > 0;
  }
}
