import type { Data } from "../../wire/schema/codec.ts";
import { sameJson } from "../../wire/json.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import { Scalar } from "../../wire/schema/scalar.ts";
import type { ActionEntry, Entry, InputEntry, Person } from "../save/journal.ts";
import type { RollbackBuffer } from "./rollback_buffer.ts";

/** Inputs waiting, early or late. One more pushes out the oldest. */
const INPUT_QUEUE_MAX = 32;
/** Taps that may be overdue at once, which is also the most ticks of lag that they can add. */
export const LATE_INPUTS_MAX = 6;
/** Actions waiting. One more is refused. */
export const ACTION_QUEUE_MAX = 128;
/** Actions of one player in one tick. The rest wait. */
export const ACTIONS_PER_TICK_MAX = 8;

interface Stamped<T> {
  tick: number;
  readonly entry: T;
}

/** What one person has sent and the world has not had yet. See "Input" in docs/netcode.md. */
export class InputBuffer {
  /** No tick before this has anything to take, so most need not look at the queues. */
  #dueAt = 0;
  readonly person: Person;
  readonly #layout: Layout;
  readonly #inputs: Stamped<InputEntry>[] = [];
  readonly #actions: Stamped<ActionEntry>[] = [];
  #held: InputEntry;
  /** The tick from which `#held` applies. Nothing may be backdated to it or before it. */
  #heldSince: number;
  #heardAt = 0;
  /** The held input as it was sent, if lateness lengthened its view delay for its first tick. */
  #asSent: InputEntry | undefined;

  /** `tick` is the last one run. */
  constructor(person: Person, layout: Layout, tick: number) {
    this.person = person;
    this.#layout = layout;
    this.#held = this.#atRest();
    this.#heldSince = tick;
  }

  get hasActions(): boolean {
    return this.#actions.length > 0;
  }

  /** What is waiting, each with the tick after `tick` that it is likely to get. */
  upcoming(tick: number): Stamped<InputEntry | ActionEntry>[] {
    return [
      ...this.#inputs.map(({ tick: stamp, entry }, at) => ({
        tick: Math.max(stamp, tick + 1 + at),
        entry,
      })),
      ...this.#actions.map(({ tick: stamp, entry }) => ({
        tick: Math.max(stamp, tick + 1),
        entry,
      })),
    ];
  }

  /** Forgets all input, as the world does when a person drops or resumes. Actions still stand. */
  releaseInput(tick: number): void {
    this.#inputs.length = 0;
    this.#asSent = undefined;
    this.#held = this.#atRest();
    this.#heldSince = tick;
  }

  /** Takes an input meant for tick `stamp`, when `tick` is the last one run. */
  pushInput(
    input: Data,
    delayMs: number,
    stamp: number,
    tick: number,
    rollback: RollbackBuffer,
  ): void {
    const inputs = this.#inputs;
    const { tickRate } = this.#layout;
    const entry: InputEntry = { type: "input", player: this.person.player, input, delayMs };
    stamp = Math.min(stamp, tick + tickRate);
    this.#heardAt = Math.max(stamp, tick);
    this.#dueAt = 0;
    // Of inputs that a stall held up for over a second, only the newest is worth applying.
    if (stamp < tick - tickRate) inputs.length = 0;
    // A client whose clock has jumped back must not wait behind its own earlier stamps.
    for (const queued of inputs) queued.tick = Math.min(queued.tick, stamp);
    const last = inputs.at(-1)?.entry ?? this.#asSent ?? this.#held;
    if (last.delayMs === delayMs && sameJson(last.input, input)) return;

    const earliest = Math.max(stamp, this.#heldSince + 1, rollback.finalTick + 1);
    if (earliest <= tick && inputs.length === 0) {
      rollback.backdate(earliest, entry);
      this.#held = entry;
      this.#asSent = undefined;
      this.#heldSince = earliest;
    } else if (inputs.push({ tick: stamp, entry }) > INPUT_QUEUE_MAX) inputs.shift();
  }

  /** Takes an action, unless the queue is full. */
  pushAction(entry: ActionEntry, stamp: number, tick: number): boolean {
    if (this.#actions.length >= ACTION_QUEUE_MAX) return false;
    this.#actions.push({ tick: Math.min(stamp, tick + this.#layout.tickRate), entry });
    this.#dueAt = 0;
    return true;
  }

  /** Takes every waiting action, due or not. */
  takeActions(): ActionEntry[] {
    return this.#actions.splice(0).map(({ entry }) => entry);
  }

  /** Appends what `tick` should apply. */
  drain(tick: number, entries: Entry[]): void {
    if (tick < this.#dueAt) return;
    const input = this.#nextInput(tick);
    if (input) {
      entries.push(this.#held = input);
      this.#heldSince = tick;
    }
    const actions = this.#actions;
    for (
      let n = 0;
      n < ACTIONS_PER_TICK_MAX && actions.length > 0 && actions[0].tick <= tick;
      n++
    ) {
      entries.push(actions.shift()!.entry);
    }
    const empty = actions.length + this.#inputs.length === 0 && !this.#asSent;
    this.#dueAt = empty ? this.#expiresAt : 0;
  }

  /** The first tick after a second of silence, from which nothing is held. */
  get #expiresAt(): number {
    return Math.floor(this.#heardAt + this.#layout.tickRate) + 1;
  }

  #nextInput(tick: number): InputEntry | undefined {
    const inputs = this.#inputs;
    const asSent = this.#asSent;
    this.#asSent = undefined;
    let due = 0;
    while (due < inputs.length && inputs[due].tick <= tick) due++;
    if (due === 0) {
      const expired = tick >= this.#expiresAt && this.#held.input !== this.#layout.input.initial;
      return expired ? this.#atRest() : asSent;
    }
    if (due > 1) this.#coalesce(due);
    const { entry, tick: stamp } = inputs.shift()!;
    if (stamp === tick || entry.delayMs === 0) return entry;
    this.#asSent = entry;
    // Applied late, it was aimed at a moment that much further back.
    return { ...entry, delayMs: entry.delayMs + Math.round((tick - stamp) * this.#layout.tickMs) };
  }

  /**
   * Cuts the first `due` inputs down to the taps and the newest. Without this, one late packet
   * would leave a player who aims on every tick behind for good.
   */
  #coalesce(due: number): void {
    const overdue = this.#inputs.splice(0, due);
    let held = this.#held.input;
    const kept = overdue.filter(({ entry: { input } }, index) => {
      const keep = index === due - 1 || this.#isTap(held, input, overdue[index + 1].entry.input);
      if (keep) held = input;
      return keep;
    });
    this.#inputs.unshift(...kept.slice(-LATE_INPUTS_MAX));
  }

  /** Whether skipping from `held` to `next` would lose a press, rather than a point on a sweep. */
  #isTap(held: Data, input: Data, next: Data): boolean {
    return this.#layout.input.fields.some(({ name, codec }) => {
      if (sameJson(input[name], held[name]) || sameJson(input[name], next[name])) return false;
      return !(codec instanceof Scalar) || codec.discrete || next[name] === held[name];
    });
  }

  #atRest(): InputEntry {
    return {
      type: "input",
      player: this.person.player,
      input: this.#layout.input.initial,
      delayMs: 0,
    };
  }
}
