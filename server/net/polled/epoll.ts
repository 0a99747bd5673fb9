import {
  EPOLL_CTL_ADD,
  EPOLL_CTL_DEL,
  EVENT_DATA,
  EVENT_WORDS,
  type Libc,
  O_CLOEXEC,
} from "./libc.ts";

/** A set of descriptors that says which of them are ready. */
export class Epoll {
  readonly fd: number;
  size = 0;
  readonly #libc: Libc;
  readonly #change = new Int32Array(new ArrayBuffer(EVENT_WORDS * 4));
  #ready = new Int32Array(EVENT_WORDS * 64);

  constructor(libc: Libc) {
    this.#libc = libc;
    this.fd = libc.epoll_create1(O_CLOEXEC);
    if (this.fd < 0) throw new Error("epoll_create1 failed");
  }

  /** False if the kernel refused, for want of memory or by its `max_user_watches`. */
  add(fd: number, events: number): boolean {
    this.#change[0] = events;
    this.#change[EVENT_DATA] = fd;
    if (this.#libc.epoll_ctl(this.fd, EPOLL_CTL_ADD, fd, this.#change) < 0) return false;
    this.size++;
    return true;
  }

  delete(fd: number): void {
    this.#libc.epoll_ctl(this.fd, EPOLL_CTL_DEL, fd, this.#change);
    this.size--;
  }

  /** Finds all that are ready now, and gives how many. */
  collect(): number {
    const { size } = this;
    if (size === 0) return 0;
    if (this.#ready.length < size * EVENT_WORDS) {
      this.#ready = new Int32Array(2 * size * EVENT_WORDS);
    }
    return Math.max(0, this.#libc.epoll_wait(this.fd, this.#ready, size, 0));
  }

  fdAt(index: number): number {
    return this.#ready[index * EVENT_WORDS + EVENT_DATA];
  }

  eventsAt(index: number): number {
    return this.#ready[index * EVENT_WORDS];
  }

  close(): void {
    this.#libc.close(this.fd);
  }
}
