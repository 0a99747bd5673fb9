import type { Notice } from "./session_types.ts";

/** Notices that one `for await` may fall behind by. Past it they give way to one full update. */
const NOTICE_QUEUE_MAX = 1024;

type NoticeListener = (notice: Notice) => void;

/** Hands a session's notices to its listeners and iterators. */
export class Notices {
  readonly #listeners = new Set<NoticeListener>();
  readonly #snapshot: () => Notice;
  readonly #waiting: Notice[] = [];
  /**
   * Notices wait while one is being handed out, so that all listeners get them in one order, and at
   * first, until the program has had its turn to listen.
   */
  #held = true;
  #ended = false;
  #last: Notice | undefined;

  /** `snapshot` gives the whole mirror as a full update. */
  constructor(snapshot: () => Notice) {
    this.#snapshot = snapshot;
  }

  listen(listener: NoticeListener): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Hands out what is waiting. */
  release(): void {
    this.#held = true;
    for (const notice of this.#waiting) this.#handOut(notice);
    this.#waiting.length = 0;
    this.#held = false;
  }

  /** Nothing follows a disconnection, even if a listener caused it halfway through a broadcast. */
  tell(notice: Notice): void {
    if (this.#ended) return;
    this.#ended = notice.type === "disconnected";
    this.#waiting.push(notice);
    if (!this.#held) this.release();
  }

  #handOut(notice: Notice): void {
    if (notice.type === "disconnected") this.#last = notice;
    for (const listener of [...this.#listeners]) {
      try {
        if (this.#listeners.has(listener)) listener(notice);
      } catch (error) {
        // Reported as uncaught, without leaving the session halfway through a broadcast.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }

  /** A full update, then every notice from now on, ending with the disconnection. */
  iterate(): AsyncIterableIterator<Notice> {
    let queue = [this.#snapshot(), ...(this.#last ? [this.#last] : [])];
    const waiting: ((result: IteratorResult<Notice>) => void)[] = [];
    let done = false;
    const serve = (): void => {
      while (waiting.length > 0 && (done || queue.length > 0)) {
        const value = done ? undefined : queue.shift();
        waiting.shift()!(value ? { value } : { value, done: true });
        if (value?.type === "disconnected") finish();
      }
    };
    const stop = this.listen((notice) => {
      if (queue.length >= NOTICE_QUEUE_MAX) {
        queue = notice.type === "update" ? [this.#snapshot()] : [this.#snapshot(), notice];
      } else queue.push(notice);
      serve();
    });
    const finish = (): void => {
      done = true;
      stop();
    };
    return {
      [Symbol.asyncIterator]() {
        return this;
      },
      next: () =>
        new Promise((resolve) => {
          waiting.push(resolve);
          serve();
        }),
      return() {
        finish();
        serve();
        return Promise.resolve({ value: undefined, done: true });
      },
    };
  }
}
