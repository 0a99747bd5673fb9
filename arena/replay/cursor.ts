import { compareCheckpoints } from "../save/compare.ts";
import type { Game } from "../game/game.ts";
import { type Frame, isFailed, type Outcome } from "../save/journal.ts";
import { Simulation } from "../sim/simulation.ts";
import { type Keyframe, keyframeOf, type Recording } from "./recording.ts";

/** How many worlds a cursor keeps as it passes them, so that going back is quick. */
const PASSED_MAX = 32;
const PASSED_GAP_MIN_TICKS = 150;

/** A place in a recording, with the world as it was there. */
export class Cursor {
  simulation!: Simulation;
  /** The frame that {@link step} will run, unless this is the end. */
  next: Frame | undefined;
  /** Whether this code has been seen to play the match differently from the recording. */
  diverged = false;
  readonly #game: Game;
  readonly #recording: Recording;
  readonly #recorded: ReadonlyMap<number, Keyframe>;
  readonly #passed = new Map<number, Keyframe>();
  readonly #passedGapTicks: number;
  #frames!: Iterator<Frame>;

  constructor(game: Game, recording: Recording) {
    const { head, keyframes } = recording;
    this.#game = game;
    this.#recording = recording;
    this.#recorded = new Map(keyframes.map((keyframe) => [keyframe.tick, keyframe]));
    const gapTicks = Math.ceil((head.lastTick - keyframes[0].tick) / PASSED_MAX);
    this.#passedGapTicks = Math.max(PASSED_GAP_MIN_TICKS, gapTicks);
    this.#jump(keyframes[0]);
  }

  /** Goes to the latest world that is at hand and not past a place. It may be the present one. */
  approach(isPast: (place: { tick: number; timeMs: number }) => boolean): void {
    let best = this.#recording.keyframes[0];
    for (const keyframe of [...this.#recorded.values(), ...this.#passed.values()]) {
      if (keyframe.tick > best.tick && !isPast(keyframe)) best = keyframe;
    }
    const { worldState } = this.simulation;
    if (isPast(worldState) || best.tick > worldState.tick) this.#jump(best);
  }

  /**
   * Runs one tick. Where the recording has the world of that tick and it differs, the recording's
   * replaces {@link simulation}, so that changed code cannot drift far from what happened.
   */
  step(): Outcome {
    const { worldState } = this.simulation;
    const outcome = this.simulation.step(this.next!);
    const recorded = this.#recorded.get(worldState.tick);
    if (recorded && compareCheckpoints(recorded.load(), worldState.save())) {
      this.diverged = true;
      this.#jump(recorded);
      return outcome;
    }
    if (worldState.tick % this.#passedGapTicks === 0 && !this.#passed.has(worldState.tick)) {
      this.#passed.set(worldState.tick, keyframeOf(worldState.save()));
    }
    this.next = this.#take();
    return outcome;
  }

  /** Replaces {@link simulation} with a copy that no broadcaster has marked. */
  renew(): void {
    this.#restore(keyframeOf(this.simulation.worldState.save()));
  }

  free(): void {
    this.simulation?.worldState.free();
  }

  /** A replay ends before the tick that its room failed in. */
  #take(): Frame | undefined {
    const frame: Frame | undefined = this.#frames.next().value;
    return frame && !isFailed(frame) ? frame : undefined;
  }

  #jump(keyframe: Keyframe): void {
    this.#restore(keyframe);
    this.#frames = this.#recording.framesAfter(keyframe.tick);
    this.next = this.#take();
  }

  #restore(keyframe: Keyframe): void {
    const simulation = Simulation.restore(this.#game, keyframe.load());
    this.free();
    this.simulation = simulation;
  }
}
