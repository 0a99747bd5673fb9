/**
 * The process that runs cases. Before each it notes which in a file, so that its parent can name
 * the one that hangs or takes the process down.
 */
import { getHeapStatistics } from "node:v8";
import { crc32 } from "../../wire/storage/envelope.ts";
import { Dice } from "./dice.ts";
import type { Job, Tally } from "./fuzz.ts";
import type { Target } from "./target.ts";

const FINDINGS_MAX = 8;

const { module, seed, folder, runs }: Job = JSON.parse(Deno.args[0]);
const targets: Record<string, Target> = (await import(module)).TARGETS;
const progress = Deno.openSync(`${folder}/progress`, { write: true });

// A session may be told to fetch a cookie. Nothing here has, or is granted, a network.
globalThis.fetch = () => Promise.reject(new Error("There is no network"));

/** Heap is counted as it is allocated. Buffers are counted only if the case leaves them behind. */
function allocated() {
  const stats = getHeapStatistics() as unknown as Record<string, number>;
  return [stats.total_allocated_bytes, stats.external_memory];
}

for (const [at, { name, first, count }] of runs.entries()) {
  const { prepare, allocationMb = 4 } = targets[name];
  const run = await prepare(Deno.makeTempDirSync({ dir: folder }));
  const tally: Tally = {
    name,
    cases: 0,
    accepted: 0,
    peakMb: 0,
    seconds: 0,
    findings: [],
  };
  const causes = new Set<string>();
  const startMs = performance.now();
  for (let index = first; index < first + count; index++, tally.cases++) {
    progress.seekSync(0, Deno.SeekMode.Start);
    progress.writeSync(new Uint8Array(Uint32Array.of(at, index).buffer));
    const measure = async () => {
      const dice = new Dice(crc32(new TextEncoder().encode(`${seed} ${name} ${index}`)));
      const before = allocated();
      const accepted = await run(dice);
      const mb = allocated().reduce((sum, it, i) => sum + Math.max(0, it - before[i]), 0) / 1e6;
      return { accepted, mb };
    };
    try {
      let { accepted, mb } = await measure();
      // The first case to reach some code pays for loading it, and would not a second time.
      if (mb > allocationMb) ({ mb } = await measure());
      if (accepted) tally.accepted++;
      tally.peakMb = Math.max(tally.peakMb, Math.ceil(mb * 10) / 10);
      if (mb > allocationMb) throw new Error(`It allocated ${Math.round(mb)} MB`);
    } catch (error) {
      const what = String((error as Error)?.stack ?? error).slice(0, 1500);
      const cause = what.match(/^ +at .*/m)?.[0] ?? what;
      if (causes.has(cause) || causes.size >= FINDINGS_MAX) continue;
      causes.add(cause);
      tally.findings.push({ index, what });
    }
  }
  tally.seconds = Math.round((performance.now() - startMs) / 100) / 10;
  console.log(`Tally ${JSON.stringify(tally)}`);
}
Deno.exit();
