import { exact, seededRandom } from "tickwire";
import { assertAlmostEquals } from "../support/assert.ts";

Deno.test("exact agrees with Math", () => {
  const random = seededRandom(1);
  const within = (size: number) => (2 * random() - 1) * size;
  for (let i = 0; i < 5000; i++) {
    const [angle, x, y] = [within(i % 2 ? 7 : 1e6), within(700), within(20)];
    assertAlmostEquals(exact.sin(angle), Math.sin(angle), 1e-15);
    assertAlmostEquals(exact.cos(angle), Math.cos(angle), 1e-15);
    assertAlmostEquals(exact.atan2(y, x / 30), Math.atan2(y, x / 30), 1e-15);
    assertAlmostEquals(exact.exp(x) / Math.exp(x), 1, 1e-15);
    assertAlmostEquals(exact.log(Math.exp(x)), Math.log(Math.exp(x)), 2e-13);
    assertAlmostEquals(exact.pow(Math.abs(x), y) / Math.abs(x) ** y, 1, 1e-13);
    assertAlmostEquals(exact.hypot(x, y, 1) / Math.hypot(x, y, 1), 1, 1e-15);
  }
});

Deno.test("exact agrees with Math at the edges", () => {
  for (const a of [0, -0, 1, -1, 0.5, -3, NaN, Infinity, -Infinity]) {
    for (const name of ["sin", "cos", "exp", "log"] as const) {
      assertAlmostEquals(exact[name](a), Math[name](a), 1e-15, `${name}(${a})`);
    }
    for (const b of Number.isFinite(a) ? [0, -0, 2, -1, 0.5] : []) {
      assertAlmostEquals(exact.atan2(a, b), Math.atan2(a, b), 1e-15, `atan2(${a}, ${b})`);
      assertAlmostEquals(exact.pow(a, b), a ** b, 1e-15, `pow(${a}, ${b})`);
    }
  }
});
