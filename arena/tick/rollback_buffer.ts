import { ActionLog } from "../../wire/protocol/action_log.ts";
import type { KindLayout } from "../../wire/schema/layout.ts";
import type { Checkpoint } from "../save/checkpoint.ts";
import type { Entry, Frame, InputEntry, Outcome } from "../save/journal.ts";
import type { Simulation } from "../sim/simulation.ts";
import type { IdSource } from "../sim/entities/entity_store.ts";

interface Spawn {
  readonly id: number;
  readonly kind: KindLayout;
  readonly owner: number | null;
}

/** One run of a tick that may yet be run again. */
interface TickRun {
  readonly before: Checkpoint;
  /** The logged entries that applied. */
  readonly entries: readonly Entry[];
  readonly outcome: Outcome;
  readonly spawns: readonly Spawn[];
}

/**
 * Decides when a tick is final. With no rollback window that is at once. With one, a late input is
 * put in at its own tick and the ticks since are run again; nothing that they emit is passed on
 * until they have left the window, which is why no event fires twice.
 */
export class RollbackBuffer {
  /** Times that ticks were run again. */
  rollbacks = 0;
  readonly windowTicks: number;
  readonly #simulation: Simulation;
  readonly #onFinal: (frame: Frame, outcome: Outcome) => void;
  readonly #log = new ActionLog<Entry, TickRun>();
  /** The tick being run. It is still here if that threw. */
  #running: Frame | undefined;
  #spawns: Spawn[] = [];
  readonly #byBots = new WeakSet<Entry>();
  #rerunFrom = Infinity;
  /** Above every id ever shown, including those of spawns that a rollback took back. */
  #freshId: number;

  constructor(simulation: Simulation, onFinal: (frame: Frame, outcome: Outcome) => void) {
    const { rules, layout, entities } = simulation.worldState;
    this.windowTicks = rules.rollbackMs ? Math.ceil(rules.rollbackMs / layout.tickMs) : 0;
    this.#simulation = simulation;
    this.#onFinal = onFinal;
    this.#freshId = entities.nextId;
  }

  /** The last tick that can no longer change. */
  get finalTick(): number {
    return (this.#log.oldest?.frame ?? this.#simulation.worldState.tick + 1) - 1;
  }

  /** The world at {@link finalTick}. */
  checkpoint(): Checkpoint {
    return this.#log.oldest?.undo?.before ?? this.#simulation.worldState.save();
  }

  /** Puts an input into a tick that has run but is not final. */
  backdate(tick: number, entry: InputEntry): void {
    this.#log.add(tick, entry);
    this.#rerunFrom = Math.min(this.#rerunFrom, tick);
  }

  /** Runs the next tick. Its entries from `firstByBots` on are bots' decisions. */
  run(frame: Frame, firstByBots: number): void {
    if (this.windowTicks === 0) return this.#onFinal(frame, this.#step(frame));
    for (const entry of frame.entries.slice(firstByBots)) this.#byBots.add(entry);
    this.#log.at(frame.tick).actions.push(...frame.entries);
    if (this.#catchUp(frame.tick)) this.#finalise(frame.tick - this.windowTicks);
  }

  /** Makes every tick final, as when the room stops. */
  settle(): void {
    if (this.#rerunFrom === Infinity || this.#catchUp(Infinity)) this.#finalise(Infinity);
  }

  /** After a fault: makes final the ticks that ran well, and gives the one that threw, if one did. */
  abort(): Frame | undefined {
    const running = this.#running;
    this.#finalise(running ? running.tick - 1 : this.#simulation.worldState.tick);
    this.#log.forget(Infinity);
    return running &&
      { ...running, entries: [...running.entries, { type: "failed" }], ...idsOf(this.#spawns) };
  }

  #step(frame: Frame, idSource?: IdSource): Outcome {
    this.#running = frame;
    const outcome = this.#simulation.step(frame, idSource);
    this.#running = undefined;
    return outcome;
  }

  /** Runs the logged ticks from the first changed one, or from `next`. False if one ends the room. */
  #catchUp(next: number): boolean {
    const { worldState } = this.#simulation;
    const frames = this.#log.range(Math.min(this.#rerunFrom, next), Infinity);
    this.#rerunFrom = Infinity;
    if (frames[0].undo) {
      this.rollbacks++;
      worldState.load(frames[0].undo.before);
    }
    // Clients have seen the first run's spawns. The matching spawn of this run takes over the id, and
    // no other entity ever gets it.
    const earlier = frames.flatMap(({ undo }) => undo?.spawns ?? []);
    for (const logged of frames) {
      const before = logged === frames[0] && logged.undo ? logged.undo.before : worldState.save();
      const spawns: Spawn[] = this.#spawns = [];
      const entries = this.#withoutKicked(logged.actions);
      const outcome = this.#step(
        this.#frame(logged.frame, entries),
        (kind, owner) => {
          const match = earlier.findIndex((spawn) => spawn.kind === kind && spawn.owner === owner);
          const id = match < 0 ? this.#freshId++ : earlier.splice(match, 1)[0].id;
          spawns.push({ id, kind, owner });
          return id;
        },
      );
      logged.undo = { before, entries, outcome, spawns };
      if (outcome.closed) {
        this.#finalise(logged.frame);
        this.#log.forget(Infinity);
        return false;
      }
    }
    return true;
  }

  /** A kicked person goes on sending until the kick is final, and must not play for the bot. */
  #withoutKicked(entries: readonly Entry[]): Entry[] {
    const seated = new Set<number>();
    return entries.filter((entry) => {
      if (entry.type === "seat") seated.add(entry.player);
      if (entry.type !== "input" && entry.type !== "action") return true;
      return seated.has(entry.player) || this.#byBots.has(entry) ||
        this.#simulation.worldState.seat(entry.player)?.player.bot === false;
    });
  }

  #finalise(last: number): void {
    for (const { frame, undo } of this.#log.forget(last)) {
      if (!undo) continue;
      const { entries, outcome, spawns } = undo;

      this.#onFinal({ ...this.#frame(frame, entries), ...idsOf(spawns) }, outcome);
    }
  }

  #frame(tick: number, entries: readonly Entry[]): Frame {
    return { tick, timeMs: this.#simulation.worldState.layout.timeOf(tick), entries };
  }
}

function idsOf(spawns: readonly Spawn[]): Pick<Frame, "ids"> {
  return spawns.length > 0 ? { ids: spawns.map((spawn) => spawn.id) } : {};
}
