import type { Refusal } from "../../wire/protocol/connection.ts";

const STATUS_BY_CODE: Readonly<Record<string, number>> = {
  unauthorized: 401,
  account_required: 401,
  bad_guest: 401,
  banned: 403,
  profile_unavailable: 503,
  address: 403,
  bad_origin: 403,
  cookie: 403,
  not_found: 404,
  unknown_game: 404,
  no_such_room: 404,
  bad_method: 405,
  too_slow: 408,
  full: 409,
  locked: 409,
  moved: 409,
  too_large: 413,
  rate_limited: 429,
  internal: 500,
  room_failed: 500,
  restarting: 503,
};

const refusalCodes = new WeakMap<Response, string>();

/** A JSON answer that nothing may cache. */
export function json(body: unknown, status = 200): Response {
  return Response.json(body, { status, headers: { "cache-control": "no-store" } });
}

/** A refusal as HTTP gives it. A code with no status of its own is a 400. */
export function refusalResponse({ code, message, extra: { url } }: Refusal): Response {
  const response = json({ type: "error", code, message, url }, STATUS_BY_CODE[code] ?? 400);
  if (code === "rate_limited") response.headers.set("retry-after", "1");
  refusalCodes.set(response, code);
  return response;
}

/** The code of an answer that {@link refusalResponse} made. */
export function refusalCodeOf(response: Response): string | undefined {
  return refusalCodes.get(response);
}
