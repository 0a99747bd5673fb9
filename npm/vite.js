/** The Vite plugin. Its documentation is in vite.d.ts. */
import { once } from "node:events";
import { createServer } from "node:net";
import { parseArgs } from "node:util";
import { spawnTickwire } from "./deno.js";

const ROUTES = "^/(api|play|watch|queue|replay|dashboard|playground|healthz)(/|\\?|$)";

export function tickwire(...args) {
  const options = { host: { type: "string" }, port: { type: "string" } };
  const { values } = parseArgs({ args, options, strict: false });
  const host = String(values.host ?? "127.0.0.1").replace(/[[\]]/g, "");
  let port, child;
  return {
    name: "tickwire",
    apply: (_config, { command, mode, isPreview }) =>
      command === "serve" && mode !== "test" && !isPreview,
    async config() {
      port = (values.port ?? "0") === "0" ? await freePort(host) : values.port;
      const target = `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
      return {
        server: {
          proxy: { [ROUTES]: { target, ws: true } },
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
          ...args,
          "--port",
          String(port),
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

async function freePort(host) {
  const probe = createServer().listen(0, host);
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}
