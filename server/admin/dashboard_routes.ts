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
    const path = call.path.slice(MOUNT.length);
    // The page's links are relative, and need the slash.
    if (path === "") {
      return new Response(null, { status: 302, headers: { location: `.${MOUNT}/` } });
    }
    const response = await viewer.answer({
      ...call,
      path: path === "/" ? "/dashboard.html" : path,
    });
    if (response) return response;
    throw new Refusal("not_found", `There is nothing at ${show(call.path)}`);
  }
  return [{ method: "GET", path: `${MOUNT}/:path*`, answer }];
}
