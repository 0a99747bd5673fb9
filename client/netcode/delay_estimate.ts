/** A sample further off than this, plus a few deviations, is taken for a stall. */
const OUTLIER_MS = 25;
/** Outliers that keep coming for this long are no stall: the link itself has changed. */
const SHIFT_MS = 600;
const SHIFT_SAMPLES = 3;

/** The mean and spread of a noisy delay. It shrugs off a stall, and follows a lasting change. */
export class DelayEstimate {
  mean = 0;
  /** The mean distance of a sample from the mean. */
  deviation = 0;
  #samples = 0;
  /** Unlike `#samples` it outlasts a restart, since a link keeps its jitter when its delay shifts. */
  #spreadSamples = 0;
  #outliers = 0;
  #outlyingSinceMs = 0;
  readonly #weight: number;

  /** `weight` is the share that each new sample has, once there have been enough. */
  constructor(weight: number) {
    this.#weight = weight;
  }

  /** Takes `guess` for the mean until the next sample replaces it. */
  restart(guess: number): void {
    this.mean = guess;
    this.#samples = this.#outliers = 0;
  }

  add(sample: number, nowMs: number): void {
    const limit = OUTLIER_MS + 4 * this.deviation;
    if (Math.abs(sample - this.mean) <= limit) this.#outliers = 0;
    else if (this.#outliers++ === 0) this.#outlyingSinceMs = nowMs;
    if (this.#outliers >= SHIFT_SAMPLES && nowMs - this.#outlyingSinceMs >= SHIFT_MS) {
      this.restart(sample);
    }
    if (this.#samples++ === 0) {
      this.mean = sample;
      return;
    }
    // The burst after a stall counts as one sample, however many messages it holds.
    if (this.#outliers > SHIFT_SAMPLES) return;
    const error = Math.max(-limit, Math.min(limit, sample - this.mean));
    this.mean += this.#share(this.#samples) * error;
    this.deviation += this.#share(++this.#spreadSamples) * (Math.abs(error) - this.deviation);
  }

  /** Early samples count for more, but an outlier moves things little however early it comes. */
  #share(samples: number): number {
    return this.#outliers > 0 ? this.#weight / 4 : Math.max(this.#weight, 1 / samples);
  }
}
