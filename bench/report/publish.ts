import { cpus } from "node:os";
import { pathOf } from "../servers.ts";

/** What the figures were measured on. */
export function machine(): string {
  const [{ model }] = cpus();
  const { os, arch } = Deno.build;
  const cores = `${navigator.hardwareConcurrency} cores`;
  return `${cores} of ${model.trim()} (${os}, ${arch}) with Deno ${Deno.version.deno}`;
}

/** Puts `text` between a page's `<!-- name -->` and `<!-- /name -->`. */
export function withSection(page: string, name: string, text: string): string {
  const [open, close] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
  const [start, end] = [page.indexOf(open), page.indexOf(close)];
  if (start < 0 || end < start) throw new Error(`The page lacks ${open} and then ${close}`);
  return `${page.slice(0, start)}${open}\n\n${text}\n\n${page.slice(end)}`;
}

/** Writes a file under docs/, formatted as `deno task check` wants it. */
export async function writeDoc(file: string, text: string): Promise<void> {
  const path = pathOf(`../docs/${file}`);
  await Deno.writeTextFile(path, text);
  await new Deno.Command(Deno.execPath(), { args: ["fmt", path], cwd: pathOf("..") }).output();
}

/** Rewrites one section of docs/benchmark.md. */
export async function publish(name: string, text: string): Promise<void> {
  const page = await Deno.readTextFile(pathOf("../docs/benchmark.md"));
  await writeDoc("benchmark.md", withSection(page, name, text));
}
