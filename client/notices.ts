import type { Notice } from "./session_types.ts";

/** Notices that one `for await` may fall behind by. Past it they give way to one full update. */
export const NOTICE_QUEUE_MAX = 1024;

type Listener = (notice: Notice) => void;

/** Hands a session's notices to its listeners and iterators. */
export class Notices {
  readonly #listeners = new Set<Listener>();
  readonly #snapshot: () => Notice;
  /** What came with the handshake, kept until the program has had its turn to listen. */
  #held: Notice[] | undefined = [];
  #last: Notice | undefined;

  /** `snapshot` gives the whole mirror as a full update. */
  constructor(snapshot: () => Notice) {
    this.#snapshot = snapshot;
  }

  listen(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  release(): void {
    const held = this.#held;
    this.#held = undefined;
    if (held) { for (const notice of held) this.tell(notice); }
  }

  tell(notice: Notice): void {
    if (this.#held) return void this.#held.push(notice);
    if (notice.type === "disconnected") this.#last = notice;
    for (const listener of this.#listeners) {
      try {
        listener(notice);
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
