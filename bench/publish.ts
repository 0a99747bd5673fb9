import { cpus } from "node:os";
import { pathOf } from "./servers.ts";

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

/** Rewrites one section of docs/benchmark.md. */
export async function publish(name: string, text: string): Promise<void> {
  const path = pathOf("../docs/benchmark.md");
  await Deno.writeTextFile(path, withSection(await Deno.readTextFile(path), name, text));
  await new Deno.Command(Deno.execPath(), { args: ["fmt", path], cwd: pathOf("..") }).output();
}
