import { setTimeout as sleep } from "node:timers/promises";
import { disagreement } from "./agreement.ts";
import { installForBun } from "./bun.ts";
import { Child } from "./control.ts";
import type { LoadCommands } from "./load.ts";
import type { ProbeCommands } from "./probe.ts";
import { quantile } from "./report/statistics.ts";
import { pathOf, type Variant } from "./servers.ts";
import type { Workload } from "./workloads.ts";

/** What one run found. */
export interface Figures {
  readonly cpuUsPerClientTick: number;
  readonly bytesPerClientSecond: number;
  readonly tickHz: number;
  readonly rssMb: number;
  /** The share of one core that the server used. */
  readonly cores: number;
  readonly tickP99Ms: number;
  readonly messagesUpPerClientSecond: number;
  /** The median of `Traffic.roundTripsMs`. */
  readonly roundTripMs: number;
  /** The heap's median growth over a tick, if `weighing`. */
  readonly allocatedBytes: number;
}

export interface RunOptions {
  readonly warmUpSeconds: number;
  readonly seconds: number;
  /** Whether to weigh the heap around each tick, which takes time of its own. */
  readonly weighing?: boolean;
  /** For the server's `deno run`. */
  readonly denoFlags?: readonly string[];
}

/** A server and its load, each in a process of its own. */
export interface Rig extends AsyncDisposable {
  readonly url: string;
  readonly server: Child<ProbeCommands>;
  readonly load: Child<LoadCommands>;
}

/** Starts both processes, in an empty folder that takes whatever the server stores. */
export async function startRig(
  variant: Variant,
  workload: Workload,
  denoFlags: readonly string[] = [],
): Promise<Rig> {
  await using stack = new AsyncDisposableStack();
  const cwd = await Deno.makeTempDir({ prefix: "tickwire-bench-" });
  stack.defer(() => Deno.remove(cwd, { recursive: true }));
  const env = { BENCH_WORKLOAD: JSON.stringify(workload), NODE_ENV: "production" };
  const deno = [Deno.execPath(), "run"];
  const runtime = variant.bun
    ? [await installForBun(cwd), "--no-install"]
    : [...deno, ...denoFlags];
  const serve = [...runtime, ...variant.args];
  const drive = [...deno, "-A", "--config", pathOf("deno.json"), pathOf("load.ts"), variant.server];
  const server = stack.use(new Child<ProbeCommands>(variant.label, serve, cwd, env));
  const load = stack.use(new Child<LoadCommands>(`The load on ${variant.label}`, drive, cwd, env));
  const [url] = (await server.line("Listening on ", "start")).split(" ");
  const running = stack.move();
  return { url, server, load, [Symbol.asyncDispose]: () => running.disposeAsync() };
}

/** A client decoded to something other than the server's state. */
class Disagreement extends Error {}

/**
 * One run on a fresh server. Throws unless the sampled clients decode to the server's state. A run
 * that breaks down, as when a busy machine starves the load, is reported and tried once more.
 */
export function measure(
  variant: Variant,
  workload: Workload,
  options: RunOptions,
): Promise<Figures> {
  return attempt(variant, workload, options).catch((error: Error) => {
    if (error instanceof Disagreement) throw error;
    console.error(`Trying ${workload.name} again. ${error.message}`);
    return attempt(variant, workload, options);
  });
}

/** Runs each variant once, starting with another in each round, so that drift hits all alike. */
export async function measureRound(
  round: number,
  variants: readonly Variant[],
  workload: Workload,
  options: RunOptions,
): Promise<Figures[]> {
  const results: Figures[] = [];
  for (let turn = 0; turn < variants.length; turn++) {
    const which = (round + turn) % variants.length;
    results[which] = await measure(variants[which], workload, options);
    const cost = `${results[which].cpuUsPerClientTick.toFixed(1)} µs`;
    console.error(`Round ${round + 1}, ${workload.name}, ${variants[which].label}: ${cost}`);
  }
  return results;
}

async function attempt(
  variant: Variant,
  workload: Workload,
  { warmUpSeconds, seconds, weighing = false, denoFlags }: RunOptions,
): Promise<Figures> {
  await using rig = await startRig(variant, workload, denoFlags);
  const { url, server, load } = rig;
  await load.ask("join", url);
  await sleep(warmUpSeconds * 1000);
  await Promise.all([server.ask("start", { weighing }), load.ask("start")]);
  await sleep(seconds * 1000);
  const [served, loaded] = await Promise.all([server.ask("stop"), load.ask("stop")]);
  if (variant.server !== "bare") await checkAgreement(rig, workload);

  const clientSeconds = workload.rooms * workload.clients * loaded.seconds;
  return {
    cpuUsPerClientTick: served.cpuUs / (served.ticks * workload.clients),
    bytesPerClientSecond: loaded.bytesDown / clientSeconds,
    tickHz: served.ticks / workload.rooms / served.seconds,
    rssMb: served.rssBytes / 2 ** 20,
    cores: served.cpuUs / 1e6 / served.seconds,
    tickP99Ms: served.tickP99Ms,
    messagesUpPerClientSecond: loaded.messagesUp / clientSeconds,
    roundTripMs: quantile(loaded.roundTripsMs, 0.5),
    allocatedBytes: served.allocatedBytes,
  };
}

async function checkAgreement({ server, load }: Rig, workload: Workload): Promise<void> {
  await load.ask("watch");
  const truths = await server.ask("truths", workload.rooms);
  const ticks = Object.fromEntries(truths.map(({ room, tick }) => [room, tick]));
  for (const view of await load.ask("views", ticks)) {
    const { bodies } = truths.find(({ room }) => room === view.room)!;
    const wrong = disagreement(bodies, view, workload.sightM);
    if (wrong) {
      throw new Disagreement(`A client of ${server.name} is wrong in ${workload.name}: ${wrong}`);
    }
  }
}
