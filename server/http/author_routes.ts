import { show } from "../../wire/errors.ts";
import { isRecord } from "../../wire/json.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { Runtime } from "../base/runtime.ts";
import { StartError } from "../base/start_error.ts";
import { LATE, within } from "../base/time.ts";
import type { Route, RouteCall } from "./router.ts";

/** A parameter takes a whole segment, so that no pattern can be slow to match. */
const KEY = /^(GET|POST|PUT|PATCH|DELETE) ((?:\/(?:[\w.~-]+|:[a-z]\w*))*(?:\/:[a-z]\w*\*)?)$/i;

/** Handlers by method and path. `:name` matches one segment, and a final `:name*` all the rest. */
export type Routes = {
  readonly [route: `${"GET" | "POST" | "PUT" | "PATCH" | "DELETE"} /${string}`]: RouteHandler;
};

/** Answers one request, whose body has all arrived. A throw is logged, and answered with a 500. */
export type RouteHandler = (request: Request, info: RouteInfo) => Response | Promise<Response>;

/** What a route is told besides the request. */
export interface RouteInfo {
  /** The path's parameters, decoded. */
  readonly params: Readonly<Record<string, string | undefined>>;
  /** The client's address, read through any trusted proxies. */
  readonly address: string;
}

/** Adds the author's routes after Tickwire's own. Throws a {@link StartError} for a bad one. */
export function withAuthorRoutes(
  own: readonly Route[],
  routes: Routes | undefined = {},
  runtime: Runtime,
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
    const answer = (call: RouteCall): Promise<Response> => ask(key, handler, call, runtime);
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
  { limits, clock, log }: Runtime,
): Promise<Response> {
  try {
    const answer = Promise.try(() => handler(request, { params, address: peer.address }));
    const response = await within(clock, limits.requestMs, answer);
    if (response === LATE) throw new Error(`It took over ${limits.requestMs} ms (requestMs)`);
    if (!(response instanceof Response)) {
      throw new TypeError(`It must give a Response, but gave ${show(response)}`);
    }
    // The gateway adds headers, and those of a redirect or of a fetched response cannot be changed.
    return new Response(response.body, response);
  } catch (error) {
    log.error("A route failed", { route, error });
    throw new Refusal("internal", "The server failed; its log says why");
  }
}
