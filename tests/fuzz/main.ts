/** `deno task fuzz [--cases 1000000] [--seed 1] [--target NAME,... [--case N]]`. */
import { parseArgs } from "node:util";
import { whole } from "../../server/flags.ts";
import { describe, fuzz } from "./fuzz.ts";
import { plan, TARGETS } from "./targets.ts";

const { values } = parseArgs({
  args: Deno.args,
  options: {
    cases: { type: "string", default: "1000000" },
    seed: { type: "string", default: "1" },
    target: { type: "string" },
    case: { type: "string" },
  },
});
const seed = whole(values.seed, 0, 2 ** 32 - 1);
const names = values.target?.split(",") ?? Object.keys(TARGETS);
const unknown = names.find((name) => !Object.hasOwn(TARGETS, name));
if (unknown) throw new RangeError(`${unknown} is not one of ${Object.keys(TARGETS).join(", ")}`);
const only = values.case && { first: whole(values.case, 0, 2 ** 32 - 1), count: 1 };
const runs = plan(whole(values.cases, 1, 2 ** 32 - 1), 1, names)
  .map((run) => ({ ...run, ...only }));

const row = (name: string, ...cells: unknown[]) =>
  console.log(name.padEnd(16) + cells.map((it) => String(it).padStart(10)).join(""));
let [total, found] = [0, 0];
row("target", "cases", "accepted", "peak MB", "seconds");
for await (const tally of fuzz({ module: import.meta.resolve("./targets.ts"), seed, runs })) {
  row(tally.name, tally.cases, tally.accepted, tally.peakMb, tally.seconds);
  for (const finding of describe(tally, seed)) console.log(`\n${finding}\n`);
  total += tally.cases;
  found += tally.findings.length;
}
console.log(`${total} cases, ${found} findings`);
Deno.exit(found > 0 ? 1 : 0);
