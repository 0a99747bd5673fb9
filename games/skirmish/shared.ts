/**
 * Skirmish, as the server and the page both know it: four against four among walls.
 *
 * @module
 */
import { defineSchema, exact, shape, t } from "tickwire";
import { slide } from "./geometry.ts";
import { buildLevel } from "./level.ts";

/** Ticks a second. */
export const TICK_RATE = 30;
/** The top speed, in metres a second. */
export const SPEED = 6;
/** The health of an unhurt fighter. */
export const HEALTH_MAX = 100;
/** Ticks from one shot to the next. */
export const RELOAD_TICKS = 9;
/** How long a fighter stays down. */
export const RESPAWN_MS = 3000;
/** The longest line of chat, in characters. */
export const CHAT_LENGTH_MAX = 120;

/** A seat's team, 0 or 1. */
export const teamOf = (player: number | null): number => (player ?? 0) % 2;

/** One line of the scoreboard. */
export type Standing = {
  player: number;
  name: string;
  bot: boolean;
  connected: boolean;
  kills: number;
  deaths: number;
};

/** How the match stands. Pairs are by team. */
export type Match = {
  /** A round is being fought, or has just ended, or has just ended the match. */
  phase: "fighting" | "roundOver" | "matchOver";
  /** From 1. */
  round: number;
  /** When this phase runs out. */
  endsAtTick: number;
  /** Kills in this round. */
  score: number[];
  /** Rounds won in this match. */
  wins: number[];
  /** In a queue's match, by occupant: the room of each one's party. No viewer is sent it. */
  parties?: Record<number, string>;
};

/** What a party takes back to its room. */
export type Report = { team: number; wins: number[] };

/** The team that is ahead in a pair of scores, or `null` for a draw. */
export const leaderOf = ([a, b]: readonly number[]): number | null =>
  a === b ? null : a > b ? 0 : 1;

/** The schema. No event and no part of the state holds a position, so neither can give one away. */
export const skirmish = defineSchema({
  name: "skirmish",
  tickRate: TICK_RATE,
  entities: {
    fighter: {
      ...t.position(),
      aim: t.angle(),
      health: t.int(0, HEALTH_MAX).default(HEALTH_MAX),
      /** Ticks left of the protection that follows a respawn. Firing gives it up. */
      shield: t.u8(),
      /** Ticks until the next shot. */
      cooldown: t.int(0, RELOAD_TICKS).owner(),
      // Bookkeeping is secret, so that changing it never contradicts a client's prediction.
      kills: t.u16().secret(),
      deaths: t.u16().secret(),
      quietUntilMs: t.f64().secret(),
    },
  },
  input: { moveX: t.axis(), moveZ: t.axis(), aim: t.angle(), fire: t.bool() },
  actions: { chat: { text: t.string(CHAT_LENGTH_MAX) } },
  events: {
    /** For whoever sees the shooter. Each page traces it against the fighters that it knows of. */
    shot: { by: t.entity(), aim: t.angle() },
    /** For whoever sees the target. */
    hit: { target: t.entity() },
    /** For the shooter alone. */
    landed: { lethal: t.bool() },
    /** For everyone, so it names seats rather than entities. */
    killed: { killer: t.u8(), victim: t.u8() },
    /** For everyone. */
    said: { player: t.u8(), name: t.string(16), text: t.string(CHAT_LENGTH_MAX) },
  },
  timers: { respawn: { fighter: t.entity() }, heal: { fighter: t.entity() } },
  options: {
    /** Rounds in a match. */
    rounds: t.int(1, 15).default(3),
    /** The longest that a round lasts. */
    roundSeconds: t.int(1, 1800).default(180),
    /** The kills with which a team wins a round early. */
    scoreLimit: t.int(1, 500).default(25),
    /** Whether another match follows. Without it the room closes, with the result. */
    rematch: t.bool().default(true),
  },
  view: shape<Match & { standings: Standing[] }>(),
  boards: { wins: "sum" },
  level: buildLevel,
  move: {
    fighter(body, input, { dt, level, emit }) {
      if (body.cooldown > 0) body.cooldown--;
      if (body.shield > 0) body.shield--;
      if (body.health === 0) return;

      const push = exact.hypot(input.moveX, input.moveZ);
      if (push > 0) {
        const stepM = SPEED * dt / Math.max(1, push);
        const { x, z } = slide(level, body, input.moveX * stepM, input.moveZ * stepM);
        body.x = x;
        body.z = z;
      }
      body.aim = input.aim;

      // The flash is predicted here. Whom it hits is for the server alone to say, in `step`.
      if (input.fire && body.cooldown === 0) {
        body.cooldown = RELOAD_TICKS;
        body.shield = 0;
        emit("shot", { by: body.id, aim: body.aim });
      }
    },
  },
});

/** The schema's type, for `World`, `Entity` and `GameSession`. */
export type Skirmish = typeof skirmish;
