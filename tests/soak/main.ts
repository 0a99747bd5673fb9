/** `deno task soak [--seconds 600] [--clients 500] [--seed 1] [--transport ws]`. See docs/robustness.md. */
import { parseArgs } from "node:util";
import { whole } from "../../server/flags.ts";
import { growth, leftovers, soak } from "./soak.ts";

const { values } = parseArgs({
  args: Deno.args,
  options: {
    seconds: { type: "string", default: "600" },
    clients: { type: "string", default: "500" },
    transport: { type: "string" },
    seed: { type: "string", default: "1" },
  },
});
const { samples, ...rest } = await soak({
  durationMs: 1000 * whole(values.seconds, 1, 86_400),
  clients: whole(values.clients, 1, 10_000),
  seed: whole(values.seed, 0, 2 ** 32 - 1),
  transport: values.transport,
  stayMs: 15_000,
  tidy: false,
  samples: 20,
  progress: (sample) => console.log(JSON.stringify(sample)),
});
console.log(rest);
const faults = [...leftovers({ samples, ...rest }), ...growth(samples)];
console.log(faults.length > 0 ? `FAILED: ${faults.join("; ")}` : "Memory flat, gauges at zero");
Deno.exit(faults.length > 0 ? 1 : 0);
