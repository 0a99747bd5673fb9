import type { Data } from "../../wire/schema/codec.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import { Scalar } from "../../wire/schema/scalar.ts";

/** What the player holds down. A press that is over before the next tick still gets that tick. */
export class InputSampler {
  readonly #codec: Layout["input"];
  readonly #buttons: readonly string[];
  current: Data;
  #sampled: Data;
  #presses: Record<string, unknown> | undefined;

  constructor({ input }: Layout) {
    this.#codec = input;
    this.current = this.#sampled = input.initial;
    this.#buttons = input.fields
      .filter(({ codec }) => codec instanceof Scalar && codec.discrete)
      .map(({ name }) => name);
  }

  set(given: unknown): void {
    const codec = this.#codec;
    // Prediction must use what the server will, which is the rounded value.
    const next = codec.round(codec.accept(given, "input"));
    for (const name of this.#buttons) {
      const [rest, value] = [codec.initial[name], this.current[name]];
      if (next[name] !== rest) delete this.#presses?.[name];
      else if (value !== rest && value !== this.#sampled[name]) {
        (this.#presses ??= {})[name] = value;
      }
    }
    this.current = next;
  }

  /** The input for one tick. */
  sample(): Data {
    this.#sampled = this.#presses ? { ...this.current, ...this.#presses } : this.current;
    this.#presses = undefined;
    return this.#sampled;
  }

  /** Forgets presses that no tick has had, as when they were made with the link down. */
  forgetPresses(): void {
    this.#presses = undefined;
  }
}
