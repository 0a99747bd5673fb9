/** Runs fuzz targets in a child process, and watches it for hangs and for its death. */
import { fileURLToPath } from "node:url";

export interface Run {
  name: string;
  first: number;
  count: number;
}

export interface Job {
  /** The URL of a module that exports `TARGETS`. */
  module: string;
  seed: number;
  runs: Run[];
  folder: string;
}

export interface Tally {
  name: string;
  cases: number;
  accepted: number;
  peakMb: number;
  seconds: number;
  /** The first case of each distinct failure. */
  findings: { index: number; what: string }[];
}

const POLL_MS = 100;

/** Gives a tally of each run. A case that takes `hangMs` is a hang, and ends its run. */
export async function* fuzz(
  job: Omit<Job, "folder">,
  hangMs = 20_000,
): AsyncGenerator<Tally> {
  for (let runs = job.runs; runs.length > 0;) {
    for await (const tally of supervise({ ...job, runs }, hangMs)) {
      runs = runs.slice(1);
      yield tally;
    }
  }
}

/** Each finding, with the command that repeats it. */
export function describe({ name, findings }: Tally, seed: number): string[] {
  return findings.map(({ index, what }) =>
    `deno task fuzz --seed ${seed} --target ${name} --case ${index}\n${what}`
  );
}

async function* supervise(
  job: Omit<Job, "folder">,
  hangMs: number,
): AsyncGenerator<Tally> {
  const folder = await Deno.makeTempDir({ prefix: "tickwire-fuzz-" });
  await Deno.writeFile(`${folder}/progress`, new Uint8Array());
  const where = () => [...new Uint32Array(Deno.readFileSync(`${folder}/progress`).buffer)];
  const child = new Deno.Command(Deno.execPath(), {
    args: [
      ...["run", "--allow-read", "--allow-env", "--allow-sys", `--allow-write=${folder}`],
      "--v8-flags=--max-old-space-size=512",
      fileURLToPath(new URL("runner.ts", import.meta.url)),
      JSON.stringify({ ...job, folder }),
    ],
    env: { NO_COLOR: "1" },
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const stderr = new Response(child.stderr).text();
  let [last, stillMs, hung] = ["", 0, false];
  const watchdog = setInterval(() => {
    const now = String(where());
    [last, stillMs] = [now, now === last ? stillMs + POLL_MS : 0];
    // Loading the modules on a busy machine is no hang.
    if (!hung && (hung = stillMs > (now === "" ? 60_000 : hangMs))) child.kill("SIGKILL");
  }, POLL_MS);
  try {
    let [text, finished] = ["", 0];
    for await (const chunk of child.stdout.pipeThrough(new TextDecoderStream())) {
      const lines = (text + chunk).split("\n");
      text = lines.pop()!;
      for (const line of lines.filter((it) => it.startsWith("Tally "))) {
        finished++;
        yield JSON.parse(line.slice("Tally ".length));
      }
    }
    if ((await child.status).success) return;
    const what = hung ? `It hung for ${hangMs} ms` : `It died: ${(await stderr).slice(0, 1500)}`;
    const [at, index] = where();
    if (at !== finished) throw new Error(`Cannot prepare ${job.runs[finished]?.name}. ${what}`);
    const { name, first } = job.runs[at];
    const findings = [{ index, what }];
    yield { name, cases: index - first + 1, accepted: 0, peakMb: 0, seconds: 0, findings };
  } finally {
    clearInterval(watchdog);
    await Deno.remove(folder, { recursive: true });
  }
}
