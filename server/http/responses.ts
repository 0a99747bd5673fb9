import type { Refusal } from "../../wire/connection.ts";

const STATUS_BY_CODE: Readonly<Record<string, number>> = {
  unauthorized: 401,
  address: 403,
  cookie: 403,
  not_found: 404,
  unknown_game: 404,
  no_such_room: 404,
  bad_method: 405,
  full: 409,
  too_large: 413,
  rate_limited: 429,
  internal: 500,
  room_failed: 500,
  restarting: 503,
};

/** A JSON answer that nothing may cache. */
export function json(body: unknown, status = 200): Response {
  return Response.json(body, { status, headers: { "cache-control": "no-store" } });
}

/** A refusal as HTTP gives it. A code with no status of its own is a 400. */
export function refusalResponse({ code, message }: Refusal): Response {
  return json({ type: "error", code, message }, STATUS_BY_CODE[code] ?? 400);
}
