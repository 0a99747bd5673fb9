import type { ClientSocket, SocketOwner } from "./client_socket.ts";
import { PONG } from "../../wire/protocol/sim_events.ts";
import { readRoomQuery, type RoomList, type RoomQuery } from "../matchmaking/room_list.ts";
import type { Runtime } from "../base/runtime.ts";
import { readJoin } from "../../wire/protocol/client_messages.ts";

const ROUND_MS = 500;
/** The time that one round may take. Queries that it does not reach come first in the next. */
const ROUND_BUDGET_MS = 10;
/** A follower who is sent nothing else is sent a `pong` this often, so that it can tell a dead link. */
const KEEPALIVE_MS = 5000;

interface Follower {
  readonly socket: ClientSocket;
  readonly hosting: false;
  readonly search: string;
  /** The page that it has, less its ticks. */
  shown: string | undefined;
  sentAtMs: number;
}

/** Keeps sockets told of one page of the room list. Those with the same query share its making. */
export class RoomFeed implements SocketOwner<Follower> {
  /** By query, those served longest ago first. */
  readonly #groups = new Map<
    string,
    { readonly query: RoomQuery; readonly followers: Set<Follower> }
  >();
  #cancelRound: (() => void) | undefined;
  #running = false;

  constructor(private readonly list: RoomList, private readonly runtime: Runtime) {}

  /** Throws a `Refusal` if its URL has a bad query. */
  add(socket: ClientSocket): void {
    const { search, searchParams } = socket.url, query = readRoomQuery(searchParams);
    const follower: Follower = {
      socket,
      hosting: false,
      search,
      shown: undefined,
      sentAtMs: -Infinity,
    };
    socket.handshake(() => Promise.resolve(socket.enter(this, () => follower)), readJoin({}));
    if (!this.#groups.has(search)) this.#groups.set(search, { query, followers: new Set() });
    this.#groups.get(search)!.followers.add(follower);
    if (!this.#running) void this.#run();
  }

  receive(): void {}

  disconnect(follower: Follower): void {
    const { followers } = this.#groups.get(follower.search)!;
    followers.delete(follower);
    if (followers.size === 0) this.#groups.delete(follower.search);
    if (this.#groups.size === 0) this.#cancelRound?.();
  }

  async #run(): Promise<void> {
    const { clock, log } = this.runtime;
    this.#running = true;
    while (this.#groups.size > 0) {
      await this.#round().catch((error) =>
        log.warn("The room list cannot be sent", { why: error.message })
      );
      const { promise, resolve } = Promise.withResolvers<void>();
      const cancel = clock.after(this.#groups.size > 0 ? ROUND_MS : 0, resolve);
      this.#cancelRound = () => (cancel(), resolve());
      await promise;
    }
    this.#running = false;
  }

  async #round(): Promise<void> {
    const pageOf = await this.list.pages();
    const { clock } = this.runtime, nowMs = clock.now();
    for (const [search, group] of [...this.#groups]) {
      if (clock.now() - nowMs > ROUND_BUDGET_MS) return;
      const page = pageOf(group.query);
      // Ticks change all the time, and are not worth a message.
      const shown = JSON.stringify([page.rooms.map((room) => ({ ...room, tick: 0 })), page.next]);
      let text: string | undefined;
      for (const follower of group.followers) {
        const { connection } = follower.socket, isCurrent = follower.shown === shown;
        if (connection.backlog > 0 || isCurrent && nowMs - follower.sentAtMs < KEEPALIVE_MS) {
          continue;
        }
        connection.send(isCurrent ? PONG : text ??= JSON.stringify({ type: "rooms", ...page }));
        Object.assign(follower, { shown, sentAtMs: nowMs });
      }
      if (this.#groups.delete(search)) this.#groups.set(search, group);
    }
  }
}
