import { type Connection, sendEvent } from "../../wire/protocol/connection.ts";

/** A client's connection, which follows the room's first message with the other nodes' URLs. */
export class NodeListNotifier implements Connection {
  /** Whether a room has let the client in. Nobody else may be told where that room goes. */
  admitted = false;

  constructor(readonly inner: Connection, readonly otherUrls: () => string[]) {}

  get backlog(): number {
    return this.inner.backlog;
  }

  send(data: string | Uint8Array, errorCode?: string): void {
    this.inner.send(data, errorCode);
    if (this.admitted || errorCode !== undefined) return;
    this.admitted = true;
    this.tellNodes();
  }

  close(): void {
    this.inner.close();
  }

  /** Tells the client where else to ask for its room, should this node die. */
  tellNodes(): void {
    if (!this.admitted) return;
    sendEvent(this.inner, { type: "nodes", urls: this.otherUrls() });
  }
}
