/**
 * `deno run -A tests/containment/measure.ts [name ...]`: what each fault costs a 20 Hz room in the same process, over the ten
 * seconds that follow it. Run it on a quiet machine.
 */
import { DatabaseSync } from "node:sqlite";
import { folderOf } from "../server/fixtures.ts";
import { until } from "../support/needs.ts";
import type { Child, Loose } from "../support/server.ts";
import { enter, runProgram, workersOf } from "./processes.ts";

const WINDOW_MS = 10_000;
const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Runs `fault` while watching a room, and says how that room fared. */
async function beside(session: Loose, fault: () => Promise<string | void>): Promise<string> {
  const { tick } = session;
  const startMs = performance.now();
  let lastMs = startMs, gapMs = 0;
  session.on("update", () => gapMs = Math.max(gapMs, -lastMs + (lastMs = performance.now())));
  const [note] = await Promise.all([fault(), sleep(WINDOW_MS)]);
  const rate = (session.tick - tick) / (performance.now() - startMs) * 1000;
  return `${rate.toFixed(1)} Hz, longest gap ${Math.round(gapMs)} ms${note ? `; ${note}` : ""}`;
}

function inOneServer(
  options: Loose,
  fault: (child: Child, data: string) => Promise<string | void>,
) {
  return async (data: string) => {
    await using child = await runProgram({ data, ...options });
    using neighbour = await enter(child.url, "neighbour");
    return await beside(neighbour, () => fault(child, data));
  };
}

/** Opens a spectator's socket, and never reads from it. */
async function deafSpectator(url: string, room: string) {
  const { hostname, port, host } = new URL(url);
  const socket = await Deno.connect({ hostname, port: Number(port) });
  const lines = [
    `GET /watch/faulty/${room} HTTP/1.1`,
    `Host: ${host}`,
    "Connection: Upgrade",
    "Upgrade: websocket",
    "Sec-WebSocket-Version: 13",
    `Sec-WebSocket-Key: ${btoa("sixteen  letters")}`,
    "",
    "",
  ];
  await socket.write(new TextEncoder().encode(lines.join("\r\n")));
  return socket;
}

const deaf = (transport: string) =>
  inOneServer({ transport }, async ({ url }) => {
    using _ = await enter(url, "big", { variation: 10 });
    const sockets = [];
    for (let count = 0; count < 999; count++) sockets.push(await deafSpectator(url, "big"));
    await sleep(WINDOW_MS - 1000);
    const metrics = await (await fetch(`${url}/metrics`)).text();
    for (const socket of sockets) socket.close();
    return `${
      Math.round(Number(/^process_resident\S+ (\d+)/m.exec(metrics)![1]) / 1e6)
    } MB resident`;
  });

const FAULTS: Record<string, (data: string) => Promise<string>> = {
  loop: inOneServer(
    {},
    async ({ url }) => void await (await enter(url, "r")).act("fail", { how: "loop" }),
  ),
  hook: inOneServer({ stallEvents: true }, async (child) => {
    using session = await enter(child.url, "r");
    for (let half = 0; half < 2; half++) {
      await session.act("flood", { events: 5250 }).then(() => sleep(500));
    }
    await session.act("finish");
    await until(() => child.stdout.includes("room_closed"));
  }),
  disk: inOneServer({}, async (_, data) => {
    using other = new DatabaseSync(`${data}/store.db`);
    other.exec("PRAGMA busy_timeout = 5000; BEGIN IMMEDIATE");
    await sleep(3000);
  }),
  "spectators-polled": deaf("polled"),
  "spectators-ws": deaf("ws"),
  "spectators-deno": deaf("deno"),
  async large(data) {
    await using first = await runProgram({ data });
    using player = await enter(first.url, "big", { variation: 100, reconnectMs: 0 });
    await sleep(20_000);
    first.kill("SIGKILL");
    await first.exited;
    return await inOneServer({}, async ({ url }) => {
      const startMs = performance.now();
      // From a process of its own, so that reading the world does not delay the neighbour's client.
      const code = `const socket = new WebSocket("${url.replace("http", "ws")}/play/faulty/big");
        socket.onopen = () => socket.send('{"type":"join","format":"compact","brief":true,"token":"${player.token}"}');
        socket.onmessage = ({ data }) => Deno.exit(JSON.parse(data).type === "hello" ? 0 : 1);`;
      const { success } = await new Deno.Command(Deno.execPath(), { args: ["eval", code] })
        .output();
      return success ? `loaded in ${Math.round(performance.now() - startMs)} ms` : "not loaded";
    })(data);
  },
  async failover(data) {
    await using child = await runProgram({ data, workers: 3 });
    const workers = await until(() => workersOf(child).length === 3 && workersOf(child));
    using heavy = await enter(workers[0].url, "heavy", { variation: 4 });
    const others: Loose[] = [];
    for (const room of "abcd") others.push(await enter(child.url, room));
    const ownerOf = async ({ room }: Loose) => {
      for (const worker of workers) {
        const socket = new WebSocket(`${worker.url.replace("http", "ws")}/watch/faulty/${room.id}`);
        const { data } = await new Promise<MessageEvent>((resolve) => socket.onmessage = resolve);
        socket.close();
        if (JSON.parse(data).type === "hello") return worker;
      }
    };
    const [owner, ...owners] = await Promise.all([heavy, ...others].map(ownerOf));
    await heavy.act("weigh", { ms: 35 });
    await sleep(50_000);
    const bystanders = others.filter((_, at) => owners[at] !== owner);
    const reports = await Promise.all(bystanders.map((session, at) =>
      beside(session, async () => {
        if (at > 0) return;
        const startMs = performance.now();
        Deno.kill(owner!.pid, "SIGKILL");
        for (const status of ["reconnecting", "connected"]) {
          await until(() => heavy.status === status);
        }
        return `back in ${Math.round(performance.now() - startMs)} ms`;
      })
    ));
    for (const session of others) session.disconnect();
    return `${reports.join(" | ")}; ${
      child.stderr.match(/could not renew/g)?.length ?? 0
    } other leases lost`;
  },
};

for (const name of Deno.args.length > 0 ? Deno.args : Object.keys(FAULTS)) {
  await using folder = await folderOf({});
  console.log(`${name}: ${await FAULTS[name](folder.path)}`);
}
Deno.exit();
