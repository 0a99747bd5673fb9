/** Codes that are counted apart. Metrics make labels of them, which must stay few. */
const CODES_MAX = 64;

/** What has passed a server's gateway since it started. */
export class TrafficCounters {
  /** WebSocket payloads. Text that is sent counts by its characters, which is exact for ASCII. */
  bytesReceived = 0;
  bytesSent = 0;
  messagesReceived = 0;
  messagesSent = 0;
  readonly #refusals = new Map<string, number>();

  /** By code: every `error` that a client was given, over HTTP or a socket, but for those that only end a transfer. */
  get refusals(): ReadonlyMap<string, number> {
    return this.#refusals;
  }

  refused(code: string): void {
    if (code === "transferred") return;
    const key = this.#refusals.has(code) || this.#refusals.size < CODES_MAX ? code : "other";
    this.#refusals.set(key, (this.#refusals.get(key) ?? 0) + 1);
  }
}
