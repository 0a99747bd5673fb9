import { Refusal } from "../../wire/protocol/connection.ts";
import { show } from "../../wire/errors.ts";
import type { Route, RouteCall } from "../http/router.ts";
import type { PageFolder } from "../page/page_folder.ts";

const MOUNT = "/dashboard";

/**
 * Serves the dashboard's page, which holds no secret and asks for the token. All of Tickwire's own
 * page folder is mounted with it, so that it and the replay page work whatever is served at `/`.
 * With no `viewer`, the dashboard is closed.
 */
export function dashboardRoutes(viewer: PageFolder | undefined): Route[] {
  async function answer(call: RouteCall): Promise<Response> {
    if (!viewer) throw new Refusal("not_found", "The dashboard is closed: set --admin-token");
    return await mountedPage(viewer, MOUNT, "/dashboard.html", call);
  }
  return [{ method: "GET", path: `${MOUNT}/:path*`, answer }];
}

/** Serves a folder under `mount`, with one of its pages as the `index`. Rejects with a `Refusal`. */
export async function mountedPage(
  folder: PageFolder,
  mount: string,
  index: string,
  call: RouteCall,
): Promise<Response> {
  const path = call.path.slice(mount.length);
  // The page's links are relative, and need the slash.
  if (path === "") {
    const location = `.${mount}/${new URL(call.request.url).search}`;
    return new Response(null, { status: 302, headers: { location } });
  }
  const response = await folder.answer({ ...call, path: path === "/" ? index : path });
  if (response) return response;
  throw new Refusal("not_found", `There is nothing at ${show(call.path)}`);
}
