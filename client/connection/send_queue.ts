import {
  CLIENT_ACTIONS_MAX,
  type ClientRequest,
  requestReplicator,
} from "../../wire/protocol/action_codecs.ts";
import { ActionLog } from "../../wire/protocol/action_log.ts";
import { BitWriter } from "../../wire/bits.ts";
import type { Data } from "../../wire/schema/codec.ts";
import { sameJson } from "../../wire/json.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import type { Replicator } from "../../wire/protocol/replicator.ts";
import type { Format } from "../../wire/protocol/sim_events.ts";

/** Held input is repeated this often. The server lets go of it after a second of silence. */
export const HEARTBEAT_MS = 400;

/** Room is kept in each message for an input, an acknowledgement and a request to resynchronise. */
const QUEUED_ACTIONS_MAX = CLIENT_ACTIONS_MAX - 3;
/** A view delay within this of the last one sent is not worth an entry in the journal. */
const DELAY_SLACK_MS = 4;
const packet = new BitWriter();

/** What the client has to say, gathered into at most one message a tick. */
export class SendQueue {
  /** The input that the server was last sent, and so is holding. */
  held: Data;
  /** While true nothing is acknowledged, since an old tick would make the server hold back. */
  awaitingHello = false;
  readonly #format: Format;
  readonly #send: (data: string | Uint8Array) => void;
  readonly #replicator: Replicator<ClientRequest>;
  #queued: ClientRequest[] = [];
  #delayMs = 0;
  #inputAtMs = -Infinity;
  #ackAtMs = -Infinity;
  #acknowledged = 0;
  readonly #ackTicks: number;

  constructor(layout: Layout, format: Format, send: (data: string | Uint8Array) => void) {
    this.held = layout.input.initial;
    this.#format = format;
    this.#send = send;
    this.#replicator = requestReplicator(layout);
    this.#ackTicks = 2 * HEARTBEAT_MS / layout.tickMs;
  }

  /** Queues a request, unless too many are waiting. */
  push(request: ClientRequest): boolean {
    if (request.type === "action" && this.#queued.length >= QUEUED_ACTIONS_MAX) return false;
    this.#queued.push(request);
    return true;
  }

  /** Queues an input if it differs from the held one, or if that is due to be repeated. */
  offerInput(input: Data, delayMs: number, nowMs: number): void {
    if (nowMs - this.#inputAtMs < HEARTBEAT_MS && sameJson(this.held, input)) return;
    if (Math.abs(delayMs - this.#delayMs) > DELAY_SLACK_MS) {
      this.#delayMs = Math.max(0, Math.round(delayMs));
    }
    this.held = input;
    this.#inputAtMs = nowMs;
    this.#queued.push({ type: "input", input, delayMs: this.#delayMs });
  }

  /** Queues an acknowledgement if one is due. It rides along with other requests where it can. */
  offerAck(tick: number, nowMs: number): void {
    if (this.awaitingHello) return;
    const inputIsComing = nowMs - this.#inputAtMs < HEARTBEAT_MS;
    const aloneMs = inputIsComing ? Infinity : HEARTBEAT_MS + 50;
    const gapMs = this.#queued.length > 0 ? HEARTBEAT_MS / 2 : aloneMs;
    // After a stall, the server sends nothing until it hears that the client has caught up.
    if (nowMs - this.#ackAtMs < gapMs && tick - this.#acknowledged < this.#ackTicks) return;
    this.#ackAtMs = nowMs;
    this.#acknowledged = tick;
    this.#queued.push({ type: "ack", tick });
  }

  /** Sends what is queued, for the server's tick `frame`. Says whether there was anything. */
  flush(frame: number): boolean {
    const requests = this.#queued;
    if (requests.length === 0) return false;
    this.#queued = [];
    if (this.#format === "plain") {
      for (const request of requests) {
        const named = request.type === "action" && { action: undefined, name: request.action.name };
        this.#send(JSON.stringify({ ...request, ...named }));
      }
      return true;
    }
    const log = new ActionLog<ClientRequest>();
    for (const request of requests) log.add(frame, request);
    this.#replicator.pack(packet.reset(), log, frame, frame);
    this.#send(packet.view().slice());
    return true;
  }
}
