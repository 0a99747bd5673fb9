import { cp, realpath } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import process from "node:process";

/**
 * Copies the benchmark's sources into `folder` and gives them a `node_modules`, as Bun needs, with
 * the versions in the lock file. Gives the path of Bun, which is one of those packages.
 */
export async function installForBun(folder: string): Promise<string> {
  await cp(new URL(".", import.meta.url), folder, { recursive: true });
  // Not frozen: the copy cannot see Tickwire, so its packages are dropped from the copied lock file.
  const args = ["install", "--quiet", "--node-modules-dir=auto"];
  const { success, stderr } = await new Deno.Command(Deno.execPath(), { args, cwd: folder })
    .output();
  if (!success) throw new Error(`Cannot install Bun: ${new TextDecoder().decode(stderr)}`);
  const { resolve } = createRequire(await realpath(join(folder, "node_modules/bun/package.json")));
  const { os } = Deno.build, arch = process.arch === "arm64" ? "aarch64" : process.arch;
  return resolve(`@oven/bun-${os}-${arch}/bin/bun${os === "windows" ? ".exe" : ""}`);
}
