/** Commands as a user types them, in a folder of their own. */
import { delimiter, dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { assertEquals } from "./assert.ts";
import { LONG_WAIT_MS, until } from "./needs.ts";

/** The checkout's root. */
export const CHECKOUT = fileURLToPath(new URL("../../", import.meta.url));

const COMMAND_MS = 3 * LONG_WAIT_MS;

function command(cwd: string, [program, ...args]: string[], options: Deno.CommandOptions = {}) {
  // The task that runs the tests has set INIT_CWD, and a task within it would keep that.
  const { INIT_CWD: _, PATH, ...inherited } = Deno.env.toObject();
  const env = { ...inherited, NO_COLOR: "1", PATH: dirname(Deno.execPath()) + delimiter + PATH };
  return new Deno.Command(program, { args, cwd, env, clearEnv: true, stdin: "null", ...options });
}

/** Runs a command to its end, and gives its exit code and all that it printed. */
export async function attempt(cwd: string, ...words: string[]) {
  const signal = AbortSignal.timeout(COMMAND_MS);
  const { code, stdout, stderr } = await command(cwd, words, { signal }).output();
  return { code, output: new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr) };
}

/** Runs a command that must succeed, and gives what it printed. */
export async function run(cwd: string, ...words: string[]): Promise<string> {
  const { code, output } = await attempt(cwd, ...words);
  assertEquals(code, 0, `${words.join(" ")}\n${output}`);
  return output;
}

/** Runs a command that starts a server, on a free port. Declare it with `await using`. */
export async function launch(cwd: string, ...words: string[]) {
  const piped = { stdout: "piped", stderr: "piped" } as const;
  const child = command(cwd, words.includes("--port") ? words : [...words, "--port", "0"], piped)
    .spawn();
  let [output, running] = ["", true];
  const read = async (stream: ReadableStream<BufferSource>) => {
    for await (const text of stream.pipeThrough(new TextDecoderStream())) output += text;
  };
  const ended = Promise.all([
    child.status.finally(() => running = false),
    read(child.stdout),
    read(child.stderr),
  ]);
  async function stop() {
    // A task passes this signal on to its server, as it could not SIGKILL.
    if (running) child.kill("SIGTERM");
    await ended;
  }
  try {
    const url = await until(
      () => {
        if (!running) throw new Error(`The server exited: ${output}`);
        return output.match(
          words[2] === "dev" && words[0] === "npm" ? /Local: +(\S+)\/\n/ : /Listening on (\S+)\n/,
        )?.[1];
      },
      "the server to listen",
      LONG_WAIT_MS,
    );
    return {
      url,
      output: () => output,
      code: async () => (await ended)[0].code,
      [Symbol.asyncDispose]: stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Replaces some text in a file, which must have it. */
export async function edit(path: string, from: string, to: string): Promise<void> {
  const text = await Deno.readTextFile(path);
  if (!text.includes(from)) throw new Error(`${path} does not have ${from}`);
  await Deno.writeTextFile(path, text.replace(from, to));
}
