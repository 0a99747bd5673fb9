/** Real nats-server processes, on free ports of loopback. */
import { connect } from "../../server/store/nats/jetstream/transport.ts";
import { findProgram, freePorts, until } from "./needs.ts";

/** One server, which can be killed and started again on the same ports and data. */
export class NatsServer implements AsyncDisposable {
  readonly url: string;
  /** Where `/varz`, `/connz` and `/jsz` are. */
  readonly monitor: string;
  readonly folder = Deno.makeTempDirSync({ prefix: "tickwire-nats-" });
  log = "";
  #process: Deno.ChildProcess | undefined;
  #ended: Promise<unknown> = Promise.resolve();

  /** `config` is added to its configuration file. */
  constructor(readonly name: string, ports: number[], config: string, jetstream = true) {
    this.url = `nats://127.0.0.1:${ports[0]}`;
    this.monitor = `http://127.0.0.1:${ports[1]}`;
    const lines = [
      `server_name: ${name}`,
      `listen: 127.0.0.1:${ports[0]}`,
      `http: 127.0.0.1:${ports[1]}`,
      jetstream ? `jetstream { store_dir: ${JSON.stringify(this.folder)} }` : "",
      config,
    ];
    Deno.writeTextFileSync(`${this.folder}/nats.conf`, lines.join("\n"));
  }

  get pid(): number {
    return this.#process!.pid;
  }

  async start(): Promise<this> {
    const process = this.#process = new Deno.Command(findProgram("nats-server")!, {
      args: ["-c", `${this.folder}/nats.conf`],
      stdin: "null",
      stdout: "null",
      stderr: "piped",
    }).spawn();
    this.log = "";
    const read = async () => {
      for await (const text of process.stderr.pipeThrough(new TextDecoderStream())) {
        this.log += text;
      }
    };
    this.#ended = Promise.all([process.status, read()]).then(() => this.#process = undefined);
    await until(() => {
      if (!this.#process) throw new Error(`nats-server exited: ${this.log}`);
      return this.log.includes("Server is ready");
    }, "nats-server to start");
    return this;
  }

  signal(signal: Deno.Signal): void {
    try {
      this.#process?.kill(signal);
    } catch {
      // It has just exited.
    }
  }

  async stop(signal: Deno.Signal = "SIGKILL"): Promise<void> {
    this.signal(signal);
    await this.#ended;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.stop();
    await Deno.remove(this.folder, { recursive: true });
  }
}

/** Starts one server. Declare it with `await using`. */
export function startNats({ config = "", jetstream = true } = {}): Promise<NatsServer> {
  return new NatsServer("alone", freePorts(2), config, jetstream).start();
}

/** Starts three servers as one cluster, and waits for it to elect a leader. */
export async function startNatsCluster() {
  const ports = freePorts(9);
  const routes = ports.slice(6).map((port) => `"nats://127.0.0.1:${port}"`).join(", ");
  const servers = [0, 1, 2].map((at) => {
    const config = `cluster { name: test, listen: 127.0.0.1:${
      ports[6 + at]
    }, routes: [${routes}] }`;
    return new NatsServer(`n${at}`, ports.slice(2 * at, 2 * at + 2), config);
  });
  const dispose = async () =>
    void await Promise.all(servers.map((it) => it[Symbol.asyncDispose]()));
  try {
    await Promise.all(servers.map((it) => it.start()));
    for (const { monitor } of servers) {
      const led = async () => (await (await fetch(`${monitor}/jsz`)).json()).meta_cluster?.leader;
      await until(led, "the NATS cluster to form", 40_000);
    }
  } catch (error) {
    await dispose();
    throw error;
  }
  const url = servers.map((it) => it.url).join(",");
  return {
    servers,
    url,
    /** The server that leads a stream. */
    async leaderOf(stream: string): Promise<NatsServer> {
      const connection = await connect({ servers: url.split(",") });
      return await until(async () => {
        const reply = await connection.request(`$JS.API.STREAM.INFO.${stream}`).catch(() => {});
        const leader = reply?.json<{ cluster?: { leader?: string } }>().cluster?.leader;
        return servers.find(({ name }) => name === leader);
      }, `a leader of ${stream}`).finally(() => connection.close());
    },
    [Symbol.asyncDispose]: dispose,
  };
}
