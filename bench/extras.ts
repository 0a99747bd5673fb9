/**
 * `deno task bench --extras`: the figures that are not a race on a fixed workload.
 *
 * @module
 */
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { SEATS_MAX } from "../arena/game/game.ts";
import { type Figures, measure, measureRound, type RunOptions, startRig } from "./measure.ts";
import { figure, table } from "./report/report.ts";
import {
  COLYSEUS_BUN,
  FLOORS,
  pathOf,
  TICKWIRE_PUBLIC as TICKWIRE,
  TICKWIRE_WS,
  type Variant,
} from "./servers.ts";
import { mediansByVariant } from "./report/statistics.ts";
import { CARDS, CROWD, ROOMS, ROOMS_AIM, SWARM, type Workload } from "./workloads.ts";

type Line = [what: string, measured: string, goal: string];

const IDLE_ROOMS = 2000;
/** The longest that a ticking room goes between checkpoints. */
const CHECKPOINT_SECONDS = 60;
const WARM_UP_ROOMS = 200;
const ROUNDS = 3;
const CROWD_STEPS = [200, 300, 400, 500, 600, 800, 1000, 1200, 1400, 1600, 1800, 2000];

/** Measures them all, and gives their table. */
export async function measureExtras(options: RunOptions): Promise<string> {
  const steps: (() => Promise<Line[]>)[] = [
    clientSizes,
    rewind,
    () => scaling("20 rooms over 2", { ...ROOMS, rooms: 2 }, ROOMS, options),
    () => scaling("10,000 entities over 1,000", { ...SWARM, others: 1000 }, SWARM, options),
    () => allocation(options),
    () => idleRooms(options),
    () => withCheckpoints(options),
    () => floor(ROOMS, options),
    () => floor(ROOMS_AIM, options),
    () => roundTrip("Time sync's round trip in `rooms-aim`", ROOMS_AIM, options),
    () => roundTrip("From a card to its answer in `cards`", CARDS, options),
    () => capacity(TICKWIRE, options),
    () => capacity(COLYSEUS_BUN, options),
  ];
  const lines: Line[] = [];
  for (const step of steps) {
    for (const line of await step()) {
      console.error(`${line[0]}: ${line[1]}`);
      lines.push(line);
    }
  }
  return table([["What", "Measured", "Goal"], ...lines]);
}

async function rewind(): Promise<Line[]> {
  const args = ["run", "-A", "--config", pathOf("deno.json"), pathOf("games/rewind.ts")];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args, stderr: "inherit" }).output();
  return [[
    "A client's rewind in car football",
    new TextDecoder().decode(stdout).trim(),
    "under 4 ms",
  ]];
}

async function clientSizes(): Promise<Line[]> {
  return [
    ["Tickwire's client, minified and gzipped", await bundled("tickwire/client"), "under 30 KB"],
    ["Colyseus's client, likewise", await bundled("@colyseus/sdk"), ""],
  ];
}

async function bundled(specifier: string): Promise<string> {
  const entry = await Deno.makeTempFile({ suffix: ".ts" });
  await Deno.writeTextFile(entry, `export * from "${specifier}";`);
  const args = ["bundle", "--config", pathOf("deno.json"), "--platform=browser", "--minify", entry];
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), { args }).output();
  await Deno.remove(entry);
  if (!success) throw new Error(`Cannot bundle ${specifier}: ${new TextDecoder().decode(stderr)}`);
  return `${figure(gzipSync(stdout).length / 1000)} KB`;
}

async function scaling(
  what: string,
  small: Workload,
  large: Workload,
  options: RunOptions,
): Promise<Line[]> {
  const before = await measure(TICKWIRE, small, options);
  const after = await measure(TICKWIRE, large, options);
  return [[`CPU for ${what}`, `${figure(after.cores / before.cores)} times`, "at most 12 times"]];
}

async function allocation(options: RunOptions): Promise<Line[]> {
  const allocated = async (others: number): Promise<string> => {
    const figures = await measure(TICKWIRE, { ...SWARM, others }, { ...options, weighing: true });
    return figure(figures.allocatedBytes / 1000);
  };
  const both = `${await allocated(1000)} KB, ${await allocated(10_000)} KB`;
  return [["Allocated by a tick of 1,000 entities, and of 10,000", both, "nothing per entity"]];
}

/** The main table's runs end before a room's first periodic checkpoint. This one does not. */
async function withCheckpoints(options: RunOptions): Promise<Line[]> {
  const figures = await measure(TICKWIRE, SWARM, { ...options, seconds: CHECKPOINT_SECONDS });
  const cost = `${figure(figures.cpuUsPerClientTick)} µs/client/tick, ${figure(figures.rssMb)} MB`;
  return [[`\`swarm\` for ${CHECKPOINT_SECONDS} s, checkpoints and all`, cost, ""]];
}

/** The best that any server could do on each socket layer, and what Tickwire's fallback costs. */
async function floor(workload: Workload, options: RunOptions): Promise<Line[]> {
  const variants = [...FLOORS, TICKWIRE_WS, TICKWIRE];
  return (await interleaved(variants, workload, options)).map((
    { cpuUsPerClientTick, rssMb },
    which,
  ) => [
    `\`${workload.name}\`: ${variants[which].label}`,
    `${figure(cpuUsPerClientTick)} µs/client/tick, ${figure(rssMb)} MB`,
    "",
  ]);
}

/** What reading sockets in batches adds to a client's wait. */
async function roundTrip(what: string, workload: Workload, options: RunOptions): Promise<Line[]> {
  const [ws, polled] = (await interleaved([TICKWIRE_WS, TICKWIRE], workload, options))
    .map(({ roundTripMs }) => figure(roundTripMs));
  return [[what, `${polled} ms on \`polled\`, ${ws} on \`ws\``, "at most 4 ms more"]];
}

async function interleaved(
  variants: readonly Variant[],
  workload: Workload,
  options: RunOptions,
): Promise<Figures[]> {
  const rounds: Figures[][] = [];
  while (rounds.length < ROUNDS) {
    rounds.push(await measureRound(rounds.length, variants, workload, options));
  }
  return mediansByVariant(rounds);
}

/** Rooms of 16 entities whose player has dropped, so that they wait out the seat's grace. */
async function idleRooms({ warmUpSeconds, seconds }: RunOptions): Promise<Line[]> {
  const workload = { ...ROOMS, clients: 1, others: 15 };
  await using rig = await startRig(TICKWIRE, workload, ["--v8-flags=--expose-gc"]);
  const { url, server, load } = rig;
  const fill = async (
    from: number,
    to: number,
  ): Promise<{ rssBytes: number; liveBytes: number }> => {
    await load.ask("abandon", { url, from, to });
    await sleep(warmUpSeconds * 1000);
    return await server.ask("memory");
  };
  const before = await fill(0, WARM_UP_ROOMS);
  const after = await fill(WARM_UP_ROOMS, WARM_UP_ROOMS + IDLE_ROOMS);
  await sleep(warmUpSeconds * 1000);
  await server.ask("start", { weighing: false });
  await sleep(seconds * 1000);
  const idle = await server.ask("stop");
  const { rooms } = await (await fetch(`${url}/healthz`)).json();
  if (!(rooms >= IDLE_ROOMS)) throw new Error(`Only ${rooms} idle rooms were left`);
  const each = (key: keyof typeof after): string =>
    `${figure((after[key] - before[key]) / IDLE_ROOMS / 1000)} KB`;
  const share = `${figure(idle.cpuUs / idle.seconds / 1e4)}% of a core`;
  const memory = `${each("rssBytes")} resident, ${each("liveBytes")} of heap`;
  return [
    [`CPU for ${figure(IDLE_ROOMS)} idle rooms`, share, "under 1%"],
    ["Memory for each idle room", memory, "under 100 KB"],
  ];
}

/** Adds players to `crowd`, and a second world when one is full, until the server misses ticks or needs more than a core. */
async function capacity(variant: Variant, options: RunOptions): Promise<Line[]> {
  const holds = (figures: Figures | void): boolean =>
    !!figures && figures.tickHz >= 0.98 * CROWD.tickRate && figures.cores <= 1;
  let held = `under ${CROWD_STEPS[0]}`;
  let limit = "the most that is tried";
  for (const clients of CROWD_STEPS) {
    const rooms = Math.ceil(clients / SEATS_MAX);
    const workload = { ...CROWD, rooms, clients: clients / rooms, light: true };
    const run = (): Promise<Figures | void> =>
      measure(variant, workload, options).catch((error) => console.error(error.message));
    let figures = await run();
    // One hiccup of the machine is not the server's limit.
    if (!holds(figures)) figures = await run();
    const cost = figures
      ? `${figure(figures.tickHz)} Hz, ${figure(100 * figures.cores)}%`
      : "failed";
    if (!holds(figures)) {
      limit = `${clients}: ${cost}`;
      break;
    }
    held = `${figure(clients)} at ${cost}`;
  }
  return [[`Most \`crowd\` players on a core, ${variant.label}`, `${held} (${limit})`, ""]];
}
