import type { FinalEvent } from "../../arena/arena.ts";
import type { Attachment, Identity, Person, Venue, VenueListener } from "../../arena/venue.ts";
import type { ClientMessage } from "../../wire/client_messages.ts";
import { type Connection, dismiss, Refusal } from "../../wire/connection.ts";
import { ValueError, WireError } from "../../wire/errors.ts";
import { copyJson, type Json } from "../../wire/json.ts";
import {
  decodeFromHost,
  encodeToHost,
  type FromHost,
  type ToHost,
  type TunnelPerson,
} from "../../wire/tunnel.ts";
import { forward, type Guest, tell } from "./guest.ts";
import type { RelayOptions, RelayState } from "./relay_types.ts";

/** How long guests wait for a host who has dropped. */
export const HOST_WAIT_MS = 30_000;
/** A host says something every 2 s. One that has not for this long has frozen or lost its link. */
export const HOST_SILENCE_MS = 8000;
/** Unsent bytes on either leg at which that connection is closed, whatever the host does. */
export const RELAY_BACKLOG_BYTES_MAX = 16 << 20;

/** A host is told each time that this much more has arrived, which is how it knows its own backlog. */
const RECEIPT_BYTES = 16 << 10;
/** A guest's backlog is reported in steps of this, and looked at this often until it has drained. */
const BACKLOG_STEP_BYTES = 64 << 10;
const BACKLOG_POLL_MS = 250;

/**
 * A venue whose game runs in one of its players' programs. It tunnels each guest's connection to
 * that host and never runs the game. Hosting belongs to one connection, the present one of the
 * hosting player's seat, so there cannot be two hosts.
 */
export class Relay implements Venue {
  readonly seats: number;
  readonly #options: RelayOptions;
  readonly #listener: VenueListener;
  #state: RelayState;
  readonly #people = new Map<number, TunnelPerson>();
  readonly #guests = new Map<number, Guest>();
  #host: Guest | undefined;
  #lastChannel = 0;
  #lastTicket = 0;
  #receivedBytes = 0;
  #receiptBytes = 0;
  /** When the host was last heard or lost; `undefined` until the time is next told. */
  #sinceMs: number | undefined;
  #pollAtMs = Infinity;
  #ended = false;

  constructor(options: RelayOptions, listener: VenueListener) {
    this.seats = options.seats;
    this.#options = options;
    this.#listener = listener;
    this.#state = options.state;
  }

  /** All that it needs, with the room's seats, to carry on after a restart. Changes replace it. */
  get state(): RelayState {
    return this.#state;
  }

  get locked(): boolean {
    return this.#state.locked;
  }

  get tick(): number {
    return this.#state.tick;
  }

  get fingerprint(): string | undefined {
    return this.#state.fingerprint;
  }

  get wakeAtMs(): number {
    if (this.#ended) return Infinity;
    return this.#sinceMs === undefined ? -Infinity : Math.min(this.#deadlineMs, this.#pollAtMs);
  }

  seat(player: number, name: string, data: Json): void {
    const person = { player, name, data, ticket: ++this.#lastTicket };
    this.#people.set(player, person);
    this.#toHost(["seat", person]);
  }

  unseat(player: number): void {
    this.#people.delete(player);
    this.#toHost(["unseat", player]);
    if (player === this.#state.hostPlayer) this.#replaceHost("The host has left");
  }

  reseat(people: readonly Person[]): void {
    for (const { player, name, data } of people) this.seat(player, name, data);
  }

  command(name: string, data: unknown = {}): void {
    if (!this.#host) throw new Error(`Cannot send ${name}: the room's host is away`);
    this.#toHost(["command", name, copyJson(data, name) as Json]);
  }

  attach(connection: Connection, identity: Identity): Attachment {
    const guest: Guest = { channel: ++this.#lastChannel, connection, identity, reportedBacklog: 0 };
    this.#guests.set(guest.channel, guest);
    if (identity.you?.player === this.#state.hostPlayer) this.#install(guest);
    else if (this.#host) this.#introduce(guest);
    else tell(guest, { type: "host_changed", host: null });
    const hosting = (): boolean => guest === this.#host;
    return {
      get hosting() {
        return hosting();
      },
      receive: (message, nowMs) => this.#receive(guest, message, nowMs),
      detach: () => this.#detach(guest),
    };
  }

  advance(nowMs: number): void {
    if (this.#ended) return;
    this.#sinceMs ??= nowMs;
    if (nowMs >= this.#pollAtMs) {
      this.#pollAtMs = Infinity;
      for (const guest of this.#guests.values()) this.#watchBacklog(guest, nowMs);
    }
    if (nowMs < this.#deadlineMs) return;
    if (!this.#host) return this.#replaceHost("The host did not return");
    const message = `The host was silent for ${HOST_SILENCE_MS} ms`;
    dismiss(this.#host.connection, new Refusal("too_slow", message, { retry: true }));
  }

  close(): void {
    this.#end(new Refusal("room_closed", "The room has closed"));
  }

  /** One deadline, counted from the latest change, so an earlier outage cannot cut a later short. */
  get #deadlineMs(): number {
    return (this.#sinceMs ?? Infinity) +
      (this.#host ? HOST_SILENCE_MS : this.#options.hostWaitMs ?? HOST_WAIT_MS);
  }

  #install(host: Guest): void {
    const { player, token } = host.identity.you!;
    const { creation: { id, variation, options }, migration } = this.#options;
    const { instance, term, tick, checkpoint } = this.#state;
    this.#guests.delete(host.channel);
    this.#host = host;
    this.#sinceMs = undefined;
    this.#receivedBytes = this.#receiptBytes = 0;
    this.#update({ hostPlayer: player });
    tell(host, { type: "hosting", player, token });
    const people = [...this.#people.values()];
    this.#toHost(["start", {
      id,
      variation,
      options,
      instance,
      term,
      begun: tick > 0,
      migration,
      people,
      checkpoint,
    }]);
    for (const guest of this.#guests.values()) {
      tell(guest, { type: "host_changed", host: player });
      this.#introduce(guest);
    }
  }

  #introduce(guest: Guest): void {
    const { you, format } = guest.identity;
    guest.reportedBacklog = 0;
    this.#toHost(["attach", guest.channel, you?.player ?? null, format]);
  }

  #detach(guest: Guest): void {
    if (this.#guests.delete(guest.channel)) return this.#toHost(["detach", guest.channel]);
    if (guest !== this.#host) return;
    this.#host = this.#sinceMs = undefined;
    if (this.#ended) return;
    for (const other of this.#guests.values()) tell(other, { type: "host_changed", host: null });
  }

  /** The host is gone for good: a guest takes over if one can, and otherwise the room ends. */
  #replaceHost(why: string): void {
    const heir = this.#guests.values().find(({ identity }) => identity.you && identity.canHost);
    if (!heir || !this.#state.checkpoint) return this.#end(new Refusal("room_closed", why));
    this.#update({ term: this.#state.term + 1 });
    this.#install(heir);
  }

  #receive(from: Guest, message: ClientMessage | Uint8Array, nowMs: number): void {
    const binary = message instanceof Uint8Array;
    if (from === this.#host) this.#sinceMs = nowMs;
    if (!binary && message.type === "ping") {
      if (from.connection.backlog === 0) tell(from, { type: "pong" });
    } else if (from !== this.#host) {
      // The channel is the connection's, so a guest has no way to speak as anyone else.
      if (this.#host) this.#toHost(["message", from.channel, message]);
      else if (!binary && message.type === "action" && message.id !== undefined) {
        tell(from, {
          type: "action_result",
          id: message.id as number,
          ok: false,
          code: "host_away",
        });
      }
    } else if (binary) this.#fromHost(from, message, nowMs);
  }

  #fromHost(host: Guest, message: Uint8Array, nowMs: number): void {
    // A guest who has just been promoted may still have action packets on their way.
    if (this.#receivedBytes === 0 && !isTunnel(message)) return;
    try {
      for (const item of decodeFromHost(message)) if (host === this.#host) this.#obey(item, nowMs);
    } catch (error) {
      if (!(error instanceof WireError || error instanceof ValueError)) throw error;
      throw new Refusal("bad_message", error.message);
    }
    this.#receivedBytes += message.length;
    if (this.#receivedBytes - this.#receiptBytes < RECEIPT_BYTES) return;
    this.#toHost(["received", this.#receiptBytes = this.#receivedBytes]);
  }

  #obey(item: FromHost, nowMs: number): void {
    const { creation: { id, variation }, game, migration, onEvent } = this.#options;
    switch (item[0]) {
      case "send": {
        const guest = this.#guests.get(item[1]);
        if (!guest) return;
        forward(guest, item[2], {
          game,
          id,
          variation,
          host: "player",
          hostPlayer: this.#state.hostPlayer,
        });
        return this.#watchBacklog(guest, nowMs);
      }
      case "close":
        return this.#guests.get(item[1])?.connection.close();
      case "status":
        return this.#update({ tick: item[1], locked: item[2] });
      case "checkpoint":
        return migration ? this.#update({ checkpoint: item[1] }) : undefined;
      case "event": {
        // The prefix keeps a host from passing its events off as another room's.
        const [, suffix, name, data, tick] = item;
        const event: FinalEvent = {
          id: `${this.#state.instance}:${suffix}`,
          name,
          data: copyJson(data, name),
          tick,
        };
        return onEvent?.(event);
      }
      case "kicked": {
        const person = this.#people.values().find(({ ticket }) => ticket === item[1]);
        if (!person) return;
        this.#people.delete(person.player);
        this.#listener.kicked(person.player, item[2]);
        return person.player === this.#state.hostPlayer
          ? this.#replaceHost("The host has left")
          : undefined;
      }
      case "ended":
        return this.#end(
          item[1]
            ? new Refusal("room_failed", "The game hit an error, and this room has ended")
            : new Refusal("room_closed", "The room has closed", {
              result: copyJson(item[2], "result"),
            }),
        );
    }
  }

  /** Lets the host's arena skip a guest who has fallen behind, and closes one that it will not. */
  #watchBacklog(guest: Guest, nowMs: number): void {
    const { backlog } = guest.connection;
    if (backlog > RELAY_BACKLOG_BYTES_MAX) return dismiss(guest.connection, tooSlow());
    const bytes = backlog - backlog % BACKLOG_STEP_BYTES;
    if (bytes > 0) this.#pollAtMs = Math.min(this.#pollAtMs, nowMs + BACKLOG_POLL_MS);
    if (bytes !== guest.reportedBacklog) {
      this.#toHost(["backlog", guest.channel, guest.reportedBacklog = bytes]);
    }
  }

  #toHost(item: ToHost): void {
    const connection = this.#host?.connection;
    if (!connection || this.#ended) return;
    if (connection.backlog > RELAY_BACKLOG_BYTES_MAX) dismiss(connection, tooSlow());
    else connection.send(encodeToHost([item]));
  }

  #update(changes: Partial<RelayState>): void {
    this.#state = { ...this.#state, ...changes };
    this.#options.onStateChanged?.();
  }

  #end(why: Refusal): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#listener.ended(why);
  }
}

function isTunnel(message: Uint8Array): boolean {
  try {
    return decodeFromHost(message).length > 0;
  } catch {
    return false;
  }
}

function tooSlow(): Refusal {
  return new Refusal("too_slow", `Over ${RELAY_BACKLOG_BYTES_MAX} bytes were waiting to be sent`, {
    retry: true,
  });
}
