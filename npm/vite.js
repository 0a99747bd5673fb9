/** The Vite plugin. Its documentation is in vite.d.ts. */
import { once } from "node:events";
import { createServer } from "node:net";
import { spawnTickwire } from "./deno.js";

const ROUTES = "^/(api|play|watch|queue|replay|dashboard|playground|healthz)(/|\\?|$)";

export function tickwire(...args) {
  let port, child;
  return {
    name: "tickwire",
    apply: (_config, { command, mode, isPreview }) =>
      command === "serve" && mode !== "test" && !isPreview,
    async config() {
      const probe = createServer().listen(0, "127.0.0.1");
      await once(probe, "listening");
      ({ port } = probe.address());
      await once(probe.close(), "close");
      return {
        server: {
          proxy: { [ROUTES]: { target: `http://127.0.0.1:${port}`, ws: true } },
          watch: { ignored: ["**/.tickwire/**"] },
        },
      };
    },
    configureServer({ config }) {
      // Vite starts its next server before it closes the last, and two cannot share a data folder.
      const previous = globalThis[Symbol.for("tickwire.child")];
      const start = () => {
        child = globalThis[Symbol.for("tickwire.child")] = spawnTickwire([
          "dev",
          "--page",
          "off",
          "--port",
          String(port),
          ...args,
        ], {
          cwd: config.root,
          stdio: ["pipe", "inherit", "inherit"],
          env: { TICKWIRE_STOP_WITH_STDIN: "1" },
        });
      };
      if (!previous || previous.exitCode !== null || previous.signalCode !== null) return start();
      previous.once("exit", start).stdin.end();
    },
    closeBundle: () => void child?.stdin.end(),
  };
}
