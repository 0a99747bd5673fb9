import { Refusal } from "../../wire/connection.ts";
import type { JsonObject } from "../../wire/json.ts";
import type { Format } from "../../wire/sim_events.ts";
import { type Charter, decodeToHost, TUNNEL_TAG } from "../../wire/tunnel.ts";
import type { Dial, Socket, SocketListener } from "../session_types.ts";
import { type Home, type HomeSetting, isLeave } from "./home.ts";
import { HostStore } from "./host_store.ts";
import { LocalArena } from "./local_arena.ts";
import { OwnSeat } from "./own_seat.ts";
import { Uplink } from "./uplink.ts";

/** A host's session hears only its own arena, so the host probes the relay itself, this often. */
const PROBE_MS = 2000;
const PROBES_MISSED_MAX = 3;
const PING = JSON.stringify({ type: "ping" });

/** One socket to the server. */
interface Line {
  readonly socket: Socket;
  readonly session: SocketListener;
  format?: Format;
  /** What `hosting` said. */
  you?: { readonly player: number; readonly token: string };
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
  readonly #setting: HomeSetting;
  readonly #dial: Dial;
  readonly #host: "server" | "player";
  #hostState: Uint8Array | undefined;
  #line: Line | undefined;
  #room:
    | { readonly local: LocalArena; readonly label: string; readonly store: HostStore }
    | undefined;

  constructor(setting: HomeSetting, dial: Dial, host: "server" | "player") {
    this.#setting = setting;
    this.#dial = dial;
    this.#host = host;
    this.#hostState = setting.hostState;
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
    return this.#room?.local.settle();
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
    if (!isLeave(data)) return line.seat.receive(data);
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
    } else if (data.startsWith('{"type":"hosting"')) {
      line.you = JSON.parse(data);
    } else {
      // The room has another host now, or has ended.
      if (data.startsWith('{"type":"hello"') || data.includes('"code":"room_closed"')) {
        this.#forget();
      }
      line.session.message(data);
    }
  }

  #fromRelay(line: Line, frame: Uint8Array): void {
    try {
      for (const item of decodeToHost(frame)) {
        if (item[0] === "start") {
          line.uplink = new Uplink(line.socket, this.#take(item[1], line.you!.player));
        }
        line.uplink?.obey(item);
        if (item[0] === "start") this.#sitDown(line);
      }
      line.uplink?.flush();
      this.#room?.local.reschedule();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // With a bad saved state the seat is kept, so that the host can come back with a good one.
      if (error.code !== "bad_host_state") line.socket.send(JSON.stringify({ type: "leave" }));
      line.session.message(JSON.stringify(error.toEvent(true)));
    }
  }

  /** The arena for a charter: the one still running, or one from the freshest checkpoint there is. */
  #take(charter: Charter, hostPlayer: number): LocalArena {
    const { game, clock, entropy, storage } = this.#setting;
    const { id, instance, term, begun, migration } = charter;
    const label = `${instance}:${term}`;
    if (this.#room?.label === label) return this.#room.local;
    this.stop();
    const store = new HostStore(storage, game.schema.name, id);
    const checkpoint = this.#hostState ?? store.load(label) ?? charter.checkpoint;
    if (begun && !checkpoint) {
      throw new Refusal(
        "bad_host_state",
        "Cannot resume hosting: no saved state was found or given",
      );
    }
    // If it is damaged, the next try falls back on the relay's; if not, it is saved again at once.
    if (!this.#hostState) store.clear();
    const origin = { creation: charter, instance, checkpoint, hostPlayer };
    const local = new LocalArena(game, origin, clock, entropy, {
      saved: (bytes) => {
        store.save(label, bytes);
        if (migration) this.#line?.uplink?.pushCheckpoint(bytes);
      },
      event: ({ id, name, data, tick }) =>
        this.#line?.uplink?.push(["event", id.slice(instance.length + 1), name, data, tick]),
      kicked: (player, reason) => this.#line?.uplink?.kicked(player, reason),
      ended: ({ code, extra }) => {
        store.clear();
        this.#line?.uplink?.push(["ended", code === "room_failed", extra.result ?? null]);
      },
      flush: () => this.#flush(),
    });
    if (checkpoint) store.save(label, checkpoint);
    this.#hostState = undefined;
    this.#room = { local, label, store };
    return local;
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
      line.uplink?.flush();
    }
    this.#line = undefined;
    line.socket.close();
  }

  #forget(): void {
    this.#room?.store.clear();
    this.stop();
  }
}
