/** A rotation in one 32-bit field: its three smallest parts in 10 bits each. Tickwire sends 12. */

type Quat = Record<"x" | "y" | "z" | "w", number>;

const SCALE = 511 * Math.SQRT2;

export function packRotation({ x, y, z, w }: Quat): number {
  const parts = [x, y, z, w];
  let largest = 0;
  for (let at = 1; at < 4; at++) if (Math.abs(parts[at]) > Math.abs(parts[largest])) largest = at;
  let packed = largest;
  for (let at = 0; at < 4; at++) {
    if (at !== largest) {
      packed = packed << 10 | Math.round(parts[at] * Math.sign(parts[largest]) * SCALE) + 511;
    }
  }
  return packed >>> 0;
}

export function unpackRotation(packed: number): Quat {
  const rest = [20, 10, 0].map((shift) => ((packed >>> shift & 1023) - 511) / SCALE);
  const [x, y, z, w] = rest.toSpliced(packed >>> 30, 0, Math.sqrt(1 - Math.hypot(...rest) ** 2));
  return { x, y, z, w };
}
