/** A real PostgreSQL server, on a free port of loopback. */
import { dirname } from "node:path";
import { findProgram, until } from "./needs.ts";

/** Declare it with `await using`. */
export async function startPostgres() {
  const bin = dirname(Deno.realPathSync(findProgram("postgresql")!));
  const folder = await Deno.makeTempDir({ prefix: "tickwire-pg-" });
  // PostgreSQL refuses to run as root, so there it runs as nobody.
  const user = Deno.uid() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (user.uid) await Deno.chown(folder, user.uid, user.gid!);
  const command = (name: string, ...args: string[]) =>
    new Deno.Command(`${bin}/${name}`, {
      args,
      cwd: folder,
      ...user,
      stdin: "null",
      stdout: "null",
      stderr: "piped",
    });
  const made = await command(
    "initdb",
    "-D",
    "data",
    "-U",
    "test",
    "-A",
    "trust",
    "-E",
    "UTF8",
    "--locale=C",
    "--no-sync",
  ).output();
  if (!made.success) throw new Error(new TextDecoder().decode(made.stderr));
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const { port } = listener.addr;
  listener.close();

  let stop = () => Promise.resolve();
  async function start() {
    const process = command(
      "postgres",
      "-D",
      "data",
      "-F",
      "-h",
      "127.0.0.1",
      "-p",
      String(port),
      "-k",
      "",
    ).spawn();
    let log = "";
    const read = async () => {
      for await (const text of process.stderr.pipeThrough(new TextDecoderStream())) log += text;
    };
    const ended = Promise.all([process.status, read()]);
    stop = async () => {
      stop = () => Promise.resolve();
      process.kill("SIGQUIT");
      await ended;
    };
    await until(() => log.includes("ready to accept connections"), "PostgreSQL to start");
  }
  await start();
  return {
    url: `postgres://test@127.0.0.1:${port}/postgres`,
    start,
    stop: () => stop(),
    [Symbol.asyncDispose]: () => stop().then(() => Deno.remove(folder, { recursive: true })),
  };
}
