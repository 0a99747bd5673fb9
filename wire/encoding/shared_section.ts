/**
 * What a client needs to predict the shared world, beyond the snapshot that this is a section of.
 *
 * ```text
 * unsigned   the id of the viewer's last action that the world has had
 * entities   while a flag is set, by rising id: unsigned (id - the last listed), flag fresh, gamma count, numbers
 * plays      while a flag is set: gamma player, gamma (ticks after this one), gamma type, then
 *            the input's fields for type 0, or else those of the action numbered 15 + type
 * number     0 the guess | 10 the last value | 11, then a signed difference from the guess
 * ```
 *
 * Numbers are 32-bit floats, counted in order of size. Each is guessed as `last + (last - before)`, both
 * 0 if its entity is fresh. An entity that is as guessed is not listed.
 *
 * @module
 */

import { type BitReader, type BitWriter, malformed } from "../bits.ts";
import type { Data } from "../schema/codec.ts";
import {
  type ActionLayout,
  type Column,
  FIRST_GAME_ACTION,
  type KindLayout,
  type Layout,
} from "../schema/layout.ts";

const single = new Float32Array(1), word = new Int32Array(single.buffer);

/** The public fields of a shared kind that the rest of a snapshot rounds. */
export function roundedColumns({ sharedColumns }: KindLayout): Column[] {
  return sharedColumns.filter(({ scalar, rotation }) =>
    rotation || scalar?.discrete === false && !/^f\d/.test(scalar.spec.type)
  );
}

/** What both sides remember of one entity's numbers. */
export class SingleFloats {
  readonly last: Float32Array;
  readonly #before: Float32Array;

  constructor(count: number) {
    this.last = new Float32Array(count);
    this.#before = new Float32Array(count);
  }

  areGuessed(values: Float32Array): boolean {
    return values.every((value, at) => Object.is(value, this.#guess(at)));
  }

  /** Moves on by a broadcast in which each was as guessed. */
  skip(): void {
    for (let at = 0; at < this.last.length; at++) this.#push(at, this.#guess(at));
  }

  write(out: BitWriter, values: Float32Array): void {
    for (const [at, value] of values.entries()) {
      const guess = this.#guess(at);
      if (out.flag(!Object.is(value, guess)) && out.flag(!Object.is(value, this.last[at]))) {
        out.signed(rankOf(value) - rankOf(guess));
      }
      this.#push(at, value);
    }
  }

  read(from: BitReader): void {
    for (let at = 0; at < this.last.length; at++) {
      const guess = this.#guess(at);
      this.#push(
        at,
        !from.flag()
          ? guess
          : !from.flag()
          ? this.last[at]
          : floatOf(rankOf(guess) + from.signed()),
      );
    }
  }

  #guess(at: number): number {
    const guess = Math.fround(2 * this.last[at] - this.#before[at]);
    return Number.isFinite(guess) ? guess : 0;
  }

  #push(at: number, value: number): void {
    this.#before[at] = this.last[at];
    this.last[at] = value;
  }
}

function rankOf(value: number): number {
  single[0] = value;
  return word[0] < 0 ? word[0] ^ 0x7fffffff : word[0];
}

function floatOf(rank: number): number {
  word[0] = rank < 0 ? rank ^ 0x7fffffff : rank;
  return single[0];
}

/** Something that a player does at a tick: an action, or with none, a new input. */
export interface Play {
  readonly player: number;
  readonly action?: ActionLayout;
  readonly data: Data;
}

export function writePlay(
  out: BitWriter,
  layout: Layout,
  { player, action, data }: Play,
  ticksAhead: number,
): void {
  out.flag(true);
  out.gamma(player);
  out.gamma(ticksAhead);
  out.gamma(action ? action.type - FIRST_GAME_ACTION + 1 : 0);
  (action?.codec ?? layout.input).write(out, data);
}

/** Reads one play, after its flag. */
export function readPlay(from: BitReader, layout: Layout): [play: Play, ticksAhead: number] {
  const player = from.gamma(), ticksAhead = from.gamma(), type = from.gamma();
  const action = layout.actionsByType.get(type + FIRST_GAME_ACTION - 1);
  if (type > 0 && !action || ticksAhead > layout.tickRate + 64) {
    throw malformed("an unknown or distant play");
  }
  return [{ player, action, data: (action?.codec ?? layout.input).read(from) }, ticksAhead];
}

/** Other players' inputs as one viewer has been told them. Each holds from its tick on. */
export class InputSchedule {
  readonly #byPlayer = new Map<number, { tick: number; input: Data }[]>();

  at(player: number, tick: number): Data | undefined {
    return this.#byPlayer.get(player)?.findLast((it) => it.tick <= tick)?.input;
  }

  /** Replaces whatever was to come from `tick` on, and forgets what was over by `nowTick`. */
  set(player: number, tick: number, input: Data, nowTick: number): void {
    const earlier = (this.#byPlayer.get(player) ?? []).filter((it) => it.tick < tick);
    const held = earlier.findLastIndex((it) => it.tick <= nowTick);
    this.#byPlayer.set(player, [...earlier.slice(Math.max(0, held)), { tick, input }]);
  }
}
