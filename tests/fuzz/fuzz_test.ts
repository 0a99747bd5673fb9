import { assert, assertEquals, assertMatch } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { describe, fuzz } from "./fuzz.ts";

testWith("permissions", "a few thousand fuzz cases find nothing", async () => {
  const { plan } = await import("./targets.ts");
  const job = { module: import.meta.resolve("./targets.ts"), seed: 1, runs: plan(5000, 25) };
  const tallies = await Array.fromAsync(fuzz(job));
  assertEquals(tallies.flatMap((it) => describe(it, job.seed)).join("\n\n"), "");
  assertEquals(tallies.map((it) => it.cases), job.runs.map((it) => it.count));
  for (const { name, accepted, cases } of tallies) {
    assert(accepted > 0 && accepted < cases, `${name} accepted ${accepted} of ${cases}`);
  }
});

testWith("permissions", "the fuzzer finds a crash, an allocation, a death and a hang", async () => {
  const job = { module: import.meta.resolve("./faulty.ts"), seed: 1 };
  const expected = {
    sound: /^$/,
    crash: /TypeError/,
    heap: /allocated \d+ MB/,
    buffer: /allocated \d+ MB/,
    death: /died/,
    hang: /hung/,
  };
  const runs = Object.keys(expected).map((name) => ({ name, first: 0, count: 100 }));
  const tallies = await Array.fromAsync(fuzz({ ...job, runs }, 2000));
  Object.values(expected).forEach((it, at) => assertMatch(describe(tallies[at], 1).join(), it));

  const [{ index }] = tallies[1].findings;
  const again = await Array.fromAsync(
    fuzz({ ...job, runs: [{ name: "crash", first: index, count: 1 }] }),
  );
  assertEquals(again[0].findings, tallies[1].findings);
});
