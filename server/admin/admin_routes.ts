import { show } from "../../wire/errors.ts";
import type { JsonObject } from "../../wire/json.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { moved, noSuchRoom } from "../base/refusals.ts";
import { type Admin, bearerOf } from "../http/admin_token.ts";
import type { Route, RouteCall } from "../http/router.ts";
import type { Lobby } from "../matchmaking/lobby.ts";
import { readJsonBody } from "../net/body.ts";
import { json } from "../net/responses.ts";
import type { HostedRoom } from "../rooms/hosted_room.ts";
import type { Registry } from "../rooms/registry.ts";
import { inspect, roomRow } from "./inspection.ts";
import type { Monitor } from "./monitor.ts";
import { PROMETHEUS_TYPE, toPrometheus } from "./prometheus.ts";
import type { Accounts } from "../players/accounts.ts";

/** Rooms in one list. A search finds the others. */
const LISTED_MAX = 200;
const REASON_LENGTH_MAX = 200;
/** Anyone can guess at the token, and must not be able to fill the log by it. */
const WARNING_GAP_MS = 60_000;
const ACCOUNTS = "/api/admin/accounts";
const ROOM = "/api/admin/rooms/:game/:room";

/** What the operator can see and do. Each route needs the admin token, and none opens a room. */
export function adminRoutes(
  admin: Admin,
  registry: Registry,
  lobby: Lobby,
  monitor: Monitor,
  accounts: Accounts,
): Route[] {
  const { clock, log } = registry.context;
  let warnedAtMs = -Infinity;
  function authorise({ request, peer }: RouteCall): void {
    const shown = bearerOf(request);
    try {
      admin.require(shown);
    } catch (error) {
      if (shown !== undefined && clock.now() - warnedAtMs >= WARNING_GAP_MS) {
        warnedAtMs = clock.now();
        log.warn("A wrong admin token was shown", { from: peer.address });
      }
      throw error;
    }
  }

  const route = (
    method: Route["method"],
    path: string,
    answer: (call: RouteCall, body: JsonObject) => unknown,
  ): Route => ({
    method,
    path,
    async answer(call) {
      authorise(call);
      const { game, room } = call.params;
      const server = room && await lobby.elsewhere(registry.game(game!), room, call.peer);
      if (server) throw moved(server + new URL(call.request.url).pathname);
      return json(await answer(call, method === "POST" ? await readJsonBody(call.request) : {}));
    },
  });

  /** An id can pass to a new room, so a request may say which `instance` it means. */
  function roomOf({ params }: RouteCall, { instance }: JsonObject): HostedRoom {
    for (const room of registry.roomsOf(registry.game(params.game!))) {
      if (room.creation.id !== params.room) continue;
      if (instance === undefined || instance === room.instance) return room;
    }
    throw noSuchRoom(params.room!);
  }

  function list({ request }: RouteCall): unknown {
    const search = new URL(request.url).searchParams.get("search")?.toLowerCase() ?? "";
    const rooms = registry.games.flatMap((game) => [...registry.roomsOf(game)])
      .filter(({ game, creation }) =>
        `${game.schema.name}/${creation.id}`.toLowerCase().includes(search)
      )
      .map(roomRow)
      .sort((a, b) => b.players - a.players);
    return { total: rooms.length, rooms: rooms.slice(0, LISTED_MAX) };
  }

  function kick(call: RouteCall, body: JsonObject): unknown {
    const room = roomOf(call, body);
    const { player, occupant, name } = body;
    if (typeof player !== "number") {
      throw new Refusal("bad_message", `player must be a seat's number, but is ${show(player)}`);
    }
    const reason = reasonIn(body) ?? "The operator removed you from the room";
    // The seat may have changed hands since the operator looked.
    const holder = room.status.seatStatuses.find((it) => it.player === player);
    if (!holder || (name !== undefined && name !== holder.name)) {
      const who = name === undefined ? "Nobody" : `Nobody named ${show(name)}`;
      throw new Refusal("not_found", `${who} holds seat ${player}`);
    }
    if (occupant !== undefined && occupant !== holder.occupant) {
      throw new Refusal("not_found", `Seat ${player} has changed hands`);
    }
    room.kick(player, new Refusal("kicked", reason));
    log.info("The operator kicked a player", { ...actor(call), player, name: holder.name });
    return { ok: true };
  }

  function close(call: RouteCall, body: JsonObject): unknown {
    roomOf(call, body).close(reasonIn(body));
    log.info("The operator closed a room", actor(call));
    return { ok: true };
  }

  const order = (
    name: string,
    obey: (account: string, body: JsonObject) => Promise<unknown>,
  ): Route =>
    route("POST", `${ACCOUNTS}/:account/${name}`, async ({ params: { account }, peer }, body) => {
      await checked(obey(account!, body));
      log.info("The operator acted on an account", { action: name, account, from: peer.address });
      return { ok: true };
    });

  return [
    route("GET", "/api/admin/metrics", () => monitor.read()),
    route("GET", "/api/admin/rooms", list),
    route("GET", ROOM, (call) => inspect(roomOf(call, {}))),
    route("POST", `${ROOM}/kick`, kick),
    route("POST", `${ROOM}/close`, close),
    route("GET", ACCOUNTS, async ({ request }) => ({
      accounts: await checked(accounts.find(new URL(request.url).searchParams.get("search") ?? "")),
    })),
    route("GET", `${ACCOUNTS}/:account`, async ({ params: { account } }) => {
      const data = await checked(accounts.export(account!));
      if (data) return data;
      throw new Refusal("not_found", `Nothing is stored of the account ${show(account)}`);
    }),
    order("kick", (id, { reason }) => accounts.kick(id, reason as string | undefined)),
    order("ban", (id, body) => accounts.ban(id, body as never)),
    order("unban", (id) => accounts.unban(id)),
    order("delete", (id) => accounts.delete(id)),
  ];
}

/** How the server is doing: in a word for a supervisor, and in figures for Prometheus. */
export function healthRoutes(monitor: Monitor): Route[] {
  return [{
    method: "GET",
    path: "/healthz",
    answer() {
      // Still a 200 when unwell: a supervisor that restarted us now would cost matches, and cure
      // neither a full disk nor too much load.
      const health = monitor.health();
      return json(health, health.status === "stopping" ? 503 : 200);
    },
  }, {
    method: "GET",
    path: "/metrics",
    answer: () =>
      new Response(toPrometheus(monitor.read()), {
        headers: { "content-type": PROMETHEUS_TYPE, "cache-control": "no-store" },
      }),
  }];
}

function reasonIn({ reason }: JsonObject): string | undefined {
  if (reason === undefined || typeof reason === "string" && reason.length <= REASON_LENGTH_MAX) {
    return reason;
  }
  throw new Refusal(
    "bad_message",
    `reason must be text of at most ${REASON_LENGTH_MAX} characters`,
  );
}

/** A value that is out of range is the caller's mistake. */
function checked<T>(work: Promise<T>): Promise<T> {
  return work.catch((error) => {
    throw error instanceof RangeError ? new Refusal("bad_message", error.message) : error;
  });
}

function actor({ params: { game, room }, peer }: RouteCall): Record<string, unknown> {
  return { game, room, from: peer.address };
}
