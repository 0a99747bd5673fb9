import type { Registry } from "../rooms/registry.ts";
import { json } from "./responses.ts";
import type { Route } from "./router.ts";

/** Whether the server is up, and how much it holds. */
export function healthRoutes(registry: Registry, visits: { readonly size: number }): Route[] {
  return [{
    method: "GET",
    path: "/healthz",
    answer: () => json({ status: "ok", rooms: registry.size, connections: visits.size }),
  }];
}
