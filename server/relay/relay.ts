import type { FinalEvent } from "../../arena/arena.ts";
import {
  type BackendListener,
  type RelayState,
  type RoomBackend,
  roomFailed,
  type ViewerIdentity,
} from "../../arena/room/backend.ts";
import type { Creation } from "../../arena/room/open_room.ts";
import { copyJson, type Json } from "../../wire/json.ts";
import type { ClientMessage } from "../../wire/protocol/client_messages.ts";
import { closeWithError, type Connection, Refusal } from "../../wire/protocol/connection.ts";
import { type FromHost, type TunnelPerson, weigh } from "../../wire/protocol/tunnel.ts";
import { TokenBucket } from "../base/token_bucket.ts";
import { closeIfBacklogged, forward, type Guest, tell } from "./guest.ts";
import { Tunnel } from "./tunnel.ts";
import type { Person } from "../../arena/save/journal.ts";
import { worldSerial } from "../../arena/sim/occupants.ts";

/** How long guests wait for a host who has dropped. */
const HOST_WAIT_MS = 30_000;
/** A host says something every 2 s. One that has not for this long has frozen or lost its link. */
const HOST_SILENCE_MS = 8000;

/** Events are stored until `onEvent` has taken them, so a room may report only so much of them. */
const EVENT_BYTES_PER_SECOND = 256 << 10;
const EVENT_BURST_MS = 10_000;
/** What an event counts for besides its own bytes. */
const EVENT_OVERHEAD_BYTES = 256;

/** How often a guest's backlog is looked at until it has drained. */
const BACKLOG_POLL_MS = 250;

export interface RelayOptions {
  readonly game: string;
  readonly creation: Creation;
  readonly seats: number;
  readonly migration: boolean;
  readonly hostWaitMs?: number;
  readonly state: RelayState;
  /** Checks a command against the schema, where the server has it. Throws a `ValueError`. */
  acceptCommand?(name: string, data: unknown): unknown;
  onStateChanged?(): void;
  /** An event that the host says its game emitted. */
  onEvent?(event: FinalEvent, toServer: false): void;
}

/**
 * A room backend whose game runs in one of its players' programs. It tunnels each guest's connection to
 * that host and never runs the game. Hosting belongs to one connection, the present one of the
 * hosting player's seat, so there cannot be two hosts.
 */
export class Relay implements RoomBackend<Guest> {
  readonly seats: number;
  #state: RelayState;
  readonly #people = new Map<number, TunnelPerson>();
  /** Seats whose holders have failed to take over since a host last spoke. */
  readonly #passedOver = new Set<number>();
  readonly #guests = new Map<number, Guest>();
  readonly #eventBytes = new TokenBucket(EVENT_BURST_MS);
  #tunnel: Tunnel | undefined;
  #lastChannel = 0;
  /** The newest occupant, and the newest when a host last spoke. */
  #lastOccupant = 0;
  #lastKnownToHost = 0;
  /** When the host was last heard or lost; `undefined` until the time is next told. */
  #sinceMs: number | undefined;
  /** When the host was lost. If it returns and then declines to run the game, the wait counts from here. */
  #awaySinceMs: number | undefined;
  #pollAtMs = Infinity;
  #ended = false;

  constructor(private readonly options: RelayOptions, private readonly listener: BackendListener) {
    this.seats = options.seats;
    this.#state = options.state;
  }

  get relayState(): RelayState {
    return this.#state;
  }

  get instance(): string {
    return this.#state.instance;
  }

  get host(): Guest | undefined {
    return this.#tunnel?.host;
  }

  get locked(): boolean {
    return this.#state.locked;
  }

  get keptSeats(): readonly number[] {
    return this.#state.keptSeats ?? [];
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

  seat({ player, occupant, name, data }: Person): void {
    const person = { player, name, data, occupant, ticket: occupant ?? worldSerial(player) };
    this.#people.set(player, person);
    this.#lastOccupant = Math.max(this.#lastOccupant, occupant ?? 0);
    this.#passedOver.delete(player);
    this.#tunnel?.send(["seat", person]);
  }

  unseat(player: number): void {
    this.#people.delete(player);
    this.#tunnel?.send(["unseat", player]);
    if (player === this.#state.hostPlayer) this.#replaceHost("The host has left");
  }

  reseat(people: readonly Person[]): void {
    for (const person of people) this.seat(person);
    this.#lastKnownToHost = this.#lastOccupant;
  }

  command(name: string, data: unknown = {}): void {
    const checked = this.options.acceptCommand?.(name, data) ?? data;
    if (!this.#tunnel) throw new Error(`Cannot send ${name}: the room's host is away`);
    this.#tunnel.send(["command", name, copyJson(checked, name) as Json]);
  }

  attach(connection: Connection, identity: ViewerIdentity): Guest {
    const guest: Guest = { channel: ++this.#lastChannel, connection, identity };
    if (identity.you?.player === this.#state.hostPlayer) this.#install(guest, false);
    else {
      this.#guests.set(guest.channel, guest);
      if (this.#tunnel) this.#tunnel.introduce(guest);
      else tell(guest, { type: "host_changed", host: null });
    }
    return guest;
  }

  detach(guest: Guest): void {
    const tunnel = this.#tunnel;
    if (this.#guests.delete(guest.channel)) return tunnel?.send(["detach", guest.channel]);
    if (guest !== tunnel?.host) return;
    this.#tunnel = this.#sinceMs = undefined;
    for (const other of this.#guests.values()) tell(other, { type: "host_changed", host: null });
    if (!tunnel.unconfirmed) return;
    // The promoted host dropped before starting, so promote another without waiting.
    this.#passedOver.add(this.#state.hostPlayer);
    this.#promote();
  }

  receive(from: Guest, message: ClientMessage | Uint8Array, nowMs: number): void {
    const tunnel = this.#tunnel;
    const binary = message instanceof Uint8Array;
    if (from === tunnel?.host) {
      const items = binary ? tunnel.read(message) : [];
      // Only starting the game puts off a promoted host's deadline.
      if (!tunnel.unconfirmed) this.#sinceMs = nowMs;
      for (const item of items) if (tunnel === this.#tunnel) this.#handle(tunnel, item, nowMs);
    }
    if (!binary && message.type === "ping") {
      if (from.connection.backlog === 0) tell(from, { type: "pong" });
    } else if (tunnel) {
      if (from !== tunnel.host) tunnel.pass(from, message);
    } else if (!binary && message.type === "action" && !closeIfBacklogged(from)) {
      const { id } = message;
      if (typeof id !== "number" && typeof id !== "string") return;
      tell(from, { type: "action_result", id, ok: false, code: "host_away" });
    }
  }

  advance(nowMs: number): void {
    if (this.#ended) return;
    this.#sinceMs ??= nowMs;
    if (nowMs >= this.#pollAtMs) {
      this.#pollAtMs = Infinity;
      for (const guest of this.#guests.values()) this.#watchBacklog(guest, nowMs);
    }
    if (nowMs < this.#deadlineMs) return;
    if (!this.#tunnel) return this.#replaceHost("The host did not return");
    const message = `The host was silent for ${HOST_SILENCE_MS} ms`;
    closeWithError(this.#tunnel.host.connection, new Refusal("too_slow", message, { retry: true }));
  }

  close(): void {
    this.#end(new Refusal("room_closed", "The room has closed"));
  }

  fail(): void {
    this.#end(roomFailed());
  }

  /** The world is the host's to save and to free. */
  checkpoint(): undefined {}
  settle(): void {}
  free(): void {}

  /** One deadline, counted from the latest change, so an earlier outage cannot cut a later short. */
  get #deadlineMs(): number {
    return (this.#sinceMs ?? Infinity) +
      (this.#tunnel ? HOST_SILENCE_MS : this.options.hostWaitMs ?? HOST_WAIT_MS);
  }

  #install(host: Guest, promoted: boolean): void {
    const { player, token } = host.identity.you!;
    const { creation: { id, variation, options }, migration } = this.options;
    this.#update({ hostPlayer: player, term: this.#state.term + (promoted ? 1 : 0) });
    const { instance, term, tick, checkpoint } = this.#state;
    const tunnel = this.#tunnel = new Tunnel(host, promoted);
    this.#guests.delete(host.channel);
    this.#awaySinceMs = promoted ? undefined : this.#sinceMs;
    this.#sinceMs = undefined;
    tell(host, { type: "hosting", player, token });
    const room = { id, variation, options, instance, term, begun: tick > 0, migration, checkpoint };
    const people = [...this.#people.values()];
    const newcomers = people.filter(({ occupant = 0 }) => occupant > this.#lastKnownToHost)
      .map(({ player }) => player);
    tunnel.send(["start", { ...room, people, newcomers }]);
    for (const guest of this.#guests.values()) {
      if (tunnel !== this.#tunnel) return;
      tell(guest, { type: "host_changed", host: player });
      tunnel.introduce(guest);
    }
  }

  /** The host is gone for good: a guest takes over if one can, and otherwise the room ends. */
  #replaceHost(why: string): void {
    if (!this.#promote()) this.#end(new Refusal("room_closed", why));
  }

  /** Gives the room to the able guest who has been connected longest. Says whether there was one. */
  #promote(): boolean {
    const successor = this.#state.checkpoint && !this.#ended &&
      this.#guests.values().find(({ identity: { you, canHost } }) =>
        you && canHost && !this.#passedOver.has(you.player)
      );
    if (successor) this.#install(successor, true);
    return Boolean(successor);
  }

  #handle(tunnel: Tunnel, item: FromHost, nowMs: number): void {
    const { creation: { id, variation }, game, migration, onEvent } = this.options;
    const { instance, term, hostPlayer } = this.#state;
    if (item[0] !== "declined") {
      this.#lastKnownToHost = this.#lastOccupant;
      if (this.#passedOver.size > 0) this.#passedOver.clear();
    }
    switch (item[0]) {
      case "send": {
        const guest = this.#guests.get(item[1]);
        if (!guest) return;
        forward(guest, item[2], { game, id, variation, host: "player", hostPlayer });
        return this.#watchBacklog(guest, nowMs);
      }
      case "close":
        return this.#guests.get(item[1])?.connection.close();
      case "status": {
        const keptSeats = [...new Set(item[3])].filter((seat) => seat < this.seats);
        return this.#update({ tick: item[1], locked: item[2], keptSeats });
      }
      case "checkpoint":
        return migration ? this.#update({ checkpoint: item[1] }) : undefined;
      case "event": {
        const bytes = weigh(item) + EVENT_OVERHEAD_BYTES;
        if (!this.#eventBytes.spend(bytes, EVENT_BYTES_PER_SECOND, nowMs)) {
          const message = `A host may report ${EVENT_BYTES_PER_SECOND} bytes of events a second`;
          throw new Refusal("rate_limited", message, { retry: true });
        }
        // The prefix keeps a host from passing its events off as another host's, or as a room's end.
        const [, suffix, name, data, tick] = item;
        return onEvent?.({ id: `${instance}:${term}:${suffix}`, name, data, tick }, false);
      }
      case "kicked": {
        const person = this.#people.values().find(({ ticket }) => ticket === item[1]);
        if (!person) return;
        this.#people.delete(person.player);
        this.listener.kicked(person.player, item[2]);
        return person.player === hostPlayer ? this.#replaceHost("The host has left") : undefined;
      }
      case "declined":
        tunnel.host.connection.close();
        if (!this.#tunnel) this.#sinceMs = this.#awaySinceMs;
        return;
      case "ended":
        return this.#end(
          item[1]
            ? roomFailed()
            : new Refusal("room_closed", "The room has closed", { result: item[2] }),
        );
    }
  }

  #watchBacklog(guest: Guest, nowMs: number): void {
    if (!this.#tunnel?.reportBacklog(guest)) return;
    this.#pollAtMs = Math.min(this.#pollAtMs, nowMs + BACKLOG_POLL_MS);
  }

  #update(changes: Partial<RelayState>): void {
    this.#state = { ...this.#state, ...changes };
    this.options.onStateChanged?.();
  }

  #end(why: Refusal): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#tunnel = undefined;
    this.listener.ended(why);
  }
}
