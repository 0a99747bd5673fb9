import type { Clock } from "../../wire/clock.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { show } from "../../wire/errors.ts";
import { isRecord } from "../../wire/json.ts";
import type { Limits } from "../base/limits.ts";
import type { Logger } from "../base/log.ts";
import { type RouteHandler, type Routes, StartError } from "../server_types.ts";
import { LATE, within } from "../base/time.ts";
import type { Route, RouteCall } from "./router.ts";

/** A parameter takes a whole segment, so that no pattern can be slow to match. */
const KEY = /^(GET|POST|PUT|PATCH|DELETE) ((?:\/(?:[\w.~-]+|:[a-z]\w*))*(?:\/:[a-z]\w*\*)?)$/i;

export interface RouteServices {
  readonly limits: Limits;
  readonly clock: Clock;
  readonly log: Logger;
}

/** Adds the author's routes after Tickwire's own. Throws a {@link StartError} for a bad one. */
export function withAuthorRoutes(
  own: readonly Route[],
  routes: Routes | undefined = {},
  services: RouteServices,
): Route[] {
  const given: unknown = routes;
  if (!isRecord(given)) throw new StartError(`routes must be an object, but is ${show(given)}`);
  const all = [...own];
  for (const [key, handler] of Object.entries(routes)) {
    const bad = (why: string): StartError => new StartError(`Bad route ${show(key)}: ${why}`);
    const [, method, path] = KEY.exec(key) ?? [];
    if (!path || method !== method.toUpperCase()) {
      throw bad('give a method and a path below /, such as "GET /scores/:game"');
    }
    if (typeof handler !== "function") throw bad(`it must be a function, but is ${show(handler)}`);
    const taken = own.find((it) => it.method === method && covers(it.path, path));
    if (taken) throw bad(`Tickwire answers ${method} ${taken.path} itself`);
    const answer = (call: RouteCall): Promise<Response> => ask(key, handler, call, services);
    all.push({ method: method as Route["method"], path, answer });
  }
  return all;
}

/** Whether `pattern` matches all that `path` does. */
function covers(pattern: string, path: string): boolean {
  const source = pattern.replace(/\/:\w+\*$/, "(/.+)?").replace(/:\w+/g, "[^/*]+");
  return new RegExp(`^${source}$`, "i").test(path);
}

async function ask(
  route: string,
  handler: RouteHandler,
  { request, params, peer }: RouteCall,
  { limits, clock, log }: RouteServices,
): Promise<Response> {
  try {
    const answer = Promise.try(() => handler(request, { params, address: peer.address }));
    const response = await within(clock, limits.requestMs, answer);
    if (response === LATE) throw new Error(`It took over ${limits.requestMs} ms (requestMs)`);
    if (!(response instanceof Response)) {
      throw new TypeError(`It must give a Response, but gave ${show(response)}`);
    }
    // The gate adds headers, and those of a redirect or of a fetched response cannot be changed.
    return new Response(response.body, response);
  } catch (error) {
    log.error("A route failed", { route, error });
    throw new Refusal("internal", "The server failed; its log says why");
  }
}
