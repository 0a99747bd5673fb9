import type { Monitor } from "./monitor.ts";
import { PROMETHEUS_TYPE, toPrometheus } from "./prometheus.ts";
import { json } from "../net/responses.ts";
import type { Route } from "../http/router.ts";

/** How the server is doing: in a word for a supervisor, and in figures for Prometheus. */
export function healthRoutes(monitor: Monitor): Route[] {
  return [{
    method: "GET",
    path: "/healthz",
    answer() {
      // Still a 200 when unwell: a supervisor that restarted us now would cost matches, and cure
      // neither a full disk nor too much load.
      const health = monitor.health();
      return json(health, health.status === "stopping" ? 503 : 200);
    },
  }, {
    method: "GET",
    path: "/metrics",
    answer: () =>
      new Response(toPrometheus(monitor.read()), {
        headers: { "content-type": PROMETHEUS_TYPE, "cache-control": "no-store" },
      }),
  }];
}
