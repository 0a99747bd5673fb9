/**
 * Measures what rooms cost on NATS, for docs/nats.md: three nodes and three NATS servers on
 * loopback. It takes about two minutes, and reads CPU time from /proc, so it needs Linux.
 *
 * ```sh
 * deno run -A tests/cluster/nats/measure.ts [ROOMS] [SECONDS] [STORE_ROOMS]
 * ```
 */
import { openNatsStore } from "../../../server/store/nats/open_nats.ts";
import { createLogger } from "../../../server/base/log.ts";
import { FLUSH_MS } from "../../../server/persistence/store_writer.ts";
import { Crowd } from "../../../cli/load/crowd.ts";
import { readPlan } from "../../../cli/load/plan.ts";
import { piece, write } from "../../store/contract.ts";
import { getJson } from "../../store/processes.ts";
import { startNatsCluster } from "../../support/nats.ts";
import { until } from "../../support/needs.ts";
import { type Child, type Loose, spawnServer } from "../../support/server.ts";

const [rooms = 12, seconds = 20, storeRooms = 1000] = Deno.args.map(Number);
const SEATS = 8;
const WARM_MS = 5000;
const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, Math.max(0, ms)));
const sum = (items: Loose[], of: (item: Loose) => number) => items.reduce((a, b) => a + of(b), 0);
const round = (value: number) => Number(value.toPrecision(3));

function cpuSeconds(pid: number): number {
  const fields = Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

await using stack = new AsyncDisposableStack();
const nats = stack.use(await startNatsCluster());
const nodes: Child[] = [];
while (nodes.length < 3) nodes.push(stack.use(await spawnServer(["--nats", nats.url])));

/** NATS counts payloads and headers, and not subjects or its own framing. */
async function counters(): Promise<Record<string, number>> {
  const all = (path: string) => Promise.all(nats.servers.map((it) => getJson(it.monitor + path)));
  const clients = (await all("/connz")).flatMap((it) => it.connections);
  const routes = (await all("/routez")).flatMap((it) => it.routes);
  return {
    requests: sum(clients, (it) => it.in_msgs),
    bytesToNats: sum(clients, (it) => it.in_bytes),
    bytesFromNats: sum(clients, (it) => it.out_bytes),
    bytesBetweenServers: sum(routes, (it) => it.out_bytes),
    bytesStoredOnEach: (await all("/jsz"))[0].bytes,
    ...Object.fromEntries(nodes.map((it, at) => [`cpuMsNode${at}`, 1000 * cpuSeconds(it.pid)])),
    ...Object.fromEntries(
      nats.servers.map((it, at) => [`cpuMsNats${at}`, 1000 * cpuSeconds(it.pid)]),
    ),
    cpuMsThisScript: 1000 * cpuSeconds(Deno.pid),
  };
}

/** Each counter's rise in a second, while `work` runs. */
async function rates(work: () => Promise<unknown> = () => sleep(1000 * seconds)) {
  const [before, startMs] = [await counters(), performance.now()];
  await work();
  const [after, spanS] = [await counters(), (performance.now() - startMs) / 1000];
  return Object.fromEntries(
    Object.keys(after).map((key) => [key, round((after[key] - before[key]) / spanS)]),
  );
}

async function openRooms(): Promise<number> {
  const pages = await Promise.all(
    nodes.map(async (it) => (await fetch(`${it.url}/metrics`)).text()),
  );
  return sum([...pages.join("").matchAll(/^tickwire_rooms\{\S* (\d+)$/gm)], (it) => Number(it[1]));
}

/** Fills rooms of the shooter with the load command's sessions. */
async function played(name: string, flags: string[]) {
  const crowds = Array.from({ length: rooms }, (_, at) => {
    const where = ["--url", nodes[at % nodes.length].url, "--room", `${name}${at}`];
    return new Crowd(readPlan(["skirmish", ...where, "--seed", String(at), ...flags]));
  });
  const seated = () => sum(crowds, (it) => it.census().seated);
  const timer = setInterval(() => crowds.forEach((it) => it.play(performance.now(), 50)), 50);
  try {
    for (const crowd of crowds) {
      crowd.growTo(SEATS);
      await until(() => crowd.census().seated === SEATS, "a room to fill");
    }
    await sleep(WARM_MS);
    return { rooms: await openRooms(), ...await rates(), seatedAtTheEnd: seated() };
  } finally {
    clearInterval(timer);
    for (const crowd of crowds) crowd.leave();
    await until(async () => await openRooms() === 0, "the rooms to close", 60_000);
  }
}

/** The store alone, written as that many rooms would write it. */
async function stored(journalBytes: number) {
  const store = await openNatsStore(nats.url, createLogger());
  const ids = Array.from(
    { length: storeRooms },
    (_, at) => ({ instance: `i${at}`, room: `${at}` }),
  );
  const writes = (tick: number) =>
    ids.map((id, at) => {
      const pieces = [
        tick === 0 ? piece("checkpoint", 0, 4096) : piece("journal", tick, journalBytes),
      ];
      if (tick > 0 && (tick + at) % 25 === 0) pieces.push(piece("latest", tick, 4096));
      return write({
        ...id,
        tick,
        updatedAtMs: tick === 0 ? -(at % 25) * FLUSH_MS : tick * FLUSH_MS,
      }, { pieces });
    });
  await store.write(writes(0));
  let [tick, takeoverMs] = [0, 0];
  const measured = await rates(async () => {
    for (const startMs = performance.now(); performance.now() - startMs < 1000 * seconds;) {
      await store.write(writes(++tick));
      await sleep(startMs + tick * FLUSH_MS - performance.now());
    }
  });
  for (const { room } of ids.slice(0, 50)) {
    const startMs = performance.now();
    await store.takeOver("g", room);
    takeoverMs += (performance.now() - startMs) / 50;
  }
  await store.close();
  const batches = round(tick / seconds);
  return { rooms: storeRooms, ...measured, batches, takeoverMs: round(takeoverMs) };
}

const empty = { rooms: 0, ...await rates(() => sleep(500 * seconds)) };
const idle = await played("idle", ["--input-rate", "0", "--action-rate", "0"]);
const playing = await played("playing", []);
const store = await stored(400);
const columns: Record<string, Record<string, number>> = { empty, idle, playing, store };
console.log(`${/Version: +(\S+)/.exec(nats.servers[0].log)![1]}; totals for each second:`);
console.table(Object.fromEntries(
  Object.keys({ ...playing, ...store }).map((key) => [
    key,
    Object.fromEntries(Object.entries(columns).map(([name, it]) => [name, it[key] ?? ""])),
  ]),
));
