/**
 * How the benchmark talks to the processes that it starts: a line of JSON on stdin for each command,
 * and a marked line on stdout for each answer. No socket of the server's is involved.
 *
 * @module
 */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import process from "node:process";
import { createInterface } from "node:readline";

const MARK = "@bench ";
const PATIENCE_MS = 90_000;
const OUTPUT_KEPT = 4000;

type Commands = Record<string, (argument: never) => unknown>;

/** In a child: answers commands, and exits with the benchmark, however that ends. */
export function handle(commands: Commands): void {
  createInterface({ input: process.stdin })
    .on("close", () => process.exit())
    .on("line", async (line) => {
      const [name, argument] = JSON.parse(line);
      console.log(MARK + JSON.stringify(await commands[name](argument as never) ?? null));
    });
}

/** A process that {@link handle}s, one command at a time. */
export class Child<C extends Commands> implements AsyncDisposable {
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<string>;
  readonly #closed: Promise<unknown>;
  #output = "";

  constructor(readonly name: string, command: string[], cwd: string, env: Record<string, string>) {
    // Settings meant for the user's own server must not reach the one being measured.
    const inherited = Object.entries(process.env).filter(([key]) => !key.startsWith("TICKWIRE_"));
    this.#process = spawn(command[0], command.slice(1), {
      cwd,
      env: { ...Object.fromEntries(inherited), NO_COLOR: "1", ...env },
    });
    this.#closed = new Promise((resolve) => this.#process.on("close", resolve));
    this.#process.stderr.on("data", (data) => this.#keep(String(data)));
    // A write to a child that has died shows as its missing answer.
    this.#process.stdin.on("error", () => {});
    this.#lines = createInterface({ input: this.#process.stdout })[Symbol.asyncIterator]();
  }

  async ask<Name extends keyof C & string>(
    name: Name,
    ...argument: Parameters<C[Name]>
  ): Promise<Awaited<ReturnType<C[Name]>>> {
    this.#process.stdin.write(`${JSON.stringify([name, ...argument])}\n`);
    return JSON.parse(await this.line(MARK, `answer "${name}"`));
  }

  /** Waits for a line that starts with `prefix`, and gives the rest of it. */
  async line(prefix: string, purpose: string): Promise<string> {
    const timer = setTimeout(() => this.#process.kill("SIGKILL"), PATIENCE_MS);
    try {
      for (let next; !(next = await this.#lines.next()).done;) {
        if (next.value.startsWith(prefix)) return next.value.slice(prefix.length);
        this.#keep(`${next.value}\n`);
      }
    } finally {
      clearTimeout(timer);
    }
    await this.#closed;
    throw new Error(`${this.name} did not ${purpose}. Its last output:\n${this.#output}`);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#process.kill("SIGKILL");
    await this.#closed;
  }

  #keep(text: string): void {
    this.#output = (this.#output + text).slice(-OUTPUT_KEPT);
  }
}
