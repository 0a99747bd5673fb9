import type { PlaybackControl, PlaybackStatus } from "../../wire/protocol/api_types.ts";
import { parseMessage } from "../../wire/protocol/client_messages.ts";
import type { Connection } from "../../wire/protocol/connection.ts";
import { type Format, PONG } from "../../wire/protocol/sim_events.ts";
import type { AnyRules, Game } from "../game/game.ts";
import { Broadcaster } from "../replication/broadcaster.ts";
import { BACKLOG_LIMITS, Viewer } from "../replication/viewer.ts";
import type { ViewerIdentity } from "../room/backend.ts";
import { readControl } from "./controls.ts";
import { Cursor } from "./cursor.ts";
import type { Recording } from "./recording.ts";
import type { SeatHolder } from "../sim/occupants.ts";
import { copyJson } from "../../wire/json.ts";
import { withOpenSight } from "../replication/sight.ts";
import type { Data } from "../../wire/schema/codec.ts";

const STATUS_EVERY_MS = 250;
/** A replay that the server cannot run at its speed slows down, rather than owe more than this. */
const BEHIND_MAX_MS = 250;
/** Each seek ends in a `hello`, which is costly, so they come no closer together than this. */
const SEEK_GAP_MS = 50;

/** How a recording is to be shown. */
export interface PlaybackOptions {
  readonly format: Format;
  readonly revision?: number;
  /** Whether the game's code is not that which played the match. */
  readonly otherCode: boolean;
  /** Whether `view` is to find every `player.data` null, as it would in a published file. */
  readonly hidePlayerData?: boolean;
}

type Position = { readonly tick: number; readonly timeMs: number };

/**
 * Shows one connection a recording, as a live room would have. Like the arena it does no I/O: it is
 * told the time, and says when it next needs waking. A throw from the game comes out of `advance`.
 */
export class Playback {
  /** When it last played a tick or was controlled. */
  activeAtMs: number;
  readonly #connection: Connection;
  readonly #viewing: PlaybackOptions;
  readonly #recording: Recording;
  readonly #cursor: Cursor;
  #broadcaster: Broadcaster | undefined;
  #viewer: Viewer | undefined;
  /** While seeking: whether a place is past the one wanted. */
  #isPast: ((place: Position) => boolean) | undefined;
  /** Where the seek was asked to go, and whether the cursor has been put short of there yet. */
  #seek = { timeMs: 0, begun: false };
  /** The room time on show at one wall time, from which all others follow. */
  #anchor = { timeMs: 0, atMs: 0 };
  #shownAtMs = -Infinity;
  #statusAtMs = -Infinity;
  #paused = false;
  #speed = 1;
  #eyes: number | null = null;
  #inspect = false;

  constructor(
    game: Game,
    recording: Recording,
    connection: Connection,
    viewing: PlaybackOptions,
    nowMs: number,
  ) {
    this.activeAtMs = nowMs;
    this.#connection = connection;
    this.#viewing = viewing;
    this.#recording = recording;
    this.#cursor = new Cursor(asShown(game, viewing), recording);
    this.#seekTo(() => true, 0);
  }

  /** When to call {@link advance}: `-Infinity` for at once. */
  get wakeAtMs(): number {
    if (this.#isPast) return this.#shownAtMs + SEEK_GAP_MS;
    return Math.min(this.#statusAtMs, this.#stepAtMs);
  }

  /** Takes a message from the viewer. Throws a `Refusal` for a bad one. Input changes nothing. */
  receive(data: string | Uint8Array, nowMs: number): void {
    if (typeof data !== "string") return;
    const message = parseMessage(data);
    if (message.type === "playback") this.control(readControl(message), nowMs);
    else if (message.type === "resync") this.#showAgain(nowMs);
    else if (message.type === "ping" && this.#connection.backlog === 0) this.#connection.send(PONG);
    else if (this.#viewer?.hear(message, nowMs) && this.#paused && this.#broadcaster!.hasWaiting) {
      this.#statusAtMs = -Infinity;
    }
  }

  control({ paused, speed, timeMs, tick, eyes, inspect }: PlaybackControl, nowMs: number): void {
    this.#anchor = { timeMs: this.#playheadMs(nowMs), atMs: nowMs };
    this.activeAtMs = nowMs;
    this.#paused = paused ?? this.#paused;
    this.#speed = speed ?? this.#speed;
    this.#inspect = inspect ?? this.#inspect;
    this.#statusAtMs = -Infinity;
    if (tick !== undefined) this.#seekTo((place) => place.tick > tick, 0);
    else if (timeMs !== undefined) this.#seekTo((place) => place.timeMs > timeMs, timeMs);
    if (eyes === undefined || eyes === this.#eyes) return;
    this.#eyes = eyes;
    this.#showAgain(nowMs);
  }

  /** Runs at most one tick. */
  advance(nowMs: number): void {
    if (nowMs < this.wakeAtMs) return;
    if (this.#isPast) return this.#continueSeek(this.#isPast, nowMs);
    if (nowMs >= this.#stepAtMs) this.#play(nowMs);
    if (nowMs < this.#statusAtMs) return;
    // With no tick to come, a viewer who had fallen behind would otherwise never get its `hello`.
    if (this.#broadcaster?.hasWaiting) this.#broadcaster.broadcast(nowMs);
    this.#sendStatus(nowMs);
  }

  /** Releases the game's resource. */
  close(): void {
    this.#cursor.free();
  }

  get #stepAtMs(): number {
    const { next } = this.#cursor;
    if (this.#paused || !next) return Infinity;
    return this.#anchor.atMs + (next.timeMs - this.#anchor.timeMs) / this.#speed;
  }

  #playheadMs(nowMs: number): number {
    const { next, simulation: { worldState } } = this.#cursor;
    const { timeMs, atMs } = this.#anchor;
    const runningMs = this.#paused ? timeMs : timeMs + (nowMs - atMs) * this.#speed;
    return Math.max(worldState.timeMs, Math.min(runningMs, (next ?? worldState).timeMs));
  }

  #play(nowMs: number): void {
    const cursor = this.#cursor;
    const { simulation, next } = cursor;
    const { worldState } = simulation;
    if (nowMs - this.#stepAtMs > BEHIND_MAX_MS) {
      this.#anchor = { timeMs: next!.timeMs, atMs: nowMs };
    }
    const outcome = cursor.step();
    this.activeAtMs = nowMs;
    if (!cursor.next) {
      this.#paused = true;
      this.#statusAtMs = -Infinity;
    }
    if (cursor.simulation !== simulation) return this.#show(nowMs);
    this.#broadcaster!.pending.add(worldState.tick, outcome);
    if (
      worldState.layout.tickRate === 0 || this.#broadcaster!.isDue ||
      !cursor.next
    ) {
      this.#broadcaster!.broadcast(nowMs);
    }
  }

  #seekTo(isPast: (place: Position) => boolean, timeMs: number): void {
    // Until its first tick has run `create`, a world is not one that a view was written for.
    this.#isPast = (place) => place.tick > 1 && isPast(place);
    this.#seek = { timeMs, begun: false };
  }

  #showAgain(nowMs: number): void {
    const { tick } = this.#cursor.simulation.worldState;
    if (!this.#isPast) this.#seekTo((place) => place.tick > tick, this.#playheadMs(nowMs));
  }

  #continueSeek(isPast: (place: Position) => boolean, nowMs: number): void {
    const cursor = this.#cursor;
    if (!this.#seek.begun) {
      this.#seek.begun = true;
      return cursor.approach(isPast);
    }
    if (cursor.next && !isPast(cursor.next)) return void cursor.step();
    this.#isPast = undefined;
    this.#anchor = { timeMs: this.#seek.timeMs, atMs: nowMs };
    this.#anchor.timeMs = this.#playheadMs(nowMs);
    this.#paused ||= !cursor.next;
    cursor.renew();
    this.#show(nowMs);
  }

  /** Starts the viewer afresh, with a `hello`. */
  #show(nowMs: number): void {
    const { simulation } = this.#cursor;
    const { worldState } = simulation;
    const player = this.#eyes;
    const { format, revision } = this.#viewing;
    const identity: ViewerIdentity = player === null
      ? { format, revision, you: null, why: "watch" }
      : {
        format,
        revision,
        you: { player, name: worldState.seat(player)?.player.name ?? "", token: "" },
      };
    this.#shownAtMs = nowMs;
    // The status goes first, so that a page has set its clock's rate when the world arrives.
    this.#sendStatus(nowMs);
    this.#broadcaster = new Broadcaster(simulation, { host: "server" }, BACKLOG_LIMITS);
    this.#broadcaster.add(this.#viewer = new Viewer(this.#connection, identity));
    this.#broadcaster.broadcast(nowMs);
  }

  #sendStatus(nowMs: number): void {
    this.#statusAtMs = nowMs + STATUS_EVERY_MS;
    if (this.#connection.backlog > BACKLOG_LIMITS.backlogBytes) return;
    const { simulation: { worldState }, next, diverged } = this.#cursor;
    const { head, keyframes: [start] } = this.#recording;
    this.#connection.send(JSON.stringify(
      {
        type: "playback",
        tick: worldState.tick,
        timeMs: this.#playheadMs(nowMs),
        startMs: start.timeMs,
        endMs: head.lastTimeMs,
        paused: this.#paused,
        ended: !next,
        speed: this.#speed,
        eyes: this.#eyes,
        otherCode: this.#viewing.otherCode,
        diverged,
        players: worldState.players.map(({ id, name, bot }) => ({ player: id, name, bot })),
        state: this.#inspect ? worldState.state : undefined,
      } satisfies PlaybackStatus & { type: string },
    ));
  }
}

function asShown(game: Game, { hidePlayerData }: PlaybackOptions): Game {
  const { view } = game["~rules"];
  if (!view || !hidePlayerData) return withOpenSight(game);
  return withOpenSight({
    ...game,
    "~rules": {
      ...game["~rules"],
      view: withoutData(view, game.schema["~layout"].profile?.codec.initial ?? {}),
    },
  });
}

/** The rules keep the data, since the match may not play the same without it. */
function withoutData(view: NonNullable<AnyRules["view"]>, profile: Data): AnyRules["view"] {
  return (state, viewer, world) => {
    const players = world.players as SeatHolder[];
    const own = players.map(({ data, account, profile }) => ({ data, account, profile }));
    for (const player of players) Object.assign(player, { data: null, account: null, profile });
    try {
      // A view that counts on the data still shows what it can.
      for (const eyes of [viewer, null]) {
        try {
          // A copy, since the view may hold the players themselves.
          return copyJson(view(state, eyes, world), "view");
        } catch {
          continue;
        }
      }
      return {};
    } finally {
      players.forEach((player, at) => Object.assign(player, own[at]));
    }
  };
}
