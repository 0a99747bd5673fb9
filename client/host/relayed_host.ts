import type { JsonObject } from "../../wire/json.ts";
import { LEAVE, PING } from "../../wire/protocol/client_messages.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { type Format, parseEvent, type SimEvent } from "../../wire/protocol/sim_events.ts";
import {
  decodeToHost,
  encodeFromHost,
  type HostStart,
  TUNNEL_TAG,
} from "../../wire/protocol/tunnel.ts";
import type { Dial, Socket, SocketListener } from "../session_types.ts";
import { HostTunnel } from "./host_tunnel.ts";
import { type HostConfig, HostedGame, type HostRuntime } from "./hosted_game.ts";
import { LoopbackClient } from "./loopback_client.ts";

/** A host's session hears only its own arena, so the host probes the relay itself, this often. */
const PROBE_MS = 2000;
const PROBES_MISSED_MAX = 3;

/** After these there is nothing to come back to. */
const FINAL: readonly string[] = ["kicked", "room_closed", "room_failed"];

/** One socket to the server. */
interface ServerSocket {
  readonly socket: Socket;
  readonly session: SocketListener;
  format?: Format;
  /** What `hosting` said. */
  you?: { readonly player: number; readonly token: string };
  /** Whether the relay has treated it as a guest's. */
  guest?: boolean;
  tunnel?: HostTunnel;
  seat?: LoopbackClient;
  probesMissed: number;
  cancelProbe?: () => void;
}

/**
 * A guest until the relay says `hosting`, and from then on the room's host. Only the relay decides
 * that: an arena whose socket is gone stands still, and is thrown away if the room has moved on.
 */
export class RelayedHost implements HostRuntime {
  #config: HostConfig;
  readonly #dial: Dial;
  readonly #host: "server" | "player";
  #server: ServerSocket | undefined;
  #room: HostedGame | undefined;

  constructor(config: HostConfig, dial: Dial, host: "server" | "player") {
    this.#config = config;
    this.#dial = dial;
    this.#host = host;
  }

  readonly dial: Dial = (url, session, cookie) => {
    const socket = this.#dial(url, {
      open: () => session.open(),
      message: (data) => server === this.#server && this.#fromServer(server, data),
      close: () => {
        this.#closeSocket(server);
        session.close();
      },
    }, cookie);
    const server: ServerSocket = this.#server = { socket, session, probesMissed: 0 };
    return {
      send: (data) => this.#fromSession(server, data),
      close: () => this.#closeSocket(server),
    };
  };

  hostState(): Uint8Array | undefined {
    return this.#room?.hostState();
  }

  closeRoom(): void {
    if (!this.#server?.tunnel) return;
    this.#room?.local.arena.close();
    this.#flush();
  }

  stop(): void {
    this.#room?.local.stop();
    this.#room = undefined;
  }

  #fromSession(server: ServerSocket, data: string | Uint8Array): void {
    if (server.format === undefined) {
      const join: JsonObject = JSON.parse(String(data));
      server.format = join.format as Format;
      // A page whose schema is not the room's can play in it, but not run it.
      if (join.schema === undefined) {
        return server.socket.send(
          JSON.stringify({ ...join, role: join.role === "watch" ? "watch" : "join" }),
        );
      }
      return server.socket.send(JSON.stringify({ ...join, host: this.#host, canHost: true }));
    }
    if (!server.seat) return server.socket.send(data);
    if (data !== LEAVE) return server.seat.receive(data);
    // Whoever hosts next starts from the very last tick.
    this.#room?.local.settle();
    server.tunnel?.flush(true);
    server.socket.send(data);
    this.#forget();
  }

  #fromServer(server: ServerSocket, data: string | Uint8Array): void {
    server.probesMissed = 0;
    if (typeof data !== "string") {
      if (server.you && data[0] === TUNNEL_TAG) this.#fromRelay(server, data);
      else server.session.message(data);
    } else {
      const event = parseEvent(data);
      if (event?.type === "hosting") server.you = event;
      else {
        if (event) this.#observe(server, event);
        server.session.message(data);
      }
    }
  }

  #observe(server: ServerSocket, event: SimEvent): void {
    if (event.type === "hello" || event.type === "host_changed") {
      // The room is another's, so whatever this program had of it is out of date.
      server.guest = true;
      this.#config = { ...this.#config, hostState: undefined };
      this.#forget();
    } else if (event.type === "error" && FINAL.includes(event.code)) this.#forget();
    // The program that has the seat now may share this storage, so nothing more is saved.
    else if (event.type === "error" && event.code === "replaced") this.stop();
  }

  #fromRelay(server: ServerSocket, frame: Uint8Array): void {
    for (const item of decodeToHost(frame)) {
      if (item[0] === "start") this.#start(server, item[1]);
      else server.tunnel?.handle(item);
    }
    server.tunnel?.flush();
    this.#room?.local.reschedule();
  }

  /** Carries on with the game that is still running here, or starts the one that is named. */
  #start(server: ServerSocket, start: HostStart): void {
    if (!this.#room?.continues(start)) {
      this.stop();
      try {
        this.#room = new HostedGame(this.#config, start, server.you!.player, {
          tunnel: () => this.#server?.tunnel,
          flush: () => this.#flush(),
        });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return this.#decline(server, error);
      }
      this.#config = { ...this.#config, hostState: undefined };
    }
    const { local, ending } = this.#room;
    if (ending) return server.socket.send(encodeFromHost([ending]));
    server.tunnel = new HostTunnel(server.socket, local);
    server.tunnel.handle(["start", start]);
    this.#attachOwnClient(server);
  }

  #decline(server: ServerSocket, why: Refusal): void {
    // With a bad saved state the seat is kept, so that the host can come back with a good one.
    server.socket.send(
      encodeFromHost([why.code === "bad_host_state" ? ["declined"] : ["ended", true]]),
    );
    // A guest who cannot take over reconnects, and is a guest still if another can.
    const refusal = new Refusal(why.code, why.message, { retry: server.guest === true });
    server.session.message(JSON.stringify(refusal.toEvent(true)));
  }

  #attachOwnClient(server: ServerSocket): void {
    const { player, token } = server.you!;
    const you = { player, token, name: server.tunnel!.nameOf(player) };
    server.seat = new LoopbackClient(
      this.#room!.local,
      { format: server.format!, you },
      server.session,
    );
    this.#probe(server);
  }

  #probe(server: ServerSocket): void {
    server.cancelProbe = this.#config.clock.after(PROBE_MS, () => {
      if (server.probesMissed++ < PROBES_MISSED_MAX) {
        server.socket.send(PING);
        return this.#probe(server);
      }
      this.#closeSocket(server);
      server.session.close();
    });
  }

  #flush(): void {
    const server = this.#server;
    server?.tunnel?.flush();
    server?.seat?.flush();
  }

  #closeSocket(server: ServerSocket): void {
    if (server !== this.#server) return;
    server.cancelProbe?.();
    if (server.seat) {
      server.seat.detach();
      server.tunnel?.close();
      this.#room?.local.settle();
      server.tunnel?.flush(true);
    }
    this.#server = undefined;
    server.socket.close();
  }

  #forget(): void {
    this.#room?.forget();
    this.#room = undefined;
  }
}
