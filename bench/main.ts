/**
 * `deno task bench`: Tickwire and Colyseus side by side. docs/benchmark.md has the method.
 *
 * @module
 */
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { chartOf } from "./report/chart.ts";
import { measureExtras } from "./extras.ts";
import { type Figures, measureRound, type RunOptions } from "./measure.ts";
import { machine, publish, writeDoc } from "./report/publish.ts";
import { figuresTable, jsonOf, ratiosTable, type Result } from "./report/report.ts";
import { VARIANTS } from "./servers.ts";
import { mediansByVariant } from "./report/statistics.ts";
import { type Contest, CONTESTS } from "./workloads.ts";

const USAGE = `Usage: deno task bench [flags]

  --workload NAME  Only this one; may be repeated (${CONTESTS.map((it) => it.name).join(", ")})
  --rounds N       Runs of each server on each workload (3)
  --seconds N      How long each run is measured, after a warm-up of twice that, or 4.5 s (2)
  --json FILE      Write the medians as JSON
  --extras         Measure scaling, idle rooms, capacity and the client's size instead
  --docs           Write the results into docs/benchmark.md
  --help           Print this`;

/** The least: an engine goes on compiling either server for about this long. */
const WARM_UP_SECONDS = 4.5;
/** On a slow or busy machine, fewer rounds are run rather than take longer than this. */
const BUDGET_MS = 710_000;

function readFlags() {
  const { values } = parseArgs({
    options: {
      workload: { type: "string", multiple: true, default: [] },
      rounds: { type: "string" },
      seconds: { type: "string" },
      json: { type: "string" },
      extras: { type: "boolean" },
      docs: { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  const [rounds, seconds] = [Number(values.rounds ?? 3), Number(values.seconds ?? 2)];
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error("--rounds must be 1 or more");
  if (!(seconds >= 0.5 && seconds <= 600)) throw new Error("--seconds must be from 0.5 to 600");
  const contests = values.workload.map((name) => {
    const contest = CONTESTS.find((it) => it.name === name);
    if (!contest) throw new Error(`There is no workload "${name}": see --help`);
    return contest;
  });
  if (contests.length > 0 && values.docs) throw new Error("--docs needs every workload");
  if (values.extras && (contests.length > 0 || values.json)) {
    throw new Error("--extras takes neither --workload nor --json");
  }
  const budgetMs = values.rounds || values.seconds ? Infinity : BUDGET_MS;
  return { ...values, rounds, seconds, budgetMs, contests: contests[0] ? contests : CONTESTS };
}

async function compare(
  contests: readonly Contest[],
  rounds: number,
  budgetMs: number,
  options: RunOptions,
): Promise<{ results: Result[]; rounds: number }> {
  const runs = contests.map((): Figures[][] => []);
  let round = 0;
  do {
    for (const [index, contest] of contests.entries()) {
      runs[index].push(await measureRound(round, VARIANTS, contest, options));
    }
  } while (++round < rounds && performance.now() / round * (round + 1) < budgetMs);
  const results = contests.flatMap((contest, index) =>
    mediansByVariant(runs[index]).map((it, which) => ({ contest, variant: VARIANTS[which], ...it }))
  );
  return { results, rounds: round };
}

async function run(flags: ReturnType<typeof readFlags>): Promise<void> {
  const { seconds, contests, json, docs } = flags;
  const options = { warmUpSeconds: Math.max(WARM_UP_SECONDS, 2 * seconds), seconds };
  if (flags.help) return console.log(USAGE);
  if (flags.extras) {
    const text = `${await measureExtras(options)}\n\nRuns of ${seconds} s, on ${machine()}.`;
    console.log(text);
    if (docs) await publish("extras", text);
    return;
  }
  const { results, rounds } = await compare(contests, flags.rounds, flags.budgetMs, options);
  const method = `Medians of ${rounds} interleaved runs of ${seconds} s, on ${machine()}.`;
  const text = [ratiosTable(results), figuresTable(results), method].join("\n\n");
  console.log(text);
  if (json) {
    // `deno task` moves to the project's root, and leaves the user's folder in INIT_CWD.
    const path = resolve(Deno.env.get("INIT_CWD") ?? ".", json);
    await Deno.writeTextFile(path, `${JSON.stringify(jsonOf(results), null, 2)}\n`);
  }
  if (!docs) return;
  await writeDoc("images/benchmark.svg", chartOf(results));
  await publish("results", text);
}

let flags;
try {
  flags = readFlags();
} catch (error) {
  console.error((error as Error).message);
  Deno.exit(2);
}
await run(flags);
