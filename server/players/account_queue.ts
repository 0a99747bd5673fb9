import { Refusal } from "../../wire/protocol/connection.ts";

/** Jobs of one account that may wait. */
const WAITING_MAX = 256;

/** Runs the jobs of each account one after another. */
export class AccountQueue {
  readonly #queues = new Map<string, { last: Promise<unknown>; length: number }>();

  async run<T>(account: string, job: () => Promise<T>): Promise<T> {
    const queue = this.#queues.get(account) ?? { last: Promise.resolve(), length: 0 };
    if (queue.length >= WAITING_MAX) {
      throw new Refusal(
        "profile_unavailable",
        `${WAITING_MAX} requests are already waiting for this profile`,
        { retry: true },
      );
    }
    this.#queues.set(account, queue);
    queue.length++;
    try {
      return await (queue.last = queue.last.then(job, job));
    } finally {
      if (--queue.length === 0) this.#queues.delete(account);
    }
  }
}
