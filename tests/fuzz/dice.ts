/** Seeded choices, and the ways to make and to damage bytes, text and values. */
import { seededRandom } from "tickwire";
import { setOwn } from "../../wire/json.ts";
import type { Loose } from "../support/server.ts";

const NUMBERS = [0, -0, 1, -1, 2, 0.5, 127, 255, 256, 65_536, 1e6, 1e8, 2 ** 31, 2 ** 32 - 1]
  .concat([
    2 ** 40,
    2 ** 53 - 1,
    2 ** 53,
    2 ** 59,
    -(2 ** 53),
    1e-300,
    1e308,
    -1e308,
    NaN,
    Infinity,
  ]);
const WORDS = ["", " ", "__proto__", "constructor", "toString", "length", "type", "id", "x"];
const SCRAPS = [...'"\\{}[],:;=/%.-_0919aZ \t\n\0é', "..", "%2e", "%2f", "%00", "::", "1e999"]
  .concat(["\ud800", "\u200d", "\u202e", "\u0301", "\ufdfa", "👩‍👩‍👧", "🙂", "\u3164"]);
const BYTE_RUNS = [[0], [255], [128], [0, 0, 0, 0], [255, 255, 255, 127], [255, 255, 255, 255, 15]];

export class Dice {
  readonly next: () => number;

  constructor(seed: number) {
    this.next = seededRandom(seed);
  }

  below(limit: number) {
    return Math.floor(this.next() * limit);
  }

  oneIn(count: number) {
    return this.below(count) === 0;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  /** Usually short, and sometimes as long as `max`. */
  list<T>(max: number, make: () => T): T[] {
    const items = [];
    for (let left = Math.floor((max + 1) * this.next() ** 3); left > 0; left--) items.push(make());
    return items;
  }

  bytes(max = 64) {
    const limit = this.pick([2, 16, 256]);
    return new Uint8Array(this.list(max, () => this.below(limit)));
  }

  text(max = 24) {
    return this.oneIn(4) ? this.pick(WORDS) : this.list(max, () => this.pick(SCRAPS)).join("");
  }

  value(depth = 0): Loose {
    switch (this.below(depth < 3 ? 10 : 7)) {
      case 0:
        return this.pick([null, true, false]);
      case 1:
        return this.below(20);
      case 2:
      case 3:
      case 4:
        return this.pick(NUMBERS);
      case 5:
      case 6:
        return this.text();
      case 7:
        return this.list(4, () => this.value(depth + 1));
      default:
        return Object.fromEntries(this.list(4, () => [this.pick(WORDS), this.value(depth + 1)]));
    }
  }

  /** A damaged copy or, one time in eight, noise. */
  damageBytes(valid: Uint8Array): Uint8Array {
    if (this.oneIn(8)) return this.bytes();
    let bytes = valid.slice();
    do {
      const at = this.below(bytes.length);
      const way = this.below(8);
      if (way < 4) bytes[at] ^= 1 << this.below(8);
      else if (way === 4) bytes = bytes.slice(0, at);
      else {
        const run = way === 5 ? valid.subarray(this.below(valid.length)) : this.pick(BYTE_RUNS);
        const tail = bytes.subarray(at + this.pick([0, 1, run.length]));
        const spliced = new Uint8Array(at + run.length + tail.length);
        spliced.set(bytes.subarray(0, at));
        spliced.set(run, at);
        spliced.set(tail, at + run.length);
        bytes = spliced;
      }
    } while (this.oneIn(2));
    return bytes;
  }

  /** As {@link damageBytes}. Rarely a piece repeats thousands of times, to catch backtracking. */
  damageText(valid: string): string {
    if (this.oneIn(8)) return this.text();
    let text = valid;
    do {
      const at = this.below(text.length + 1);
      const scrap = this.oneIn(3) ? valid.slice(at, at + 1 + this.below(6)) : this.pick(SCRAPS);
      const times = this.oneIn(200) ? 3000 : this.pick([0, 1, 1, 1, 20]);
      text = text.slice(0, at) + scrap.repeat(times) + text.slice(at + this.below(3));
    } while (this.oneIn(2));
    return text;
  }

  /** A copy with one part replaced, removed or repeated, which gets past the syntax. */
  damageValue(valid: Loose): Loose {
    if (valid instanceof Uint8Array && !this.oneIn(8)) return this.damageBytes(valid);
    if (valid instanceof Float64Array && !this.oneIn(8)) {
      const copy = valid.slice(this.oneIn(8) ? 1 : 0);
      copy[this.below(copy.length)] = this.pick(NUMBERS);
      return copy;
    }
    if (typeof valid === "number" && this.oneIn(2)) return this.pick([valid + 1, ...NUMBERS]);
    const whole = typeof valid !== "object" || valid === null || ArrayBuffer.isView(valid);
    const keys = whole ? [] : Object.keys(valid);
    if (keys.length === 0 || this.oneIn(12)) return this.value();
    const key = this.pick(keys);
    const way = this.below(12);
    if (Array.isArray(valid)) {
      const part = way === 0 ? [] : way === 1 ? [valid[+key], valid[+key]] : undefined;
      return valid.toSpliced(+key, 1, ...part ?? [this.damageValue(valid[+key])]);
    }
    const copy = { ...valid };
    if (way === 0) delete copy[key];
    else setOwn(copy, way === 1 ? this.pick(WORDS) : key, this.damageValue(valid[key]));
    return copy;
  }

  /** A message damaged in its syntax or in its meaning. */
  damageMessage(valid: string | Uint8Array): string | Uint8Array {
    if (typeof valid !== "string") return this.damageBytes(valid);
    if (this.oneIn(5)) return this.damageText(valid);
    // JSON has no word for infinity, but parses a large enough number as one.
    return JSON.stringify(this.damageValue(JSON.parse(valid))).replace("1e+308", "1e999");
  }
}
