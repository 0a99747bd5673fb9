/**
 * Lists the public surface, a line for each name that a program can rely on: exports, the members,
 * parameters and literal values of every type that they lead to, tasks and flags.
 *
 * `deno run -A tests/api/surface.ts` adds what is new to surface.txt. It never takes a line out.
 */
import { fileURLToPath } from "node:url";
import type { Loose } from "../support/server.ts";

const ROOT = new URL("../../", import.meta.url);
export const LIST = new URL("surface.txt", import.meta.url);

async function deno(...args: string[]): Promise<string> {
  const options = { args, cwd: fileURLToPath(ROOT), env: { NO_COLOR: "1" } };
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), options).output();
  if (!success) throw new Error(new TextDecoder().decode(stderr));
  return new TextDecoder().decode(stdout);
}

/** Whether a type argument names keys, as in `Pick<Options, "name">`, rather than being a value. */
function isKey({ kind, value }: Loose): boolean {
  return kind === "literal" || (kind === "union" && value.every(isKey));
}

/** `entries` gives each entry point's file by its name. */
export async function readTypes(entries: Record<string, string>) {
  const graphs = await Promise.all(Object.values(entries).map((it) => deno("info", "--json", it)));
  const files = graphs.flatMap((it) => JSON.parse(it).modules.map((it: Loose) => it.specifier))
    .filter((it) => it.startsWith("file:") && it.endsWith(".ts"));
  const { nodes } = JSON.parse(await deno("doc", "--json", "--private", ...new Set(files)));
  const lines = new Set<string>();
  const undocumented = new Set<string>();
  const seen = new Set();

  const find = (file: string, name: string): Loose => {
    const found = nodes[file]?.symbols.find((it: Loose) => it.name === name)?.declarations[0];
    return found?.kind === "reference" ? find(found.def.target.filename, name) : found;
  };
  const declare = (declaration: Loose, name: string) => {
    if (!declaration || declaration.kind === "import" || seen.has(declaration)) return;
    seen.add(declaration);
    walk(declaration.def, name, declaration.location.filename, declaration.kind !== "typeAlias");
  };
  const walk = (node: Loose, path: string, file: string, needsDocs = false): void => {
    if (typeof node !== "object" || node === null) return;
    if (node.kind === "literal" && node.value.kind === "string") {
      lines.add(`${path} = "${node.value.string}"`);
    }
    if (node.typeName && node.resolution?.kind !== "typeParam") {
      const { specifier = file, name = node.typeName } = node.resolution ?? {};
      declare(find(new URL(specifier, file).href, name), name);
    }
    node.params?.forEach((param: Loose, index: number) => {
      const optional = param.optional || param.kind === "assign" || param.kind === "rest";
      lines.add(`${path}(argument ${index + 1})`);
      if (optional) lines.add(`${path}(argument ${index + 1} may be left out)`);
    });
    for (const [key, child] of Object.entries(node)) {
      // Sessions, matches and errors are made by Tickwire, and an index only picks from a schema.
      if (key === "constructors" || key === "indexType") continue;
      if (key === "typeParams") walk((child as Loose[]).filter((it) => !isKey(it)), path, file);
      else if (key !== "properties" && key !== "methods") walk(child, path, file);
      else {
        for (const member of child as Loose[]) {
          if (/^[~#]/.test(member.name) || member.accessibility === "private") continue;
          lines.add(`${path}.${member.name}`);
          if (member.optional) lines.add(`${path}.${member.name} may be left out`);
          if (needsDocs && !member.jsDoc) undocumented.add(`${path}.${member.name}`);
          walk(member, `${path}.${member.name}`, file);
        }
      }
    }
  };
  for (const [entry, file] of Object.entries(entries)) {
    for (const { name, declarations } of nodes[file].symbols) {
      if (declarations[0].declarationKind !== "export") continue;
      const declaration = find(file, name);
      lines.add(`import { ${name} } from "${entry}"`);
      if (!declaration.jsDoc) undocumented.add(name);
      declare(declaration, name);
    }
  }
  return { lines: [...lines], undocumented: [...undocumented] };
}

export async function readSurface() {
  const { exports, tasks } = JSON.parse(await Deno.readTextFile(new URL("deno.json", ROOT)));
  const entries = Object.entries<string>(exports)
    .map(([name, path]) => [`tickwire${name.slice(1)}`, new URL(path, ROOT).href]);
  const { lines, undocumented } = await readTypes(Object.fromEntries(entries));
  lines.push(...Object.keys(tasks).map((name) => `deno task ${name}`));
  for (const command of ["start", "recordings", "load"]) {
    const help = await deno("task", "--quiet", command, "--help");
    for (const [, flag] of help.matchAll(/^\s+(--[\w-]+)/gm)) {
      lines.push(`deno task ${command} ${flag}`);
    }
  }
  return { lines: lines.sort(), undocumented };
}

export async function readList(): Promise<string[]> {
  return (await Deno.readTextFile(LIST)).split("\n").filter(Boolean);
}

if (import.meta.main) {
  const lines = new Set([...await readList(), ...(await readSurface()).lines]);
  await Deno.writeTextFile(LIST, `${[...lines].sort().join("\n")}\n`);
}
