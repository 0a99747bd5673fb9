import { Buffer } from "node:buffer";
import { frameOf, writeHeader } from "../frames.ts";

const BATCH_BYTES = 128 << 10;
/** A longer message is written at once, from a buffer that can be kept if the peer is slow. */
const BATCHED_LENGTH_MAX = 8 << 10;
const HEADER_BYTES_MAX = 4;

export interface FrameWriter {
  /** Writes whole frames. If they are `lent`, whatever it keeps of them it must copy. */
  write(frames: Uint8Array, lent: boolean): void;
  destroy(): void;
}

/**
 * Holds the frames of all sockets until the code that is running returns. Ticks then run together
 * with their caches warm, and so do the writes, with one for a socket's consecutive messages.
 */
export class WriteBatch {
  readonly #buffer = Buffer.allocUnsafeSlow(BATCH_BYTES);
  readonly #memory = this.#buffer.buffer;
  readonly #writers: (FrameWriter | undefined)[] = [];
  /** Where each writer's frames start, and so where those before them end. */
  readonly #offsets: number[] = [0];
  #count = 0;
  #flushed = 0;
  #scheduled = false;
  /** Still set afterwards if the watchdog stopped a tick in the middle of a write. */
  #writing: FrameWriter | undefined;

  add(writer: FrameWriter, opcode: number, data: string | Uint8Array): void {
    if (data.length > BATCHED_LENGTH_MAX) {
      this.flush();
      const frame = frameOf(opcode, data);
      this.#writing = writer;
      writer.write(frame, false);
      this.#writing = undefined;
      return;
    }
    const isText = typeof data === "string";
    const length = isText ? Buffer.byteLength(data) : data.length;
    if (this.#offsets[this.#count] + HEADER_BYTES_MAX + length > BATCH_BYTES) this.flush();
    if (!this.#scheduled) {
      queueMicrotask(this.#flushScheduled);
      this.#scheduled = true;
    }
    const count = this.#count;
    const start = writeHeader(this.#buffer, this.#offsets[count], opcode, length);
    if (isText) this.#buffer.write(data, start);
    else this.#buffer.set(data, start);
    // The frame counts only from here, since the watchdog can stop a tick at any call above.
    const index = count > this.#flushed && this.#writers[count - 1] === writer ? count - 1 : count;
    this.#writers[index] = writer;
    this.#offsets[index + 1] = start + length;
    this.#count = index + 1;
  }

  flush(): void {
    // How much of that write was sent is not known, so its client must reconnect.
    this.#writing?.destroy();
    this.#writing = undefined;
    while (this.#flushed < this.#count) {
      const writer = this.#writing = this.#writers[this.#flushed]!;
      const index = this.#flushed++, start = this.#offsets[index];
      this.#writers[index] = undefined;
      writer.write(new Uint8Array(this.#memory, start, this.#offsets[index + 1] - start), true);
      this.#writing = undefined;
    }
    this.#count = this.#flushed = 0;
  }

  readonly #flushScheduled = (): void => {
    this.#scheduled = false;
    this.flush();
  };
}
