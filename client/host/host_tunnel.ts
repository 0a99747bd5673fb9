import type { Viewer } from "../../arena/replication/viewer.ts";
import type { ViewerIdentity } from "../../arena/room/backend.ts";
import type { ClientMessage } from "../../wire/protocol/client_messages.ts";
import { closeWithError, type Connection, Refusal } from "../../wire/protocol/connection.ts";
import {
  BATCH_BYTES,
  CHECKPOINT_BYTES_MAX,
  encodeFromHost,
  type FromHost,
  type HostStart,
  type ToHost,
  type TunnelPerson,
  weigh,
} from "../../wire/protocol/tunnel.ts";
import type { Socket } from "../session_types.ts";
import type { LocalArena } from "./local_arena.ts";
import { isWorldSerial } from "../../arena/sim/occupants.ts";
import { REVISION } from "../../wire/protocol/sim_events.ts";

/** This much may be on its way to the relay before any of it counts as a backlog. */
const IN_FLIGHT_BYTES = 256 << 10;

interface Channel {
  readonly viewer: Viewer;
  backlog: number;
}

/** The host's end of one tunnel: its guests' connections, all on one socket to the relay. */
export class HostTunnel {
  readonly #socket: Socket;
  readonly #local: LocalArena;
  readonly #channels = new Map<number, Channel>();
  /** By seat: who the relay says holds it. */
  readonly #people = new Map<number, TunnelPerson>();
  #queue: FromHost[] = [];
  #checkpoint: Uint8Array | undefined;
  #warned = false;
  #status = "";
  #sentBytes = 0;
  #receivedBytes = 0;

  constructor(socket: Socket, local: LocalArena) {
    this.#socket = socket;
    this.#local = local;
  }

  /** The name of the person in a seat. */
  nameOf(player: number): string {
    return this.#people.get(player)?.name ?? "";
  }

  /** Does what the relay says. */
  handle(item: ToHost): void {
    const { arena } = this.#local;
    switch (item[0]) {
      case "start":
        return this.#start(item[1]);
      case "seat":
        if (this.#register(item[1])) arena.seat(item[1]);
        return;
      case "unseat":
        // If the game has just kicked them, the seat is no longer theirs to empty.
        if (this.#people.delete(item[1])) arena.unseat(item[1]);
        return;
      case "attach": {
        // The relay fills in the true identity as `hello` passes.
        const [, channel, player, format, asked = 1] = item;
        const revision = Math.min(asked, REVISION);
        if (player !== null && !this.#people.has(player)) return;
        const you = player === null ? null : { player, name: this.nameOf(player), token: "" };
        return this.#attach(
          channel,
          you ? { format, revision, you } : { format, revision, you, why: "watch" },
        );
      }
      case "detach":
        return this.#detach(item[1]);
      case "message":
        return this.#receive(this.#channels.get(item[1]), item[2] as ClientMessage | Uint8Array);
      case "backlog": {
        const channel = this.#channels.get(item[1]);
        if (channel) channel.backlog = item[2];
        return;
      }
      case "received":
        this.#receivedBytes = item[1];
        return;
      case "command":
        try {
          return arena.command(item[1], item[2]);
        } catch (error) {
          return console.warn(`The server sent a command that the game cannot take: ${error}`);
        }
    }
  }

  push(item: FromHost): void {
    this.#queue.push(item);
  }

  kicked(player: number, reason: string): void {
    const person = this.#people.get(player);
    if (person) this.push(["kicked", person.ticket, reason.slice(0, 256)]);
    this.#people.delete(player);
  }

  /** Only the newest is sent. It goes first, so that no guest sees a move that a new host would lack. */
  pushCheckpoint(bytes: Uint8Array): void {
    if (bytes.length <= CHECKPOINT_BYTES_MAX) this.#checkpoint = bytes;
    else if (!this.#warned) {
      this.#warned = true;
      console.warn(
        `The relay keeps no checkpoint over ${CHECKPOINT_BYTES_MAX} bytes for migration`,
      );
    }
  }

  /** A checkpoint waits out a backlog, unless this is the host's `last` message. */
  flush(last = false): void {
    if (this.#checkpoint && (last || this.#backlog === 0)) {
      this.#queue.unshift(["checkpoint", this.#checkpoint]);
      this.#checkpoint = undefined;
    }
    const { tick, locked, keptSeats } = this.#local.arena;
    // The tick is only for the lobby's list, so it need not be sent each time.
    const status = `${locked} ${keptSeats} ${Math.ceil(tick / 16)}`;
    if (status !== this.#status) this.#queue.unshift(["status", tick, locked, keptSeats]);
    this.#status = status;
    let batch: FromHost[] = [];
    let bytes = 0;
    for (const [index, item] of this.#queue.entries()) {
      batch.push(item);
      bytes += weigh(item);
      if (bytes < BATCH_BYTES && index < this.#queue.length - 1) continue;
      const message = encodeFromHost(batch);
      this.#sentBytes += message.length;
      this.#socket.send(message);
      [batch, bytes] = [[], 0];
    }
    this.#queue = [];
  }

  /** The socket is gone, and every guest with it. */
  close(): void {
    for (const channel of this.#channels.keys()) this.#detach(channel);
  }

  get #backlog(): number {
    return Math.max(0, this.#sentBytes - this.#receivedBytes - IN_FLIGHT_BYTES);
  }

  #start({ people, newcomers }: HostStart): void {
    const { arena } = this.#local;
    const seated = people.filter((person) => this.#register(person)).map((person) => {
      // A host that knew no occupants left this checkpoint, so the world has numbered its people.
      const holder = arena.worldState.seat(person.player)?.player;
      const carriedOver = holder?.bot === false && isWorldSerial(holder.occupant) &&
        !newcomers.includes(person.player);
      return carriedOver ? { ...person, occupant: undefined } : person;
    });
    arena.reseat(seated);
  }

  /** Says whether the game has this seat: a relay with no code may have been told of more. */
  #register(person: TunnelPerson): boolean {
    const { seats } = this.#local.arena;
    this.#people.set(person.player, person);
    if (person.player >= seats) this.kicked(person.player, `This game has only ${seats} seats`);
    return person.player < seats;
  }

  #attach(id: number, identity: ViewerIdentity): void {
    // A guest is behind if either leg is.
    const backlog = (): number => this.#backlog + (this.#channels.get(id)?.backlog ?? 0);
    let open = true;
    const connection: Connection = {
      send: (data) => {
        if (open) this.push(["send", id, data.slice()]);
      },
      close: () => {
        if (!open) return;
        open = false;
        this.push(["close", id]);
        this.#detach(id);
      },
      get backlog() {
        return backlog();
      },
    };
    this.#channels.set(id, {
      viewer: this.#local.arena.attach(connection, identity),
      backlog: 0,
    });
  }

  #detach(id: number): void {
    const channel = this.#channels.get(id);
    if (channel) this.#local.arena.detach(channel.viewer);
    this.#channels.delete(id);
  }

  #receive(channel: Channel | undefined, message: ClientMessage | Uint8Array): void {
    try {
      if (channel) this.#local.arena.receive(channel.viewer, message, this.#local.nowMs);
    } catch (error) {
      // Whatever a guest's message sets off must cost that guest alone.
      const unread = new Refusal("bad_message", "The host could not read your message");
      closeWithError(channel!.viewer.connection, error instanceof Refusal ? error : unread);
    }
  }
}
