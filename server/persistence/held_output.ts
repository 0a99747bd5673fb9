import type { Connection } from "../../wire/protocol/connection.ts";

/** Keeps back what a room sends until what it shows has been stored. */
export class HeldOutput {
  #holding = false;
  /** An item with no data is a close. */
  #queue: { connection: Connection; data?: string | Uint8Array; errorCode?: string }[] = [];
  #covered = 0;

  /** A connection whose sends, and whose close, wait in order while the room is held. */
  wrap(connection: Connection): Connection {
    return {
      send: (data, errorCode) => {
        if (!this.#holding) return connection.send(data, errorCode);
        const kept = typeof data === "string" ? data : data.slice();
        this.#queue.push({ connection, data: kept, errorCode });
      },
      close: () => {
        if (this.#holding) this.#queue.push({ connection });
        else connection.close();
      },
      get backlog() {
        return connection.backlog;
      },
    };
  }

  hold(): void {
    this.#holding = true;
  }

  /** All that is held so far is covered by the write that is starting. */
  cover(): void {
    this.#covered = this.#queue.length;
  }

  /** Sends what the last write covered, and goes on holding. */
  releaseCovered(): void {
    for (const { connection, data, errorCode } of this.#queue.splice(0, this.#covered)) {
      if (data === undefined) connection.close();
      else connection.send(data, errorCode);
    }
    this.#covered = 0;
  }

  /** Sends everything, and stops holding. */
  release(): void {
    this.cover();
    this.releaseCovered();
    this.#holding = false;
  }

  /** Forgets the messages that were held, which will now never be true. */
  discard(): void {
    this.#queue = this.#queue.filter(({ data }) => data === undefined);
    this.release();
  }
}
