import { fileURLToPath } from "node:url";
import { HEAP_FLAG } from "../server/process/heap.ts";

/** One way to run the benchmark's game. */
export interface Variant {
  readonly label: string;
  /** The folder of its game and client. */
  readonly server: "colyseus" | "tickwire" | "bare";
  /** Its `server` in the rows of `--json`. */
  readonly row?: string;
  /** Whether it runs on Bun, in a copy of this folder. */
  readonly bun?: boolean;
  /** What follows `deno run`, or `bun`. */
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
  label: "Colyseus on Deno",
  server: "colyseus",
  row: "colyseus",
  args: ["-A", "--config", pathOf("deno.json"), pathOf("colyseus/server.ts")],
};

/** The fastest Colyseus that was found, which the goals are set against. */
export const COLYSEUS_BUN: Variant = {
  label: "Colyseus on Bun",
  server: "colyseus",
  row: "colyseus-bun",
  bun: true,
  args: ["colyseus/server.ts"],
};

/** With default settings, and so on Deno's own sockets. */
export const TICKWIRE: Variant = { ...tickwire("Tickwire, loopback"), row: "tickwire" };

/** With the transport that a server behind a proxy gets by default. It still listens on loopback. */
export const TICKWIRE_PUBLIC: Variant = {
  ...tickwire("Tickwire, public", "--trust-proxy", "127.0.0.1"),
  row: "tickwire-public",
};

/** What a public server falls back to. */
export const TICKWIRE_WS: Variant = tickwire("Tickwire, ws", "--transport", "ws");

export const VARIANTS: readonly Variant[] = [COLYSEUS, COLYSEUS_BUN, TICKWIRE, TICKWIRE_PUBLIC];

/** Each socket layer, with no game. */
export const FLOORS: readonly Variant[] = [
  ...["deno", "ws", "polled"].map((transport): Variant => ({
    label: `Bare \`${transport}\``,
    server: "bare",
    args: [
      HEAP_FLAG,
      "-A",
      "--config",
      pathOf("../deno.json"),
      pathOf("bare/server.ts"),
      transport,
    ],
  })),
  { label: "Bare `Bun.serve`", server: "bare", bun: true, args: ["bare/bun_server.ts"] },
];
