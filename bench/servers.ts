import { fileURLToPath } from "node:url";
import { HEAP_FLAG } from "../server/process/heap.ts";

/** One way to run the benchmark's game. */
export interface Variant {
  readonly label: string;
  /** The folder of its game and client. */
  readonly server: "colyseus" | "tickwire" | "bare";
  /** What follows `deno run`. */
  readonly args: readonly string[];
}

/** The path of a file, given relative to bench/. */
export function pathOf(file: string): string {
  return fileURLToPath(new URL(file, import.meta.url));
}

/** What `deno task start` runs, with only a free port and these flags. */
function tickwire(label: string, ...flags: string[]): Variant {
  const start = [
    HEAP_FLAG,
    "-A",
    "--config",
    pathOf("../deno.json"),
    pathOf("../main.ts"),
    "--port",
    "0",
  ];
  return { label, server: "tickwire", args: [...start, ...flags, pathOf("tickwire/game.ts")] };
}

export const COLYSEUS: Variant = {
  label: "Colyseus",
  server: "colyseus",
  args: ["-A", "--config", pathOf("deno.json"), pathOf("colyseus/server.ts")],
};

/** With the one engine flag that `deno task start` passes. */
export const CAPPED_COLYSEUS: Variant = { ...COLYSEUS, args: [HEAP_FLAG, ...COLYSEUS.args] };

/** Sockets and no game. */
export const BARE: Variant = {
  label: "Bare sockets",
  server: "bare",
  args: [HEAP_FLAG, "-A", "--config", pathOf("deno.json"), pathOf("bare/server.ts")],
};

/** With default settings: the one that the goals and `--json` are about. */
export const TICKWIRE: Variant = tickwire("Tickwire");

export const VARIANTS: readonly Variant[] = [
  COLYSEUS,
  TICKWIRE,
  tickwire("Tickwire, ws", "--transport", "ws"),
];
