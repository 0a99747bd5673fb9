/** Real servers on loopback, in this process or a child, and a raw client for them. */
import { fileURLToPath } from "node:url";
import type { ServeOptions, Server } from "../../server/mod.ts";
import { LONG_WAIT_MS, until } from "./needs.ts";

const MAIN = new URL("../../main.ts", import.meta.url);

/** A parsed JSON message, read with no checks. */
// deno-lint-ignore no-explicit-any
export type Loose = any;

/** Starts a server in this process, on a free port and storing in memory. Declare it with `await using`. */
export async function startServer(options: ServeOptions): Promise<Server> {
  const { serve } = await import("../../server/mod.ts");
  return await serve({ port: 0, gracefulShutdown: false, data: ":memory:", ...options });
}

export interface ChildOptions {
  env?: Record<string, string>;
  cwd?: string;
  /** A worker stops when its input closes. */
  stdin?: "null" | "piped";
  /** A command that ends by running its remaining arguments, which are Deno and its own. */
  under?: string[];
  /** A program to run in place of `main.ts`. */
  main?: URL;
}

/** `main.ts` in a child process, storing in memory unless told otherwise. Disposing of it kills it. */
export class Child implements AsyncDisposable {
  stdout = "";
  stderr = "";
  /** Its address, once {@link spawnServer} has seen it. */
  url = "";
  /** Its exit code, once all of its output has been read. */
  readonly exited: Promise<number>;
  readonly #process: Deno.ChildProcess;
  #running = true;

  constructor(
    args: string[],
    { env, cwd, stdin = "null", under = [], main = MAIN }: ChildOptions = {},
  ) {
    const [command, ...rest] = [...under, Deno.execPath(), "run", "-A", fileURLToPath(main)];
    this.#process = new Deno.Command(command, {
      args: [...rest, ...args],
      env: { NO_COLOR: "1", TICKWIRE_DATA: ":memory:", ...env },
      cwd,
      stdin,
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    const read = async (name: "stdout" | "stderr") => {
      for await (const text of this.#process[name].pipeThrough(new TextDecoderStream())) {
        this[name] += text;
      }
    };
    const status = this.#process.status.finally(() => this.#running = false);
    this.exited = Promise.all([status, read("stdout"), read("stderr")]).then(([it]) => it.code);
  }

  get pid(): number {
    return this.#process.pid;
  }

  get running(): boolean {
    return this.#running;
  }

  kill(signal: Deno.Signal): void {
    if (this.#running) this.#process.kill(signal);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.kill("SIGKILL");
    await this.exited;
  }
}

/** Runs `main.ts` on a free port, unless `args` name one, and waits until it listens. */
export async function spawnServer(args: string[] = [], options: ChildOptions = {}): Promise<Child> {
  const child = new Child(args, { ...options, env: { TICKWIRE_PORT: "0", ...options.env } });
  try {
    child.url = await until(
      () => {
        if (!child.running) throw new Error(`The server exited: ${child.stderr}`);
        return child.stdout.match(/Listening on (\S+)\n/)?.[1];
      },
      "the server to listen",
      LONG_WAIT_MS,
    );
    return child;
  } catch (error) {
    await child[Symbol.asyncDispose]();
    throw error;
  }
}

/** A WebSocket that keeps all that it is sent, and knows nothing of the client library. */
export class RawClient implements Disposable {
  /** Everything in order: parsed text frames, and binary frames as bytes. */
  readonly messages: Loose[] = [];
  readonly socket: WebSocket;
  closed = false;
  readonly #taken = new Map<string, number>();

  private constructor(url: string, headers: Record<string, string>) {
    // Deno's WebSocket takes headers, which the DOM's types do not know.
    this.socket = new WebSocket(url.replace(/^http/, "ws"), { headers } as never);
    this.socket.binaryType = "arraybuffer";
    this.socket.onclose = () => this.closed = true;
    this.socket.onmessage = ({ data }) =>
      this.messages.push(typeof data === "string" ? JSON.parse(data) : new Uint8Array(data));
  }

  /** Opens a socket and sends nothing. `url` may start with http. */
  static async open(url: string, headers: Record<string, string> = {}): Promise<RawClient> {
    const client = new RawClient(url, headers);
    await new Promise((resolve, reject) => {
      client.socket.onopen = resolve;
      client.socket.onerror = () => reject(new Error(`Cannot open ${url}`));
    });
    return client;
  }

  /** Opens a socket and sends `join` with these fields. */
  static async join(url: string, fields = {}, headers = {}): Promise<RawClient> {
    const client = await RawClient.open(url, headers);
    client.send({ type: "join", ...fields });
    return client;
  }

  get frames(): Uint8Array[] {
    return this.messages.filter((it) => it instanceof Uint8Array);
  }

  events(type: string): Loose[] {
    return this.messages.filter((it) => it.type === type);
  }

  /** The first message: `hello`, or the `error` that came instead. */
  first(): Promise<Loose> {
    return until(() => this.messages[0], "a first message");
  }

  /** The oldest event of a type that this method has not yet returned. */
  async next(type: string): Promise<Loose> {
    const index = this.#taken.get(type) ?? 0;
    this.#taken.set(type, index + 1);
    return await until(() => {
      const event = this.events(type)[index];
      if (event || !this.closed) return event;
      throw new Error(`Closed before ${type}, with ${JSON.stringify(this.events("error"))}`);
    }, `a ${type} event`);
  }

  send(message: unknown): void {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  async close(): Promise<void> {
    this.socket.close();
    await until(() => this.closed, "the socket to close");
  }

  [Symbol.dispose](): void {
    this.socket.close();
  }
}
