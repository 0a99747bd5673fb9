/**
 * Engines agree on arithmetic and `Math.sqrt`, but `Math.sin` and its kin differ in the last bit
 * between Deno, Chromium and Node. These are built from the former alone.
 *
 * @module
 */

/** Functions that give the same bits on every engine. */
export interface ExactMath {
  /** As `Math.sin`, to within 1e-15 for angles up to a million radians. */
  sin(radians: number): number;
  /** As `Math.cos`, to within 1e-15 for angles up to a million radians. */
  cos(radians: number): number;
  /** As `Math.atan2`, for finite arguments. */
  atan2(y: number, x: number): number;
  /** As `Math.exp`. */
  exp(x: number): number;
  /** As `Math.log`. */
  log(x: number): number;
  /** As `Math.pow` and `**`, for finite arguments. */
  pow(base: number, exponent: number): number;
  /** The length of a vector, as `Math.hypot`. */
  hypot(x: number, y: number, z?: number): number;
}

// Each constant is split so that its head times a whole number of turns or doublings is exact.
const HALF_PI_HEAD = Math.floor(Math.PI / 2 * 0x100000000) / 0x100000000;
const HALF_PI_TAIL = Math.PI / 2 - HALF_PI_HEAD + 6.123233995736766e-17;
const LN2_HEAD = Math.floor(Math.LN2 * 0x100000000) / 0x100000000;
const LN2_TAIL = Math.LN2 - LN2_HEAD + 2.3190468138462996e-17;

/** The sine of `radians` plus some quarter turns, by Taylor series around the nearest one. */
export function sine(radians: number, quarterTurns: number): number {
  const x = Math.abs(radians) > 1e9 ? radians % (2 * Math.PI) : radians;
  const turns = Math.round(x / (Math.PI / 2));
  const r = x - turns * HALF_PI_HEAD - turns * HALF_PI_TAIL;
  const quadrant = turns + quarterTurns & 3;
  const odd = quadrant & 1;
  let sum = 1;
  for (let n = 17 - odd; n > 1; n -= 2) sum = 1 - sum * r * r / (n * (n - 1));
  if (!odd) sum *= r;
  return quadrant < 2 ? sum : -sum;
}

/** x + sign·x³/3 + x⁵/5 + sign·x⁷/7 ...: atan for a sign of -1, atanh for 1. For |x| < 0.2. */
function oddSeries(x: number, sign: number): number {
  let sum = 0;
  for (let n = 23; n >= 1; n -= 2) sum = 1 / n + sign * x * x * sum;
  return x * sum;
}

export function atan2(y: number, x: number): number {
  const [rise, run] = [Math.abs(y), Math.abs(x)];
  let slope = rise === 0 ? 0 : Math.min(rise, run) / Math.max(rise, run);
  for (let halvings = 0; halvings < 2; halvings++) slope /= 1 + Math.sqrt(1 + slope * slope);
  let angle = 4 * oddSeries(slope, -1);
  if (rise > run) angle = Math.PI / 2 - angle;
  if (x < 0 || Object.is(x, -0)) angle = Math.PI - angle;
  return y < 0 || Object.is(y, -0) ? -angle : angle;
}

function wholePower(base: number, exponent: number): number {
  let result = 1;
  for (let n = Math.abs(exponent); n > 0; n = Math.floor(n / 2), base *= base) {
    if (n % 2 === 1) result *= base;
  }
  return exponent < 0 ? 1 / result : result;
}

function exp(x: number): number {
  if (Math.abs(x) > 746) return x > 0 ? Infinity : 0;
  const doublings = Math.round(x / Math.LN2);
  const r = x - doublings * LN2_HEAD - doublings * LN2_TAIL;
  let sum = 1;
  for (let n = 14; n >= 1; n--) sum = 1 + sum * r / n;
  const half = doublings >> 1;
  return sum * wholePower(2, half) * wholePower(2, doublings - half);
}

function log(x: number): number {
  if (!(x > 0) || x === Infinity) return x === 0 ? -Infinity : x > 0 ? x : NaN;
  let doublings = 0;
  for (; x > Math.SQRT2; doublings++) x /= 2;
  for (; x < Math.SQRT1_2; doublings--) x *= 2;
  return doublings * LN2_HEAD + (2 * oddSeries((x - 1) / (x + 1), 1) + doublings * LN2_TAIL);
}

/**
 * Replacements for the `Math` functions on which engines disagree. Use them in `move` and in rules,
 * so that a browser predicts, and a later release replays, exactly what the server ran.
 *
 * ```ts
 * import { exact } from "tickwire";
 * const [dx, dz] = [exact.cos(0.5), exact.sin(0.5)];
 * ```
 */
export const exact: ExactMath = {
  sin: (radians) => sine(radians, 0),
  cos: (radians) => sine(radians, 1),
  atan2,
  exp,
  log,
  pow: (base, exponent) =>
    Number.isInteger(exponent) ? wholePower(base, exponent) : exp(exponent * log(base)),
  hypot: (x, y, z = 0) => Math.sqrt(x * x + y * y + z * z),
};
