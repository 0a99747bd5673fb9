/**
 * Short codes for the numbers that inputs mostly hold. Each form has a flag, in order, and the first
 * that gives back the very same number is used. With no flag set, the number is written elsewhere.
 *
 * ```text
 * a 12-bit angle: 12 bits | a whole number: signed | hundredths: signed | a 16-bit angle: 16 bits
 * ```
 *
 * Version 1 of the journal has the first form alone.
 *
 * @module
 */
import type { BitReader, BitWriter } from "../../wire/bits.ts";

const TAU = 2 * Math.PI;
/** Larger numbers would gain little, and their codes need not be exact. */
const SIZE_MAX = 2 ** 20;

/** Writes a value's code and gives true, or says that it has none and gives false. */
export function writeShort(out: BitWriter, value: unknown): boolean {
  // NaN fits no form. Nor does -0, which would come back as 0.
  const number = typeof value === "number" && Math.abs(value) < SIZE_MAX && !Object.is(value, -0)
    ? value
    : NaN;
  return writeAngle(out, number, 12) || writeScaled(out, number, 1) ||
    writeScaled(out, number, 100) || writeAngle(out, number, 16);
}

/** Gives `undefined` if the value has no code. */
export function readShort(from: BitReader, version: number): number | undefined {
  if (from.flag()) return angleOf(from.bits(12), 12);
  if (version === 1) return undefined;
  if (from.flag()) return from.signed();
  if (from.flag()) return from.signed() / 100;
  return from.flag() ? angleOf(from.bits(16), 16) : undefined;
}

function writeAngle(out: BitWriter, number: number, width: number): boolean {
  const code = Math.round(number / TAU * (1 << width)) & ~(-1 << width);
  // Zero is shorter as a whole number.
  const fits = out.flag(code !== 0 && angleOf(code, width) === number);
  if (fits) out.bits(code, width);
  return fits;
}

function writeScaled(out: BitWriter, number: number, scale: number): boolean {
  const code = Math.round(number * scale);
  const fits = out.flag(code / scale === number);
  if (fits) out.signed(code);
  return fits;
}

function angleOf(code: number, width: number): number {
  const steps = 1 << width;
  return (code > steps / 2 ? code - steps : code) / steps * TAU;
}
