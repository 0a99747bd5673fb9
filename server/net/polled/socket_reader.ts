import { CLOCK_REALTIME, type Libc, MSG_DONTWAIT, SO_TIMESTAMPNS, SOL_SOCKET } from "./libc.ts";

/** The most that one socket is read at a time, so that no peer keeps the others waiting. */
const READ_BYTES = 64 << 10;

// One block of memory holds all that `recvmsg` is pointed at. These are offsets in 32-bit words.
/** `struct msghdr`, which starts the block. */
const MESSAGE = { iov: 4, iovLength: 6, control: 8, controlLength: 10 };
/** `struct iovec`. */
const IOV = 14;
/** `struct cmsghdr`, followed by a `struct timespec`. */
const CONTROL = 18;
const CONTROL_BYTES = 32;
const STAMP = CONTROL + 4;
const PAYLOAD = 32;

const ON = Int32Array.of(1);

/** Reads sockets into one buffer, with the time at which the kernel received the bytes. */
export class SocketReader {
  /** What the last {@link read} gave. */
  readonly bytes: Uint8Array;
  readonly #libc: Libc;
  readonly #words = new Uint32Array(PAYLOAD + READ_BYTES / 4);
  readonly #message = new Uint8Array(this.#words.buffer);
  /** A `struct timespec`. */
  readonly #mark = new Uint32Array(new ArrayBuffer(16));

  constructor(libc: Libc) {
    this.#libc = libc;
    const { buffer } = this.#words;
    this.bytes = new Uint8Array(buffer, PAYLOAD * 4);
    // V8 never moves the contents of an ArrayBuffer.
    const base = Deno.UnsafePointer.value(Deno.UnsafePointer.of(buffer));
    const longs = new BigUint64Array(buffer);
    longs[MESSAGE.iov / 2] = base + BigInt(IOV * 4);
    longs[MESSAGE.iovLength / 2] = 1n;
    longs[MESSAGE.control / 2] = base + BigInt(CONTROL * 4);
    longs[IOV / 2] = base + BigInt(PAYLOAD * 4);
    longs[IOV / 2 + 1] = BigInt(READ_BYTES);
  }

  /** How long before the last {@link markTime} the newest bytes read came. NaN if the kernel did not say. */
  get ageMs(): number {
    const words = this.#words, mark = this.#mark;
    if (words[MESSAGE.controlLength] < CONTROL_BYTES) return NaN;
    return (mark[0] - words[STAMP]) * 1000 + (mark[2] - words[STAMP + 2]) / 1e6;
  }

  /** Asks the kernel to note when this socket's bytes arrive. */
  enableTimestamps(fd: number): void {
    this.#libc.setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPNS, ON, ON.byteLength);
  }

  /** Reads the clock of the kernel's timestamps. */
  markTime(): void {
    this.#libc.clock_gettime(CLOCK_REALTIME, this.#mark);
  }

  /** Gives how many bytes were read: 0 at the end of the stream, and -1 if there were none. */
  read(fd: number): number {
    this.#words[MESSAGE.controlLength] = CONTROL_BYTES;
    return this.#libc.recvmsg(fd, this.#message, MSG_DONTWAIT);
  }
}
