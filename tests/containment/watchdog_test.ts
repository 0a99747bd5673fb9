import { Watchdog } from "../../server/base/watchdog.ts";
import { assert } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";

testWith(
  "permissions",
  "work that ends just at its limit never has its caller stopped",
  async () => {
    const watchdog = new Watchdog(10), outcomes = new Set<boolean>();
    // From a timer, as rooms are run. A stop that came late would end this test as an uncaught error.
    for (let round = 0; round < 200; round++) {
      const workMs = [0, 1000][round % 20] ?? 9.8 + round % 10 / 10;
      const work = () => {
        for (const startMs = performance.now(); performance.now() - startMs < workMs;);
      };
      outcomes.add(await new Promise((resolve) => setTimeout(() => resolve(!watchdog.run(work)))));
    }
    assert(outcomes.has(true) && outcomes.has(false));
  },
);
