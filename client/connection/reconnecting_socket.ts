import { PING } from "../../wire/protocol/client_messages.ts";
import type { Clock } from "../../wire/clock.ts";
import type { Json } from "../../wire/json.ts";
import {
  type ErrorEvent,
  type HelloEvent,
  parseEvent,
  type QueueEvent,
  type QueueStatus,
  type SimEvent,
  type Transfer,
} from "../../wire/protocol/sim_events.ts";
import { hasLapsed, SessionError } from "../errors.ts";
import type { RoomLocator } from "./room_locator.ts";
import type { Dial, Socket } from "../session_types.ts";
import type { SchemaDescription } from "../../wire/schema/layout.ts";
import { slowLinkMs } from "../../wire/protocol/connection.ts";

const IS_FIREFOX = /Firefox\//.test(globalThis.navigator?.userAgent);
const OPEN_TIMEOUT_MS = 5000;
const HELLO_TIMEOUT_MS = 20_000;
/** After this much silence the server is asked for a sign of life, and has as long to give it. */
const SILENCE_MS = 3000;
/** After a sign that the network has changed, a live socket has this long to show it. */
const WAKE_MS = 1000;
const BACKOFF_FIRST_MS = 100;
const BACKOFF_MAX_MS = 2000;
const REDIRECTS_MAX = 4;
const FIRST_RETRIES_MAX = 4;
/** After any other ending the seat may still be waiting, and a reload should find it. */
const SEAT_GONE = [
  "bad_token",
  "no_such_room",
  "kicked",
  "transferred",
  "banned",
  "room_closed",
  "room_failed",
];

/** What a reconnecting socket tells its session. */
export interface ConnectionListener {
  /** A message of this size has arrived, and has yet to be read. */
  received(bytes: number): void;
  /** `handshakeMs` is how long the server took to answer `join`; absent for a resynchronisation. */
  hello(hello: HelloEvent, handshakeMs: number | undefined): void;
  message(message: SimEvent | Uint8Array): void;
  queued(status: QueueStatus): void;
  /** Why the session cannot play by a schema, if it cannot. */
  conflictWith(schema: SchemaDescription): SessionError | undefined;
  /** The socket is gone, and another will be tried. */
  dropped(reason: SessionError): void;
  /** There will be no other socket. */
  ended(reason: SessionError): void;
}

/** A connection to a room that outlives its sockets: it dials, joins, watches and redials. */
export class ReconnectingSocket {
  bytesReceived = 0;
  bytesSent = 0;
  readonly #locator: RoomLocator;
  readonly #dial: Dial;
  readonly #clock: Clock;
  readonly #reconnectMs: number;
  readonly #listener: ConnectionListener;
  #socket: Socket | undefined;
  /** Rises whenever a socket is given up, so that its late callbacks are ignored. */
  #generation = 0;
  #cancelTimer = (): void => {};
  #joinedAtMs: number | undefined;
  #hasHello = false;
  #everHadHello = false;
  #heard = false;
  /** While a large message is on its way, silence until then is no sign of a dead link. */
  #patientUntilMs = -Infinity;
  /** Whether it is between two attempts. */
  #isWaiting = false;
  #attempts = 0;
  #redirects = 0;
  #droppedAtMs = 0;
  /** Whether this socket has heard from a queue. */
  #queued = false;
  /** What the last `transfer` said. It holds only if the server then ends the connection for that reason. */
  #transfer: Transfer | undefined;
  /** How a remembered seat's room closed, for when asking for that room afresh fails too. */
  #missedResult: Json | undefined;

  constructor(
    locator: RoomLocator,
    dial: Dial,
    clock: Clock,
    reconnectMs: number,
    listener: ConnectionListener,
  ) {
    this.#locator = locator;
    this.#dial = dial;
    this.#clock = clock;
    this.#reconnectMs = reconnectMs;
    this.#listener = listener;
    this.#droppedAtMs = clock.now();
  }

  /** Dials, first finding a match if no room was named. */
  open(): void {
    this.close();
    if (this.#locator.needsGuest) return this.#openAfter(this.#locator.becomeGuest());
    const { url, cookie } = this.#locator;
    if (url === undefined) return this.#openAfter(this.#locator.match());
    const generation = this.#generation;
    const current = (): boolean => generation === this.#generation;
    this.#expect(OPEN_TIMEOUT_MS, `${url} did not answer`);
    try {
      this.#socket = this.#dial(url, {
        open: () => current() && this.#join(),
        message: (data) => current() && this.#receive(data),
        close: () =>
          current() &&
          this.#fail(this.#hasHello ? "The connection was lost" : `Cannot reach ${url}`),
      }, cookie);
    } catch (error) {
      this.#fail(`Cannot reach ${url}: ${(error as Error).message}`);
    }
  }

  /** The network has changed, or the device has slept. A socket may be dead and not know it, or a wait be needless. */
  wake(): void {
    if (this.#isWaiting) return this.#redial();
    if (!this.#hasHello) return;
    this.send(PING);
    this.#watch(true, WAKE_MS);
  }

  send(data: string | Uint8Array): void {
    this.bytesSent += data.length;
    this.#socket?.send(data);
  }

  /** Gives up the socket, and any plan to open another. */
  close(): void {
    this.#generation++;
    this.#cancelTimer();
    this.#isWaiting = false;
    this.#socket?.close();
    this.#socket = this.#transfer = undefined;
    this.#hasHello = this.#queued = false;
    this.#patientUntilMs = -Infinity;
  }

  #redial(): void {
    if (!IS_FIREFOX || this.#attempts < 2) return this.open();
    this.close();
    const generation = this.#generation;
    this.#locator.probe().then(
      () => generation === this.#generation && this.open(),
      () => generation === this.#generation && this.#fail("Cannot reach the server"),
    );
  }

  #setOff(): void {
    this.#droppedAtMs = this.#clock.now();
    this.#attempts = this.#redirects = 0;
    this.open();
  }

  #openAfter(step: Promise<void>): void {
    const generation = this.#generation;
    step.then(
      () => generation === this.#generation && this.open(),
      (error) => generation === this.#generation && this.#lose(error, true),
    );
  }

  #join(): void {
    this.#joinedAtMs = this.#clock.now();
    this.#expect(HELLO_TIMEOUT_MS, "The server did not answer the request to join");
    this.send(JSON.stringify(this.#locator.join()));
  }

  #receive(data: string | Uint8Array): void {
    this.#heard = true;
    this.#patientUntilMs = -Infinity;
    // Counting characters is exact for ASCII, and spares encoding every message a second time.
    this.bytesReceived += data.length;
    this.#listener.received(data.length);
    const message = typeof data === "string" ? parseEvent(data) : data;
    if (message === undefined) return this.#fail("The server sent text that is not a SimEvent");
    if (message instanceof Uint8Array) return this.#listener.message(message);
    if (message.type === "hello") return this.#hello(message);
    if (message.type === "nodes") return this.#locator.learn(message.urls);
    if (message.type === "incoming") return this.#allowFor(message.bytes);
    if (message.type === "queue") return this.#progress(message);
    if (message.type === "transfer") {
      const { game, room, url, token } = message;
      return void (this.#transfer = { game, room, url, token });
    }
    if (message.type === "error" && message.fatal) return this.#refused(message);
    // A room whose host is away has no `hello` to give, and the server limits the wait itself.
    if (message.type === "host_changed" && !this.#hasHello) this.#watch(false);
    this.#listener.message(message);
  }

  #hello(hello: HelloEvent): void {
    if (hello.why === "cookie" && this.#locator.mayAskForCookie) {
      this.close();
      // If the cookie cannot be had, the next `hello` says so again and the session watches.
      return this.#openAfter(this.#locator.askForCookie().catch(() => {}));
    }
    const handshakeMs = this.#hasHello ? undefined : this.#clock.now() - this.#joinedAtMs!;
    this.#hasHello = this.#everHadHello = true;
    this.#attempts = this.#redirects = 0;
    this.#locator.arrive(hello);
    this.#watch(false);
    this.#listener.hello(hello, handshakeMs);
  }

  #progress(event: QueueEvent): void {
    const { type: _, token: __, ...status } = event;
    if (!this.#everHadHello) {
      this.#queued = true;
      this.#attempts = this.#redirects = 0;
      this.#locator.enqueue(event);
      this.#watch(false);
    }
    this.#listener.queued(status);
  }

  #refused({ code, message, retry, url, result, schema }: ErrorEvent): void {
    if (code === "schema_mismatch" && this.#locator.waiveSchema()) {
      // Without the server's schema here, it is judged on `hello`.
      const conflict = schema && this.#listener.conflictWith(schema);
      return conflict ? this.#lose(conflict, false) : this.open();
    }
    if (code === "transferred" && this.#transfer) {
      if (this.#locator.follow(this.#transfer)) return this.#setOff();
      const transferred = Object.assign(new SessionError(code, message), {
        transfer: this.#transfer,
        result,
      });
      // A page that has been loaded again asked for this game, and starts afresh in it.
      const startsAfresh = !this.#everHadHello && !this.#locator.travelsTo(this.#transfer.game);
      if (startsAfresh && this.#locator.forgetSeat()) return this.open();
      return this.#lose(transferred, false);
    }
    if (code === "moved" && url !== undefined) {
      try {
        this.#locator.moveTo(url);
      } catch (error) {
        return this.#lose(error as SessionError, false);
      }
      if (!this.#hasHello && this.#redirects++ < REDIRECTS_MAX) return this.open();
    }
    // A node that is cut off from the rest would keep us waiting while the room runs elsewhere.
    if (code === "restarting") this.#locator.tryAnotherServer();
    if (code === "cookie" && this.#locator.mayAskForCookie) {
      this.close();
      return this.#openAfter(this.#locator.askForCookie());
    }
    if (code === "bad_guest" && this.#locator.forgetGuest()) return this.open();
    if (code === "room_exists" && this.#locator.redrawCode()) return this.open();
    // The room closed while the link was down.
    if (code === "bad_token" && result !== undefined && this.#everHadHello) code = "room_closed";
    if (hasLapsed(code) && this.#locator.forgetSeat(true)) {
      this.#missedResult = result;
      return this.open();
    }
    if (code === "no_such_room" && !this.#everHadHello) result = this.#missedResult;
    const reason = Object.assign(new SessionError(code, message), { result });
    this.#lose(reason, retry || code === "moved");
  }

  #allowFor(bytes: number): void {
    this.#patientUntilMs = this.#clock.now() + slowLinkMs(bytes);
    this.#watch(false);
  }

  /** A half-open socket never says so, so silence is probed. Any message counts as an answer. */
  #watch(pinged: boolean, withinMs = SILENCE_MS): void {
    this.#heard = false;
    this.#after(withinMs, () => {
      if (this.#heard) return this.#watch(false);
      if (pinged && this.#clock.now() >= this.#patientUntilMs) { // Dialling a server that is frozen, or whose machine is gone, would wait out a timeout.
        if (this.#hasHello) this.#locator.tryAnotherServer();
        return this.#fail("The server has stopped answering");
      }
      this.send(PING);
      this.#watch(true);
    });
  }

  #fail(message: string): void {
    if (!this.#hasHello) this.#locator.tryAnotherServer();
    this.#lose(new SessionError("socket_failed", message), true);
  }

  #lose(reason: SessionError, retry: boolean): void {
    const now = this.#clock.now();
    const wasUp = this.#hasHello, wasQueued = this.#queued;
    this.close();
    if (wasUp || wasQueued) this.#droppedAtMs = now;
    // A first attempt fails at once, unless it met a node that is stopping or may just have gone.
    const passing = this.#locator.hasOthers || reason.code === "restarting";
    const isKnown = this.#everHadHello || this.#locator.isExpected;
    const persists = isKnown || passing && this.#attempts < FIRST_RETRIES_MAX;
    if (!isKnown) this.#droppedAtMs = now;
    if (!retry || !persists || now - this.#droppedAtMs >= this.#reconnectMs) {
      if (SEAT_GONE.includes(reason.code)) this.#locator.forgetSeat();
      return this.#listener.ended(reason);
    }
    // Clients of a restarted server must not all come back at once; their clocks are noise enough.
    const spread = 0.5 + now * 0.618 % 1 / 2;
    const delayMs = spread * Math.min(BACKOFF_MAX_MS, BACKOFF_FIRST_MS * 2 ** this.#attempts++);
    this.#redirects = 0;
    this.#after(delayMs, () => this.#redial());
    this.#isWaiting = true;
    if (wasUp) this.#listener.dropped(reason);
  }

  #expect(withinMs: number, complaint: string): void {
    this.#after(withinMs, () => this.#fail(complaint));
  }

  #after(delayMs: number, callback: () => void): void {
    this.#cancelTimer();
    this.#cancelTimer = this.#clock.after(delayMs, callback);
  }
}
