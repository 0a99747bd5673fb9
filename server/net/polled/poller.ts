import type { Clock } from "../../../wire/clock.ts";
import { Epoll } from "./epoll.ts";
import {
  EPOLLERR,
  EPOLLET,
  EPOLLHUP,
  EPOLLIN,
  EPOLLOUT,
  EPOLLRDHUP,
  type Libc,
  MSG_DONTWAIT,
  MSG_NOSIGNAL,
  O_CLOEXEC,
  POLLIN,
  SHUT_WR,
} from "./libc.ts";
import { SocketReader } from "./socket_reader.ts";

/** Sockets that are busy are read this often and no more. Deno's timers add about a millisecond. */
const BUSY_INTERVAL_MS = 2;
/** The longest that a deferred socket goes unread, if no room ticks. */
const DEFERRED_MAX_MS = 1000;

/** Bits that say what a socket waits for. */
export const READABLE = EPOLLIN;
export const WRITABLE = EPOLLOUT;
/** With `READABLE` alone: it need not wake the process, and is read at the next {@link Poller.poll}. */
export const DEFERRED = 1 << 16;

/** Level-triggered, each poll would look again at every socket that the last one read. */
const DEFERRED_EVENTS = EPOLLIN | EPOLLRDHUP | EPOLLET;

/** What is told of a socket's events. */
export interface SocketListener {
  /**
   * The first `length` bytes are lent for the call. They came after `sinceMs`, and the last of them
   * at `arrivedAtMs`, which is NaN if the kernel did not say.
   */
  read(bytes: Uint8Array, length: number, sinceMs: number, arrivedAtMs: number): void;
  /** The peer will send no more. */
  ended(): void;
  writable(): void;
  /** The socket is broken, or shut both ways. It must be closed. */
  destroy(): void;
}

/** What a connection asks of the operating system. */
export interface Sockets {
  /** Sets what a socket waits for. False if it cannot be watched. */
  watch(fd: number, interest: number): boolean;
  /** Gives how many bytes the kernel took. */
  write(fd: number, bytes: Uint8Array): number;
  /** Ends the stream to the peer. */
  shutdown(fd: number): void;
  close(fd: number): void;
}

/**
 * Watches sockets that the event loop does not have. Waking the process costs more than reading
 * dozens of sockets, so those whose messages wait for a tick are read only when rooms tick. The rest
 * are waited for on another thread, and so an idle server sleeps.
 */
export class Poller implements Sockets {
  readonly #libc: Libc;
  readonly #clock: Pick<Clock, "now">;
  readonly #reader: SocketReader;
  readonly #prompt: Epoll;
  readonly #deferred: Epoll;
  /** An eventfd that ends the other thread's wait. */
  readonly #stop: number;
  /** By descriptor. */
  readonly #listeners: (SocketListener | undefined)[] = [];
  readonly #sets: (Epoll | undefined)[] = [];
  #polledAtMs: number;
  #polledLately = false;
  #fallback: ReturnType<typeof setInterval> | undefined;
  #waiting: Promise<void> | undefined;
  #closed = false;

  constructor(libc: Libc, clock: Pick<Clock, "now">) {
    this.#libc = libc;
    this.#clock = clock;
    this.#polledAtMs = clock.now();
    this.#reader = new SocketReader(libc);
    this.#prompt = new Epoll(libc);
    this.#deferred = new Epoll(libc);
    this.#stop = libc.eventfd(0, O_CLOEXEC);
    if (this.#stop < 0) throw new Error("eventfd failed");
  }

  /** Takes a connected TCP socket, which then waits for nothing until it is told to. */
  add(fd: number, listener: SocketListener): void {
    this.#listeners[fd] = listener;
    this.#reader.enableTimestamps(fd);
  }

  watch(fd: number, interest: number): boolean {
    const set = interest & DEFERRED ? this.#deferred : this.#prompt;
    this.#unwatch(fd);
    if (!set.add(fd, interest & DEFERRED ? DEFERRED_EVENTS : interest)) return false;
    this.#sets[fd] = set;
    if (set === this.#prompt) this.#waiting ??= this.#servePrompt();
    else this.#fallback ??= setInterval(() => this.#pollIfOverdue(), DEFERRED_MAX_MS / 2);
    return true;
  }

  write(fd: number, bytes: Uint8Array): number {
    return Math.max(
      0,
      this.#libc.send(fd, bytes, BigInt(bytes.length), MSG_DONTWAIT | MSG_NOSIGNAL),
    );
  }

  shutdown(fd: number): void {
    this.#libc.shutdown(fd, SHUT_WR);
  }

  close(fd: number): void {
    // Closing alone would leave it in its set while a child process that is starting has a copy.
    this.#unwatch(fd);
    this.#listeners[fd] = undefined;
    this.#libc.close(fd);
  }

  /** Sees to every socket that is ready. */
  poll(): void {
    const sinceMs = this.#polledAtMs;
    this.#polledAtMs = this.#clock.now();
    this.#polledLately = true;
    this.#dispatch(this.#deferred, sinceMs);
    this.#dispatch(this.#prompt, sinceMs);
  }

  /** Frees its own descriptors. Every socket must have been closed. */
  async stop(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#fallback);
    this.#libc.eventfd_write(this.#stop, 1n);
    await this.#waiting;
    this.#prompt.close();
    this.#deferred.close();
    this.#libc.close(this.#stop);
  }

  #unwatch(fd: number): void {
    this.#sets[fd]?.delete(fd);
    this.#sets[fd] = undefined;
  }

  #pollIfOverdue(): void {
    if (!this.#polledLately) this.poll();
    this.#polledLately = false;
    if (this.#deferred.size > 0) return;
    clearInterval(this.#fallback);
    this.#fallback = undefined;
  }

  async #servePrompt(): Promise<void> {
    // Two of `struct pollfd`. An epoll descriptor is readable while any in its set is ready.
    const either = new Int32Array(new ArrayBuffer(16));
    either.set([this.#prompt.fd, POLLIN, this.#stop, POLLIN]);
    for (let busy = false; !this.#closed;) {
      const startMs = performance.now();
      if (busy) await new Promise((resolve) => setTimeout(resolve, BUSY_INTERVAL_MS));
      else await this.#libc.poll(either, 2n, -1);
      const soon: boolean = busy || performance.now() - startMs < BUSY_INTERVAL_MS;
      busy = this.#dispatch(this.#prompt, this.#polledAtMs) > 0 && soon;
    }
  }

  /** Gives how many sockets were ready. */
  #dispatch(set: Epoll, sinceMs: number): number {
    const reader = this.#reader, count = set.collect();
    if (count === 0) return 0;
    const nowMs = this.#clock.now();
    reader.markTime();
    for (let index = 0; index < count; index++) {
      const fd = set.fdAt(index), events = set.eventsAt(index);
      // An earlier socket's message may have closed this one. Its number is not reused so soon.
      const listener = this.#listeners[fd];
      if (!listener) continue;
      try {
        const length = events & EPOLLIN ? reader.read(fd) : -1;
        if (length > 0) {
          // The kernel's clock can be set, so its word counts only within what is known here.
          const arrivedAtMs = Math.min(nowMs, Math.max(sinceMs, nowMs - reader.ageMs));
          listener.read(reader.bytes, length, sinceMs, arrivedAtMs);
        } else if (events & (EPOLLERR | EPOLLHUP)) listener.destroy();
        else if (length === 0) listener.ended();
        if (events & EPOLLOUT) listener.writable();
        // No new edge would come for the rest of its bytes, or for the end of its stream.
        const unfinished = events !== EPOLLIN || length < 0 || length === reader.bytes.length;
        if (
          unfinished && this.#sets[fd] === this.#deferred && !this.watch(fd, READABLE | DEFERRED)
        ) {
          listener.destroy();
        }
      } catch (error) {
        // A fault in serving one socket must not leave the others unread. This has it logged.
        listener.destroy();
        void Promise.reject(error);
      }
    }
    return count;
  }
}
