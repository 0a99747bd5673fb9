import type { Viewer } from "../../arena/replication/viewer.ts";
import type { ViewerIdentity } from "../../arena/room/backend.ts";
import { parseMessage } from "../../wire/protocol/client_messages.ts";
import { closeWithError, type Refusal } from "../../wire/protocol/connection.ts";
import type { SocketListener } from "../session_types.ts";
import type { LocalArena } from "./local_arena.ts";
import { REVISION } from "../../wire/protocol/sim_events.ts";

/** The host's own connection to its arena: the same messages as a guest's, with no network. */
export class LoopbackClient {
  readonly #local: LocalArena;
  readonly #session: SocketListener;
  readonly #viewer: Viewer;
  readonly #queue: (string | Uint8Array)[] = [];
  #attached = true;
  readonly #connection = {
    send: (data: string | Uint8Array): void => void this.#queue.push(data.slice()),
    close: (): void => this.detach(),
    backlog: 0,
  };

  constructor(local: LocalArena, identity: ViewerIdentity, session: SocketListener) {
    this.#local = local;
    this.#session = session;
    this.#viewer = local.arena.attach(this.#connection, { ...identity, revision: REVISION });
    local.reschedule();
  }

  /** Takes a message from the host's session. */
  receive(data: string | Uint8Array): void {
    if (!this.#attached) return;
    this.#local.arena.receive(
      this.#viewer,
      typeof data === "string" ? parseMessage(data) : data,
      this.#local.nowMs,
    );
    this.#local.reschedule();
    if (this.#queue.length > 0) this.#local.flushSoon();
  }

  /** Hands the session what the arena has sent it. Never call it from inside the arena's turn. */
  flush(): void {
    // One at a time: a listener may close the room, whose final messages must stay in order.
    while (this.#queue.length > 0) this.#session.message(this.#queue.shift()!);
  }

  /** Ends the session, at the next flush. */
  closeWithError(why: Refusal): void {
    closeWithError(this.#connection, why);
  }

  detach(): void {
    if (this.#attached) this.#local.arena.detach(this.#viewer);
    this.#attached = false;
    this.#local.reschedule();
  }
}
