import { Arena } from "../../arena/arena.ts";
import type { Frame, Outcome } from "../../arena/save/journal.ts";
import type { Observer } from "../../arena/sim/simulation.ts";
import type { WorldState } from "../../arena/sim/world_state.ts";
import type { Clock } from "../../wire/clock.ts";
import { type JsonObject, sameJson } from "../../wire/json.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { HostedRoom } from "../rooms/hosted_room.ts";
import { describeCall, linesOf, type Log } from "./log.ts";
import { PausableClock } from "./pausable_clock.ts";

/** The part of a room's time that is in none of its rules. */
const ENGINE = "(Tickwire)";

/** Times, logs and pauses one room, for as long as any tab shows it. */
export class RoomProbe implements Observer {
  /** Those of the playground's clients, which in a ticking game stop and step with the room. */
  readonly #clocks = new Set<PausableClock>();
  readonly #logs = new Set<Log>();
  readonly #hooks = new Map<string, { totalMs: number; worstMs: number }>();
  readonly #profiles = new Map<number, JsonObject>();
  readonly #played: PausableClock;
  readonly #busyBeforeMs: number;
  #hook: string | undefined;
  #enteredAtMs = 0;

  private constructor(
    readonly room: HostedRoom,
    private readonly arena: Arena,
    private readonly clock: Clock,
  ) {
    this.#played = new PausableClock(clock);
    this.#busyBeforeMs = room.meter.busyMs;
  }

  /** Gives the room's probe, which writes to `log` too from now on. Throws a `Refusal`. */
  static attach(room: HostedRoom, log: Log, clock: Clock): RoomProbe {
    const { backend } = room.status;
    if (!(backend instanceof Arena)) {
      throw new Refusal(
        "not_found",
        "A player hosts that room, so the server has no world to show",
      );
    }
    const probe =
      (backend.simulation.observer ??= new RoomProbe(room, backend, clock)) as RoomProbe;
    probe.#logs.add(log);
    return probe;
  }

  /** With the last tab goes any pause, which nobody could end. */
  detach(log: Log): void {
    this.#logs.delete(log);
    if (this.#logs.size > 0) return;
    this.pause(false);
    this.arena.simulation.observer = undefined;
  }

  get worldState(): WorldState {
    return this.arena.worldState;
  }

  get paused(): boolean {
    return this.arena.paused;
  }

  /** A time that stands still during a pause. */
  get playedMs(): number {
    return this.#played.now();
  }

  /** The time spent so far, by hook. */
  get timesMs(): Record<string, number> {
    const hooks = [...this.#hooks].map(([name, { totalMs }]) => [name, totalMs] as const);
    const busyMs = this.room.meter.busyMs - this.#busyBeforeMs;
    const engineMs = hooks.reduce((left, [, totalMs]) => left - totalMs, busyMs);
    return { ...Object.fromEntries(hooks), [ENGINE]: Math.max(0, engineMs) };
  }

  /** The longest single call. */
  worstMs(hook: string): number {
    return this.#hooks.get(hook)?.worstMs ?? 0;
  }

  /** Has a client's clock stop and step with the room, until the function that this gives is called. */
  synchronise(clock: PausableClock): () => void {
    if (this.worldState.layout.tickRate === 0) return () => {};
    this.#clocks.add(clock);
    clock.pause(this.paused);
    return () => {
      this.#clocks.delete(clock);
      clock.pause(false);
    };
  }

  pause(paused: boolean): void {
    for (const clock of [this.#played, ...this.#clocks]) clock.pause(paused);
    this.room.pause(paused);
  }

  step(): void {
    this.pause(true);
    for (const clock of [this.#played, ...this.#clocks]) clock.skip(this.worldState.layout.tickMs);
    this.room.pause(true, 1);
  }

  enter(hook: string | undefined): void {
    const nowMs = this.clock.now(), last = this.#hook;
    if (last !== undefined) {
      const time = this.#hooks.get(last) ?? { totalMs: 0, worstMs: 0 };
      time.totalMs += nowMs - this.#enteredAtMs;
      time.worstMs = Math.max(time.worstMs, nowMs - this.#enteredAtMs);
      this.#hooks.set(last, time);
    }
    this.#hook = hook && this.#isDefined(hook) ? hook : undefined;
    this.#enteredAtMs = nowMs;
  }

  final(frame: Frame, outcome: Outcome): void {
    for (const line of linesOf(this.worldState, frame, outcome)) {
      for (const log of this.#logs) log.add(line);
    }
  }

  /** Logs the fields of profiles that have changed since the last call. */
  noteProfiles(): void {
    const { players, tick } = this.worldState, before = new Map(this.#profiles);
    this.#profiles.clear();
    for (const { occupant, name, profileState } of players) {
      if (!profileState) continue;
      const { data } = profileState.save(), last = before.get(occupant) ?? data;
      this.#profiles.set(occupant, data);
      const changed = Object.entries(data).filter(([key, value]) => !sameJson(value, last[key]));
      if (changed.length === 0) continue;
      const text = describeCall(`${name}'s profile:`, Object.fromEntries(changed));
      for (const log of this.#logs) log.add({ tick, type: "profile", text });
    }
  }

  /** A tick passes the place of every hook, whether or not the game has it. */
  #isDefined(hook: string): boolean {
    const { rules, layout } = this.worldState;
    if (hook === "move") return layout.full.predicted.length > 0;
    if (hook === "shared.step") return !!layout.shared?.step;
    return hook.includes(".") || !!rules[hook as keyof typeof rules];
  }
}
