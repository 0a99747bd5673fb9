import type { Registry } from "../rooms/registry.ts";
import type { StoreHealth } from "../store/writer.ts";
import { json } from "./responses.ts";
import type { Route } from "./router.ts";

/** Whether the server is up, how much it holds, and whether its store keeps up. */
export function healthRoutes(
  registry: Registry,
  visits: { readonly size: number },
  storage: { readonly health: StoreHealth },
): Route[] {
  return [{
    method: "GET",
    path: "/healthz",
    answer() {
      // Still a 200 when degraded: a supervisor that restarted us now would lose the matches.
      const store = storage.health;
      const status = store.ok ? "ok" : "degraded";
      return json({ status, rooms: registry.size, connections: visits.size, store });
    },
  }, {
    method: "GET",
    path: "/metrics",
    answer() {
      const { ok, lagMs, failures } = storage.health;
      const lines = [
        `tickwire_store_ok ${Number(ok)}`,
        `tickwire_store_lag_seconds ${lagMs / 1000}`,
        `tickwire_store_failures_total ${failures}`,
      ];
      return new Response(`${lines.join("\n")}\n`, {
        headers: { "content-type": "text/plain; version=0.0.4", "cache-control": "no-store" },
      });
    },
  }];
}
