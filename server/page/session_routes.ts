import { Refusal } from "../../wire/protocol/connection.ts";
import { randomId } from "../base/secrets.ts";
import type { SessionCookies } from "../net/cookie.ts";
import type { PageFolder } from "./page_folder.ts";
import type { Peer } from "../net/peer.ts";
import { json } from "../net/responses.ts";
import type { Route } from "../http/router.ts";

/** The two ways to get the session cookie: opening the page, and asking. */
export function sessionRoutes(cookies: SessionCookies, page: PageFolder | undefined): Route[] {
  function withCookie(response: Response, { session, publicUrl, headers }: Peer): Response {
    const secure = publicUrl.startsWith("https:");
    // Only a page that the gateway allows gets this far with an Origin. A link from elsewhere has none.
    const crossSite = headers.has("origin") && headers.get("sec-fetch-site") === "cross-site";
    response.headers.append("set-cookie", cookies.write(session, { secure, crossSite }));
    response.headers.append("cache-control", "private");
    return response;
  }
  return [
    {
      method: "POST",
      path: "/api/session",
      answer({ peer }) {
        // A script is told only a session that it has just made, so the one in a cookie stays out of its reach.
        const session = peer.session ?? randomId(),
          told = peer.session === undefined && { session: cookies.signed(session) };
        return withCookie(json({ ok: true, ...told }), { ...peer, session });
      },
    },
    {
      method: "GET",
      path: "/",
      async answer(call) {
        const response = await page?.answer(call);
        if (response) return withCookie(response, call.peer);
        throw new Refusal(
          "not_found",
          page ? "The page folder has no index.html" : "This server has no page",
        );
      },
    },
  ];
}
