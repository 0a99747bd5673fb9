import { BitWriter } from "../../wire/bits.ts";
import type { Data } from "../../wire/schema/codec.ts";
import {
  copyJson,
  isRecord,
  JSON_DEPTH_MAX,
  type JsonObject,
  sameJson,
  setOwn,
} from "../../wire/json.ts";
import { ValueError } from "../../wire/errors.ts";
import { isIdentical, writePatch } from "../../wire/encoding/json_patch.ts";

/** What a viewer's state became in one broadcast. Each form is made once, however many are sent it. */
export class StateChange {
  #json: string | undefined;
  #patch: Uint8Array | undefined;

  constructor(readonly before: JsonObject, readonly after: JsonObject) {}

  /** A `state_changed` event, which has whole top-level keys. */
  get json(): string {
    const { before, after } = this;
    const changed = (): unknown[][] =>
      Object.entries(after).filter(([key, value]) =>
        !Object.hasOwn(before, key) || !sameJson(before[key], value)
      );
    return this.#json ??= JSON.stringify({
      type: "state_changed",
      state: Object.fromEntries(changed()),
      removed: Object.keys(before).filter((key) => !Object.hasOwn(after, key)),
    });
  }

  get patch(): Uint8Array {
    if (this.#patch) return this.#patch;
    const out = new BitWriter();
    writePatch(out, this.after, this.before);
    return this.#patch = out.view();
  }
}

/**
 * Keeps what viewers have been told as copies that never change, and that share whatever is the same in
 * them. Viewers with equal views then hold one copy, and so share one diff and one encoding.
 *
 * Each player's view is read in full, even if it is an object that was just read for another: `view` may
 * have refilled that object meanwhile, with the next player's secrets.
 */
export class StateViews {
  #latest: JsonObject = {};
  /** In this broadcast, by the copy that it starts from: the last change that was worked out. */
  readonly #changes = new Map<JsonObject, StateChange>();

  /** Starts a broadcast. */
  begin(): void {
    if (this.#changes.size > 0) this.#changes.clear();
  }

  /** A copy of a view, which is `told` itself if that is the same. Throws a `ValueError` unless it is JSON. */
  copy(view: Data, told: JsonObject = this.#latest): JsonObject {
    const known = this.#changes.get(told)?.after ?? told;
    try {
      const copy = share(view, known, 0) as JsonObject;
      return this.#latest = known !== told && copy !== known && isIdentical(copy, told)
        ? told
        : copy;
    } catch (error) {
      copyJson(view, "view"); // It says where the fault is.
      throw error;
    }
  }

  /** Nothing if the two are the same. */
  change(before: JsonObject, after: JsonObject): StateChange | undefined {
    const known = this.#changes.get(before);
    if (known?.after === after) return known;
    if (isIdentical(before, after)) return undefined;
    const change = new StateChange(before, after);
    this.#changes.set(before, change);
    return change;
  }
}

/** A copy of `live` that is made of the parts of `old` wherever those are identical. It allocates only for what changed. */
function share(live: unknown, old: unknown, depth: number): unknown {
  if (typeof live !== "object" || live === null) {
    return live === old && live !== undefined ? old : copyJson(live, "view");
  }
  if (depth >= JSON_DEPTH_MAX) throw new ValueError("The view nests too deeply");
  if (Array.isArray(live)) {
    const before: readonly unknown[] = Array.isArray(old) ? old : [];
    let copy: unknown[] | undefined;
    for (let at = 0; at < live.length; at++) {
      const item = shareItem(live[at], before[at], depth + 1);
      if (!copy && item !== before[at]) copy = before.slice(0, at);
      copy?.push(item);
    }
    return copy ??
      (before === old && before.length === live.length ? old : before.slice(0, live.length));
  }
  if (!isRecord(live)) throw new ValueError("The view is not JSON");
  const before = isRecord(old) ? old : {}, keys = Object.keys(before);
  let copy: Record<string, unknown> | undefined, at = 0;
  for (const key in live) {
    if (live[key] === undefined) continue;
    const inPlace = key === keys[at];
    const was = inPlace || Object.hasOwn(before, key) ? before[key] : undefined;
    const value = share(live[key], was, depth + 1);
    if (!copy && (!inPlace || value !== was)) copy = firstKeys(before, keys, at);
    if (copy) setOwn(copy, key, value);
    at++;
  }
  return copy ?? (before === old && at === keys.length ? old : firstKeys(before, keys, at));
}

/** By item of a live list: its last copy. It is only a guess at what to compare with, for an item that has shifted. */
const lastCopies = new WeakMap<object, unknown>();

function shareItem(live: unknown, old: unknown, depth: number): unknown {
  if (typeof live !== "object" || live === null) return share(live, old, depth);
  const guess = lastCopies.get(live) ?? old, copy = share(live, guess, depth);
  if (copy !== guess) lastCopies.set(live, copy);
  return copy;
}

function firstKeys(record: Data, keys: readonly string[], count: number): Record<string, unknown> {
  const copy = {};
  for (let at = 0; at < count; at++) setOwn(copy, keys[at], record[keys[at]]);
  return copy;
}
