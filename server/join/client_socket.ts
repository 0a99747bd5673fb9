import type { JoinRequest } from "../../arena/room/room_types.ts";
import type { JoinMessage } from "../../wire/protocol/client_messages.ts";
import type { Clock } from "../../wire/clock.ts";
import { closeWithError, type Connection, Refusal } from "../../wire/protocol/connection.ts";
import { tooSlow } from "../base/limits.ts";
import type { Logger } from "../base/log.ts";
import type { Peer } from "../net/peer.ts";
import { refusalFor } from "../base/refusals.ts";
import type { HostedRoom } from "../rooms/hosted_room.ts";
import {
  type Entrant,
  type EntryServices,
  joinOfMessage,
  joinOfWatchUrl,
  letIn,
  readTarget,
  type Target,
} from "./join_room.ts";
import type { Receiver } from "../net/transport.ts";

export interface VisitServices extends EntryServices {
  readonly clock: Clock;
  readonly log: Logger;
  /** Every visit that has not ended. */
  readonly visits: Set<ClientSocket>;
}

/** One socket's life: it waits for `join`, waits to be let in, then belongs to a room. */
export class ClientSocket implements Receiver, Entrant {
  readonly peer: Peer;
  readonly #connection: Connection;
  readonly #services: VisitServices;
  /** Where messages go in the present stage; nowhere once the visit has ended. */
  #stage: Receiver | undefined;
  #early: (string | Uint8Array)[] = [];

  constructor(connection: Connection, peer: Peer, services: VisitServices) {
    this.peer = peer;
    this.#connection = connection;
    this.#services = services;
  }

  get present(): boolean {
    return this.#stage !== undefined;
  }

  get hosting(): boolean {
    return this.#stage?.hosting === true;
  }

  start(url: URL): void {
    this.#services.visits.add(this);
    try {
      const target = readTarget(url, this.#services.registry);
      if (target.route === "watch") this.#awaitEntry(target, joinOfWatchUrl(url));
      else this.#awaitJoin(target);
    } catch (error) {
      this.refuse(error);
    }
  }

  receive(data: string | Uint8Array, nowMs?: number): void {
    try {
      this.#stage?.receive(data, nowMs);
    } catch (error) {
      this.refuse(error);
    }
  }

  closed(): void {
    const stage = this.#stage;
    this.#stage = undefined;
    this.#services.visits.delete(this);
    try {
      stage?.closed();
    } catch (error) {
      this.#services.log.error("A room failed to let a connection go", { error });
    }
  }

  /** Tells the client why, and ends the visit. */
  refuse(error: unknown): void {
    closeWithError(this.#connection, refusalFor(error, this.#services.log));
    this.closed();
  }

  enter(room: HostedRoom, admission: JoinRequest): void {
    if (!this.present) return;
    this.#stage = room.admit(this.#connection, admission);
    for (const data of this.#early.splice(0)) this.receive(data);
  }

  #awaitJoin(target: Target): void {
    const { clock, limits } = this.#services;
    const cancel = clock.after(limits.joinMs, () => {
      this.refuse(tooSlow('Send {"type": "join"}', "joinMs", limits));
    });
    this.#stage = {
      receive: (data) => {
        cancel();
        this.#awaitEntry(target, joinOfMessage(data, limits.messageDepth));
      },
      closed: cancel,
    };
  }

  #awaitEntry(target: Target, join: JoinMessage): void {
    const { earlyMessages, earlyBytes } = this.#services.limits;
    let bytes = 0;
    this.#stage = {
      receive: (data) => {
        bytes += data.length;
        if (this.#early.push(data) <= earlyMessages && bytes <= earlyBytes) return;
        const limit =
          `${earlyMessages} messages (earlyMessages) or ${earlyBytes} bytes (earlyBytes)`;
        throw new Refusal("rate_limited", `A client may send at most ${limit} before hello`);
      },
      closed: () => this.#early = [],
    };
    letIn(this, target, join, this.#services).catch((error) => this.refuse(error));
  }
}
