import type { JsonObject } from "../../wire/json.ts";
import type { StateChangedEvent } from "../../wire/protocol/sim_events.ts";

/**
 * The state as the program has it. Patches apply to a private tree, of which the program gets copies, so
 * that a page which sorts a list in place cannot make the next patch land on the wrong item. A part that
 * has not changed keeps its copy.
 */
export class MirroredState {
  value: JsonObject = {};
  #source: JsonObject = {};
  readonly #copies = new WeakMap<object, unknown>();

  /** Takes a whole state, which nobody may change. Gives the top-level keys that changed or went. */
  replace(source: JsonObject): string[] {
    const before = this.#source;
    this.#source = source;
    this.value = this.#copyOf(source) as JsonObject;
    return Object.keys({ ...before, ...source }).filter((key) =>
      !Object.hasOwn(before, key) || !Object.hasOwn(source, key) || before[key] !== source[key]
    );
  }

  change({ state, removed }: StateChangedEvent): string[] {
    const next: Record<string, unknown> = { ...this.#source, ...state };
    for (const key of removed) delete next[key];
    return this.replace(next as JsonObject);
  }

  #copyOf(value: unknown): unknown {
    if (typeof value !== "object" || value === null) return value;
    let copy = this.#copies.get(value);
    if (copy) return copy;
    copy = Array.isArray(value)
      ? value.map((item) => this.#copyOf(item))
      : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.#copyOf(item)]));
    this.#copies.set(value, copy);
    return copy;
  }
}
