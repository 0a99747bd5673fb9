import type { Attachment, Identity } from "../../arena/venue.ts";
import type { ClientMessage } from "../../wire/client_messages.ts";
import { type Connection, dismiss, Refusal } from "../../wire/connection.ts";
import { encodeFromHost, type FromHost, type ToHost } from "../../wire/tunnel.ts";
import type { Socket } from "../session_types.ts";
import type { LocalArena } from "./local_arena.ts";

/** This much may be on its way to the relay before any of it counts as a backlog. */
const IN_FLIGHT_BYTES = 256 << 10;
/** Items are sent in messages of about this size at most, well under the relay's limit. */
const MESSAGE_BYTES = 1 << 20;

interface Channel {
  readonly connection: Connection;
  readonly attachment: Attachment;
  backlog: number;
}

/** The host's end of one tunnel: its guests' connections, all on one socket to the relay. */
export class Uplink {
  readonly #socket: Socket;
  readonly #local: LocalArena;
  readonly #channels = new Map<number, Channel>();
  /** By seat: who the relay says holds it. */
  readonly #people = new Map<number, { readonly name: string; readonly ticket: number }>();
  #queue: FromHost[] = [];
  #checkpoint: Uint8Array | undefined;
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
  obey(item: ToHost): void {
    const { arena } = this.#local;
    switch (item[0]) {
      case "start":
        for (const person of item[1].people) this.#people.set(person.player, person);
        return arena.reseat(item[1].people);
      case "seat":
        this.#people.set(item[1].player, item[1]);
        return arena.seat(item[1].player, item[1].name, item[1].data);
      case "unseat":
        this.#people.delete(item[1]);
        return arena.unseat(item[1]);
      case "attach": {
        // The relay fills in the true identity as `hello` passes.
        const [, channel, player, format] = item;
        const you = player === null ? null : { player, name: this.nameOf(player), token: "" };
        return this.#attach(channel, you ? { format, you } : { format, you, why: "watch" });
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
  }

  /** Only the newest is sent, ahead of what is queued: the relay never shows more than it holds. */
  pushCheckpoint(bytes: Uint8Array): void {
    this.#checkpoint = bytes;
  }

  /** A checkpoint waits out a backlog, unless this is the host's `last` word. */
  flush(last = false): void {
    if (this.#checkpoint && (last || this.#backlog === 0)) {
      this.#queue.unshift(["checkpoint", this.#checkpoint]);
      this.#checkpoint = undefined;
    }
    const { tick, locked } = this.#local.arena;
    // The tick is only for the lobby's list, so it need not be sent each time.
    const status = `${locked} ${Math.ceil(tick / 16)}`;
    if (status !== this.#status) this.#queue.unshift(["status", tick, locked]);
    this.#status = status;
    let batch: FromHost[] = [];
    let bytes = 0;
    for (const [index, item] of this.#queue.entries()) {
      batch.push(item);
      bytes += item[0] === "send" ? item[2].length : item[0] === "checkpoint" ? item[1].length : 0;
      if (bytes < MESSAGE_BYTES && index < this.#queue.length - 1) continue;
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

  #attach(id: number, identity: Identity): void {
    // A guest is behind if either leg is.
    const backlog = (): number => this.#backlog + (this.#channels.get(id)?.backlog ?? 0);
    const connection: Connection = {
      send: (data) => this.push(["send", id, data.slice()]),
      close: () => {
        this.push(["close", id]);
        this.#detach(id);
      },
      get backlog() {
        return backlog();
      },
    };
    this.#channels.set(id, {
      connection,
      attachment: this.#local.arena.attach(connection, identity),
      backlog: 0,
    });
  }

  #detach(id: number): void {
    this.#channels.get(id)?.attachment.detach();
    this.#channels.delete(id);
  }

  #receive(channel: Channel | undefined, message: ClientMessage | Uint8Array): void {
    try {
      channel?.attachment.receive(message, this.#local.nowMs);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      dismiss(channel!.connection, error);
    }
  }
}
