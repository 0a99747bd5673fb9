import { Refusal } from "../../wire/connection.ts";
import type { SessionCookies } from "../cookie.ts";
import type { PageFolder } from "../page/page_folder.ts";
import type { Peer } from "../peer.ts";
import { json } from "./responses.ts";
import type { Route } from "./router.ts";

/** The two ways to get the session cookie: opening the page, and asking. */
export function sessionRoutes(cookies: SessionCookies, page: PageFolder): Route[] {
  function withCookie(response: Response, { session, origin }: Peer): Response {
    response.headers.append("set-cookie", cookies.write(session, origin.startsWith("https:")));
    response.headers.append("cache-control", "private");
    return response;
  }
  return [
    {
      method: "POST",
      path: "/api/session",
      answer: ({ peer }) => withCookie(json({ ok: true }), peer),
    },
    {
      method: "GET",
      path: "/",
      async answer(call) {
        const response = await page.answer(call);
        if (response) return withCookie(response, call.peer);
        throw new Refusal("not_found", "The page folder has no index.html");
      },
    },
  ];
}
