import { Refusal } from "../../wire/protocol/connection.ts";
import { show } from "../../wire/errors.ts";
import type { Logger } from "../base/log.ts";
import type { Peer } from "../net/peer.ts";
import { refusalFor } from "../base/refusals.ts";
import { loadOak } from "./oak.ts";
import { refusalResponse } from "../net/responses.ts";

/** Answers any request, and never rejects. */
export type HttpHandler = (request: Request, peer: Peer) => Promise<Response>;

/** One request, as a route is given it. */
export interface RouteCall {
  readonly request: Request;
  readonly peer: Peer;
  /** The URL's path, decoded. */
  readonly path: string;
  readonly params: Readonly<Record<string, string | undefined>>;
}

/** One line of the HTTP API. To refuse, `answer` throws a `Refusal`. */
export interface Route {
  /** A `GET` route answers `HEAD` too. */
  readonly method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** An oak pattern. Keep to one parameter a segment: this oak backtracks badly on two. */
  readonly path: string;
  answer(call: RouteCall): Response | Promise<Response>;
}

/** Joins routes into one handler. `fallback` is asked about any other `GET`. */
export async function createRouter(
  routes: readonly Route[],
  fallback: (call: RouteCall) => Promise<Response | undefined>,
  log: Logger,
): Promise<HttpHandler> {
  const findRoutes = await routeFinder(routes);

  async function answer(request: Request, peer: Peer): Promise<Response> {
    const path = decodePath(request.url);
    const method = request.method === "HEAD" ? "GET" : request.method;
    const matches = await findRoutes(request);
    const match = matches.find(({ route }) => route.method === method);
    if (match) return await match.route.answer({ request, peer, path, params: match.params });
    if (matches.length > 0) {
      const allow = matches.map(({ route }) => route.method).join(", ");
      const response = refusalResponse(new Refusal("bad_method", `${show(path)} takes ${allow}`));
      response.headers.set("allow", allow);
      return response;
    }
    const response = method === "GET" && await fallback({ request, peer, path, params: {} });
    if (response) return response;
    throw new Refusal("not_found", `There is nothing at ${show(path)}`);
  }

  return (request, peer) =>
    answer(request, peer).catch((error) => refusalResponse(refusalFor(error, log)));
}

interface RouteMatch {
  readonly route: Route;
  readonly params: RouteCall["params"];
}

/**
 * oak matches the paths, and no more: its npm build answers with undici's `Response`, which
 * `Deno.serve` rejects, so routes make native ones.
 */
async function routeFinder(
  routes: readonly Route[],
): Promise<(request: Request) => Promise<RouteMatch[]>> {
  const { Application, Router } = await loadOak();
  const found = new WeakMap<object, RouteMatch[]>();
  const router = new Router();
  for (const route of routes) {
    router.get(route.path, (context, next) => {
      found.get(context.request.source!)!.push({ route, params: { ...context.params } });
      return next();
    });
  }
  const app = new Application().use((context, next) => {
    context.respond = false;
    return next();
  }).use(router.routes());

  return async ({ url }) => {
    // A bare copy, so that every method finds the path's routes and oak cannot touch the body.
    const probe = new Request(`http://localhost${new URL(url).pathname}`);
    const matches: RouteMatch[] = [];
    found.set(probe, matches);
    await app.handle(probe as never);
    return matches;
  };
}

function decodePath(url: string): string {
  try {
    return decodeURIComponent(new URL(url).pathname);
  } catch {
    throw new Refusal("bad_message", "The path has a malformed % escape");
  }
}
