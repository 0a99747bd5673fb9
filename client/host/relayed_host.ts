import { LEAVE, PING } from "../../wire/protocol/client_messages.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { JsonObject } from "../../wire/json.ts";
import { type Format, parseEvent, type SimEvent } from "../../wire/protocol/sim_events.ts";
import {
  type Charter,
  decodeToHost,
  encodeFromHost,
  TUNNEL_TAG,
} from "../../wire/protocol/tunnel.ts";
import type { Dial, Socket, SocketListener } from "../session_types.ts";
import type { Home, HomeSetting } from "./host_runtime.ts";
import { HostedGame } from "./hosted_game.ts";
import { OwnSeat } from "./loopback_client.ts";
import { Uplink } from "./host_tunnel.ts";

/** A host's session hears only its own arena, so the host probes the relay itself, this often. */
const PROBE_MS = 2000;
const PROBES_MISSED_MAX = 3;
const HOSTING = '{"type":"hosting"';
/** After these there is nothing to come back to. */
const FINAL: readonly string[] = ["kicked", "room_closed", "room_failed"];

/** One socket to the server. */
interface Line {
  readonly socket: Socket;
  readonly session: SocketListener;
  format?: Format;
  /** What `hosting` said. */
  you?: { readonly player: number; readonly token: string };
  /** Whether the relay has treated it as a guest's. */
  guest?: boolean;
  uplink?: Uplink;
  seat?: OwnSeat;
  probesMissed: number;
  cancelProbe?: () => void;
}

/**
 * A guest until the relay says `hosting`, and from then on the room's host. Only the relay decides
 * that: an arena whose socket is gone stands still, and is thrown away if the room has moved on.
 */
export class RelayedHome implements Home {
  #setting: HomeSetting;
  readonly #dial: Dial;
  readonly #host: "server" | "player";
  #line: Line | undefined;
  #room: HostedGame | undefined;

  constructor(setting: HomeSetting, dial: Dial, host: "server" | "player") {
    this.#setting = setting;
    this.#dial = dial;
    this.#host = host;
  }

  readonly dial: Dial = (url, session, cookie) => {
    const socket = this.#dial(url, {
      open: () => session.open(),
      message: (data) => line === this.#line && this.#fromServer(line, data),
      close: () => {
        this.#hangUp(line);
        session.close();
      },
    }, cookie);
    const line: Line = this.#line = { socket, session, probesMissed: 0 };
    return { send: (data) => this.#fromSession(line, data), close: () => this.#hangUp(line) };
  };

  hostState(): Uint8Array | undefined {
    return this.#room?.hostState();
  }

  closeRoom(): void {
    if (!this.#line?.uplink) return;
    this.#room?.local.arena.close();
    this.#flush();
  }

  stop(): void {
    this.#room?.local.stop();
    this.#room = undefined;
  }

  #fromSession(line: Line, data: string | Uint8Array): void {
    if (line.format === undefined) {
      const join: JsonObject = JSON.parse(String(data));
      line.format = join.format as Format;
      return line.socket.send(JSON.stringify({ ...join, host: this.#host, canHost: true }));
    }
    if (!line.seat) return line.socket.send(data);
    if (data !== LEAVE) return line.seat.receive(data);
    // Whoever hosts next starts from the very last tick.
    this.#room?.local.settle();
    line.uplink?.flush(true);
    line.socket.send(data);
    this.#forget();
  }

  #fromServer(line: Line, data: string | Uint8Array): void {
    line.probesMissed = 0;
    if (typeof data !== "string") {
      if (line.you && data[0] === TUNNEL_TAG) this.#fromRelay(line, data);
      else line.session.message(data);
    } else {
      // A guest's messages are many, and its session is about to parse them anyway.
      const skipped = line.guest && !line.you && !data.startsWith(HOSTING);
      const event = skipped ? undefined : parseEvent(data);
      if (event?.type === "hosting") line.you = event;
      else {
        if (event) this.#overhear(line, event);
        line.session.message(data);
      }
    }
  }

  #overhear(line: Line, event: SimEvent): void {
    if (event.type === "hello" || event.type === "host_changed") {
      // The room is another's, so whatever this program had of it is out of date.
      line.guest = true;
      this.#setting = { ...this.#setting, hostState: undefined };
      this.#forget();
    } else if (event.type === "error" && FINAL.includes(event.code)) this.#forget();
    // The program that has the seat now may share this storage, so nothing more is saved.
    else if (event.type === "error" && event.code === "replaced") this.stop();
  }

  #fromRelay(line: Line, frame: Uint8Array): void {
    for (const item of decodeToHost(frame)) {
      if (item[0] === "start") this.#start(line, item[1]);
      else line.uplink?.obey(item);
    }
    line.uplink?.flush();
    this.#room?.local.reschedule();
  }

  /** Carries on with the game that is still running here, or takes up the charter's. */
  #start(line: Line, charter: Charter): void {
    if (!this.#room?.continues(charter)) {
      this.stop();
      try {
        this.#room = new HostedGame(this.#setting, charter, line.you!.player, {
          uplink: () => this.#line?.uplink,
          flush: () => this.#flush(),
        });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return this.#decline(line, error);
      }
      this.#setting = { ...this.#setting, hostState: undefined };
    }
    const { local, ending } = this.#room;
    if (ending) return line.socket.send(encodeFromHost([ending]));
    line.uplink = new Uplink(line.socket, local);
    line.uplink.obey(["start", charter]);
    this.#sitDown(line);
  }

  #decline(line: Line, why: Refusal): void {
    // With a bad saved state the seat is kept, so that the host can come back with a good one.
    line.socket.send(
      encodeFromHost([why.code === "bad_host_state" ? ["declined"] : ["ended", true]]),
    );
    // A guest who cannot take over reconnects, and is a guest still if another can.
    const refusal = new Refusal(why.code, why.message, { retry: line.guest === true });
    line.session.message(JSON.stringify(refusal.toEvent(true)));
  }

  #sitDown(line: Line): void {
    const { player, token } = line.you!;
    const you = { player, token, name: line.uplink!.nameOf(player) };
    line.seat = new OwnSeat(this.#room!.local, { format: line.format!, you }, line.session);
    this.#probe(line);
  }

  #probe(line: Line): void {
    line.cancelProbe = this.#setting.clock.after(PROBE_MS, () => {
      if (line.probesMissed++ < PROBES_MISSED_MAX) {
        line.socket.send(PING);
        return this.#probe(line);
      }
      this.#hangUp(line);
      line.session.close();
    });
  }

  #flush(): void {
    const line = this.#line;
    line?.uplink?.flush();
    line?.seat?.flush();
  }

  #hangUp(line: Line): void {
    if (line !== this.#line) return;
    line.cancelProbe?.();
    if (line.seat) {
      line.seat.detach();
      line.uplink?.close();
      this.#room?.local.settle();
      line.uplink?.flush(true);
    }
    this.#line = undefined;
    line.socket.close();
  }

  #forget(): void {
    this.#room?.forget();
    this.#room = undefined;
  }
}
