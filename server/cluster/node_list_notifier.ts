import type { Connection } from "../../wire/protocol/connection.ts";
import type { NodesEvent } from "../../wire/protocol/sim_events.ts";
import type { Peer } from "../net/peer.ts";

/** A client's connection, which follows the room's first message with the other nodes' URLs. */
export class NodeListNotifier implements Connection {
  /** Whether a room has let the client in. Nobody else may be told where that room goes. */
  admitted = false;
  readonly #inner: Connection;
  readonly #others: (peer: Peer) => string[];

  constructor(
    inner: Connection,
    readonly peer: Peer,
    readonly url: URL,
    others: (peer: Peer) => string[],
  ) {
    this.#inner = inner;
    this.#others = others;
  }

  get backlog(): number {
    return this.#inner.backlog;
  }

  send(data: string | Uint8Array): void {
    this.#inner.send(data);
    if (this.admitted || typeof data === "string" && data.startsWith('{"type":"error"')) return;
    this.admitted = true;
    this.tellNodes();
  }

  close(): void {
    this.#inner.close();
  }

  /** Tells the client where else to ask for its room, should this node die. */
  tellNodes(): void {
    if (!this.admitted) return;
    const event: NodesEvent = { type: "nodes", urls: this.#others(this.peer) };
    this.#inner.send(JSON.stringify(event));
  }
}
