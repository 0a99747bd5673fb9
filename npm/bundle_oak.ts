import { execFileSync } from "node:child_process";
import { globSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { COMMONJS_PATHS } from "../cli/build/command.ts";

/**
 * Writes oak.js in `folder` with oak inside it, and the licences of all that it holds. As a dependency,
 * oak's npm build would make a strict install fail: it declares that it needs a Node before 22.
 */
export async function bundleOak(folder: string): Promise<void> {
  const file = `${folder}/oak.js`;
  execFileSync(Deno.execPath(), [
    "bundle",
    "--platform=deno",
    "--sourcemap=external",
    "-o",
    file,
    "server/http/oak.ts",
  ], { stdio: "pipe" });
  const { sources } = JSON.parse(await Deno.readTextFile(`${file}.map`)) as { sources: string[] };
  rmSync(`${file}.map`);
  // Deno's cache ends a package's folder with its version, and node_modules with its name.
  const packages = sources.flatMap((it) =>
    /^.*(\/\d+\.\d+\.\d+|node_modules\/(@[^/]+\/)?[^/]+)(?=\/)/.exec(it)?.[0] ?? []
  );
  const licences = [...new Set(packages)].map((it) => resolve(folder, it)).map((root) => {
    const { name, version, license } = JSON.parse(Deno.readTextFileSync(`${root}/package.json`));
    const texts = globSync("LICEN[CS]E*", { cwd: root }).map((it) =>
      Deno.readTextFileSync(`${root}/${it}`)
    );
    return [`${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  await Deno.writeTextFile(`${folder}/oak.LICENSE.txt`, licences.join("\n\n"));
  // `tickwire build` bundles this again, and the bundler declares that name in whatever it writes.
  const code = (await Deno.readTextFile(file)).replaceAll(
    "__deno_internal_createRequire",
    "createOakRequire",
  );
  await Deno.writeTextFile(file, COMMONJS_PATHS + code);
}
