import type { Json } from "../../wire/json.ts";
import { type JoinMessage, parseMessage, readJoin } from "../../wire/protocol/client_messages.ts";
import { closeWithError, type Connection, Refusal } from "../../wire/protocol/connection.ts";
import { tooSlow } from "../base/limits.ts";
import { refusalFor } from "../base/refusals.ts";
import type { Runtime } from "../base/runtime.ts";
import type { SessionCookies } from "../net/cookie.ts";
import type { Peer } from "../net/peer.ts";
import type { Receiver } from "../net/transport.ts";
import { type Forward, sendTransfer } from "../persistence/forwards.ts";

/** What a socket belongs to once it has joined: a room, or the replays. */
export interface SocketOwner<Client> {
  /** Whether it ticks often, and acts on binary messages only when it ticks. */
  readonly ticking?: boolean;
  receive(client: Client, data: string | Uint8Array, arrivedAtMs?: number): void;
  disconnect(client: Client): void;
}

/** One client's socket, and the handshake that takes it into a live room or a replay. */
export class ClientSocket implements Receiver {
  #state: "awaiting_join" | "joining" | "joined" | "closed" = "awaiting_join";
  #owner: SocketOwner<unknown> | undefined;
  #client: { readonly hosting: boolean } | undefined;
  #onJoin!: (join: JoinMessage) => Promise<void>;
  #cancelTimeout: (() => void) | undefined;
  /** What it sent between `join` and being let in. */
  #early: (string | Uint8Array)[] = [];
  #earlyBytes = 0;

  /** It is in `group` until it closes. */
  constructor(
    public connection: Connection,
    public peer: Peer,
    readonly url: URL,
    readonly group: Set<ClientSocket>,
    readonly runtime: Runtime,
    private readonly cookies?: SessionCookies,
  ) {
    group.add(this);
  }

  get open(): boolean {
    return this.#state !== "closed";
  }

  get hosting(): boolean {
    return this.#client?.hosting === true;
  }

  get ticking(): boolean {
    return this.#owner?.ticking === true;
  }

  /** Waits for `join`, unless its URL `implied` one. `onJoin` is to {@link enter} or to reject. */
  handshake(onJoin: (join: JoinMessage) => Promise<void>, implied?: JoinMessage): void {
    const { clock, limits } = this.runtime;
    this.#onJoin = onJoin;
    if (implied) return this.#join(implied);
    this.#cancelTimeout = clock.after(limits.joinMs, () => {
      this.refuse(tooSlow('Send {"type": "join"}', "joinMs", limits));
    });
  }

  /** Hands the socket to its owner, unless it has closed. Throws what `admit` throws. */
  enter<Client extends { hosting: boolean }>(
    owner: SocketOwner<Client>,
    admit: (connection: Connection) => Client,
  ): void {
    if (this.#state !== "joining") return;
    this.#client = admit(this.connection);
    this.#owner = owner;
    this.#state = "joined";
    for (const data of this.#early.splice(0)) this.receive(data);
  }

  receive(data: string | Uint8Array, arrivedAtMs?: number): void {
    try {
      if (this.#state === "joined") this.#owner!.receive(this.#client, data, arrivedAtMs);
      else if (this.#state === "joining") this.#keepEarly(data);
      else if (this.#state === "awaiting_join") {
        const { messageDepth } = this.runtime.limits;
        const message = typeof data === "string" ? parseMessage(data, messageDepth) : undefined;
        if (message?.type === "join") return this.#join(readJoin(message));
        throw new Refusal("bad_message", 'The first message must be {"type": "join"}');
      }
    } catch (error) {
      this.refuse(error);
    }
  }

  closed(): void {
    const joined = this.#state === "joined";
    this.#state = "closed";
    this.#early = [];
    this.#cancelTimeout?.();
    this.group.delete(this);
    try {
      if (joined) this.#owner!.disconnect(this.#client);
    } catch (error) {
      this.runtime.log.error("A room failed to let a connection go", { error });
    }
  }

  /** Tells the client why, if it is still there, and closes. */
  refuse(error: unknown): void {
    closeWithError(this.connection, refusalFor(error, this.runtime.log));
    this.closed();
  }

  /** Tells a client that has not been let in where its seat is, and closes. */
  transfer(to: Forward, result?: Json): void {
    sendTransfer(this.connection, to, this.peer.publicUrl, result);
    this.closed();
  }

  #join(join: JoinMessage): void {
    this.#cancelTimeout?.();
    this.#state = "joining";
    const session = this.peer.session ?? this.cookies?.verify(join.session);
    if (session) this.peer = { ...this.peer, session };
    this.#onJoin(join).catch((error) => this.refuse(error));
  }

  #keepEarly(data: string | Uint8Array): void {
    const { earlyMessages, earlyBytes } = this.runtime.limits;
    this.#earlyBytes += data.length;
    if (this.#early.push(data) <= earlyMessages && this.#earlyBytes <= earlyBytes) return;
    const limit = `${earlyMessages} messages (earlyMessages) or ${earlyBytes} bytes (earlyBytes)`;
    throw new Refusal("rate_limited", `A client may send at most ${limit} before hello`);
  }
}
