import { bitLength, type BitReader, type BitWriter, malformed, unzigzag, zigzag } from "../bits.ts";
import { show, ValueError } from "../errors.ts";
import type { FieldSpec } from "./fields.ts";
import type { Codec } from "./codec.ts";

const TAU = 2 * Math.PI;
/** Unbounded numbers saturate here, so that the difference of two codes is still exact. */
const CODE_MAX = 2 ** 50;
export const F32_MAX = 3.4028234663852886e38;
/** A change of less than half this many steps is sent as a difference. */
const NEAR_BITS = 6;
const float32 = new Float32Array(1);
const float32Word = new Uint32Array(float32.buffer);

/**
 * A field that fits one number. It has three forms: the **value** that game code reads (`true`,
 * `"red"`, 1.2345), the **cell** that a table stores (1, 0, 1.2345) and the **code** that the wire
 * carries (1, 0, 123). One class serves every such type, so the encoder's loop sees one shape.
 */
export class Scalar implements Codec {
  readonly spec: FieldSpec;
  readonly initial: unknown;
  /** The least and greatest cell. */
  readonly min: number = -Number.MAX_VALUE;
  readonly max: number = Number.MAX_VALUE;
  /** Whether the field steps from value to value, rather than passing through those between. */
  readonly discrete: boolean = true;
  /** Whether it is an angle. */
  readonly circular: boolean;
  /** Codes to one unit of the cell. */
  readonly scale: number = 1;
  /** The values of a bool or an enum, by cell. */
  readonly choices: readonly unknown[] | undefined;
  readonly #type: FieldSpec["type"];
  readonly #width: number = -1;
  readonly #lowCode: number = 0;

  constructor(spec: FieldSpec, path: string) {
    this.spec = spec;
    this.#type = spec.type;
    this.circular = spec.type === "angle";
    if (spec.type === "bool" || spec.type === "enum") {
      this.choices = spec.type === "enum" ? spec.values : [false, true];
      [this.min, this.max] = [0, this.choices.length - 1];
    } else if (spec.type === "entity") [this.min, this.max] = [0, CODE_MAX];
    else if ("min" in spec) [this.min, this.max] = [spec.min, spec.max];

    if (spec.type === "angle") this.scale = (1 << spec.bits) / TAU;
    else if ("precision" in spec) this.scale = 1 / spec.precision;
    this.discrete = !!this.choices || spec.type === "int" || spec.type === "entity";

    if (spec.type === "angle") this.#width = spec.bits;
    else if (this.choices || "min" in spec) {
      this.#lowCode = Math.round(this.min * this.scale);
      this.#width = bitLength(Math.round(this.max * this.scale) - this.#lowCode);
    }
    this.initial = spec.default === undefined
      ? this.toValue(Math.min(this.max, Math.max(this.min, 0)))
      : this.accept(spec.default, `${path}'s default`);
  }

  /** Bits in a code, or -1 where a code is as long as it needs to be. */
  get width(): number {
    return this.#width;
  }

  /** Checks a value and clamps it to the field's bounds. */
  toCell(value: unknown, path: string): number {
    if (this.choices) {
      const cell = this.choices.indexOf(value);
      if (cell >= 0) return cell;
      const choices = this.choices.map(show).join(" or ");
      throw new ValueError(`${path} must be ${choices}, but is ${show(value)}`);
    }
    if (typeof value !== "number" || !Number.isFinite(value)) {
      const wanted = this.#type === "entity" ? "an entity's id" : "a finite number";
      throw new ValueError(`${path} must be ${wanted}, but is ${show(value)}`);
    }
    const cell = value < this.min ? this.min : value > this.max ? this.max : value;
    return this.discrete ? Math.trunc(cell) + 0 : cell;
  }

  toValue(cell: number): unknown {
    return this.choices ? this.choices[cell] : cell;
  }

  toCode(cell: number): number {
    if (this.#type === "f64") return cell + 0;
    if (this.#type === "f32") return Math.fround(Math.min(F32_MAX, Math.max(-F32_MAX, cell))) + 0;
    if (this.#type === "angle") {
      // A remainder of doubles is slow, and most angles need none.
      const turned = Math.abs(cell) < TAU ? cell : cell % TAU;
      return Math.round(turned * this.scale) & ~(-1 << this.#width);
    }
    const code = Math.min(CODE_MAX, Math.max(-CODE_MAX, Math.round(cell * this.scale)));
    return code - this.#lowCode + 0;
  }

  fromCode(code: number): number {
    if (this.#type === "angle") {
      const steps = 1 << this.#width;
      return (code > steps / 2 ? code - steps : code) / steps * TAU;
    }
    return Math.min(this.max, Math.max(this.min, (code + this.#lowCode) / this.scale));
  }

  writeCode(out: BitWriter, code: number): void {
    if (this.#width >= 0) out.wide(code, this.#width);
    else if (this.#type === "f64") out.float64(code);
    else if (this.#type !== "f32") out.signed(code);
    else {
      float32[0] = code;
      out.bits(float32Word[0], 32);
    }
  }

  readCode(from: BitReader): number {
    if (this.#width >= 0) return from.wide(this.#width);
    if (this.#type !== "f32" && this.#type !== "f64") return from.signed();
    if (this.#type === "f32") float32Word[0] = from.bits(32);
    const code = this.#type === "f32" ? float32[0] : from.float64();
    if (!Number.isFinite(code)) throw malformed("a number that is not finite");
    return code;
  }

  /** Writes `code` for a reader that holds `before`. */
  writeChange(out: BitWriter, code: number, before: number): void {
    if (!this.#takesDifferences()) return this.writeCode(out, code);
    if (this.#width < 0) return out.signed(code - before);
    const difference = zigzag(code - before);
    if (out.flag(difference < 1 << NEAR_BITS)) out.bits(difference, NEAR_BITS);
    else this.writeCode(out, code);
  }

  readChange(from: BitReader, before: number): number {
    if (!this.#takesDifferences()) return this.readCode(from);
    if (this.#width < 0) return before + from.signed();
    return from.flag() ? before + unzigzag(from.bits(NEAR_BITS)) : this.readCode(from);
  }

  #takesDifferences(): boolean {
    return this.#width > 8 || (this.#width < 0 && this.#type !== "f32" && this.#type !== "f64");
  }

  accept(value: unknown, path: string): unknown {
    return this.toValue(this.toCell(value, path));
  }

  round(value: unknown): unknown {
    return this.toValue(this.fromCode(this.toCode(this.toCell(value, "value"))));
  }

  write(out: BitWriter, value: unknown): void {
    this.writeCode(out, this.toCode(this.toCell(value, "value")));
  }

  read(from: BitReader): unknown {
    return this.toValue(this.fromCode(this.readCode(from)));
  }

  readEdit(from: BitReader): unknown {
    return this.read(from);
  }
}
