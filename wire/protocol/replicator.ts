/**
 * Action packets, repeated while bytes remain:
 *
 * ```text
 * varint frame, varint count, then count x (u8 type, u32 length, payload)
 * ```
 *
 * @module
 */
import type { ActionLog } from "./action_log.ts";
import { BitReader, BitWriter, malformed } from "../bits.ts";

/** How actions of some family become payloads, and back. */
export interface ActionCodec<Action, Sender> {
  /** Writes the payload and gives the type. */
  write(out: BitWriter, action: Action): number;
  /** Gives `undefined` for a type that it does not know. */
  read(type: number, payload: BitReader, sender: Sender): Action | undefined;
}

/** One packet's frame, and those of its actions that the reader knows. */
export interface ReceivedFrame<Action> {
  readonly frame: number;
  readonly actions: Action[];
}

/** Far beyond any real tick, and low enough that arithmetic on frames stays exact. */
export const FRAME_MAX = 2 ** 40;
const ACTION_HEAD_BYTES = 5;
const payload = new BitWriter();

/** Moves actions between peers. It knows no transport: it writes bytes and is handed bytes. */
export class Replicator<Action, Sender = void> {
  readonly #codec: ActionCodec<Action, Sender>;
  readonly #itemsMax: number;

  /** `itemsMax` caps the packets, and the actions, in one message. */
  constructor(codec: ActionCodec<Action, Sender>, itemsMax: number) {
    this.#codec = codec;
    this.#itemsMax = itemsMax;
  }

  /** Packs a range of frames for one peer. It writes nothing if nothing is in scope. */
  pack(
    out: BitWriter,
    log: ActionLog<Action, unknown>,
    first: number,
    last: number,
    inScope: (action: Action) => boolean = () => true,
  ): void {
    for (const { frame, actions } of log.range(first, last)) {
      const sent = actions.filter(inScope);
      if (sent.length === 0) continue;
      out.varint(frame);
      out.varint(sent.length);
      for (const action of sent) {
        out.bits(this.#codec.write(payload.reset(), action), 8);
        const bytes = payload.view();
        out.bits(bytes.length, 32);
        out.raw(bytes);
      }
    }
  }

  /**
   * Unpacks a message for the caller to order and apply. `sender` comes from the connection, never
   * from the bytes. Throws a `WireError`, and gives nothing, if any part is wrong.
   */
  defer(bytes: Uint8Array, sender: Sender): ReceivedFrame<Action>[] {
    const from = new BitReader(bytes);
    const frames: ReceivedFrame<Action>[] = [];
    for (let total = 0, packets = 0, previous = 0; from.remaining > 0;) {
      const frame = from.varint();
      if (frame > FRAME_MAX) throw malformed(`the impossible frame ${frame}`);
      if (frame < previous) throw malformed(`frame ${frame} after frame ${previous}`);
      const count = from.varint();
      if (count * ACTION_HEAD_BYTES * 8 > from.remaining) {
        throw malformed(`a count of ${count} actions, and too few bytes for them`);
      }
      total += count;
      if (total > this.#itemsMax || ++packets > this.#itemsMax) {
        throw malformed(`more than ${this.#itemsMax} packets or actions`);
      }
      if (frames.length === 0 || frame > previous) frames.push({ frame, actions: [] });
      const { actions } = frames.at(-1)!;
      for (let i = 0; i < count; i++) {
        const type = from.bits(8);
        const action = this.#codec.read(type, from.part(from.bits(32)), sender);
        if (action !== undefined) actions.push(action);
      }
      previous = frame;
    }
    return frames;
  }

  /** Unpacks a message and applies it at once, signalling each frame when all of it is applied. */
  execute(
    bytes: Uint8Array,
    sender: Sender,
    apply: (action: Action, frame: number) => void,
    applied?: (frame: number) => void,
  ): void {
    for (const { frame, actions } of this.defer(bytes, sender)) {
      for (const action of actions) apply(action, frame);
      applied?.(frame);
    }
  }
}
