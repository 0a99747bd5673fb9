import type { GameListing } from "../../wire/protocol/api_types.ts";
import { readJoin } from "../../wire/protocol/client_messages.ts";
import type { HookRunner } from "../hooks/hook_runner.ts";
import type { Route } from "../http/router.ts";
import { readJsonBody } from "../net/body.ts";
import { json } from "../net/responses.ts";
import { hostKindsOf } from "../relay/open_relay.ts";
import { standingRooms } from "../rooms/hosted_room.ts";
import type { Registry } from "../rooms/registry.ts";
import type { Lobby } from "./lobby.ts";
import { noSeat } from "./matchmaker.ts";
import { RoomList } from "./room_list.ts";

/** Finding a game, a room and a seat. */
export function lobbyRoutes(
  registry: Registry,
  lobby: Lobby,
  hooks: HookRunner,
): Route[] {
  const games = registry.games.map((game): GameListing => ({
    name: game.schema.name,
    seats: game.seats,
    tickRate: game.schema.tickRate,
    standingRooms: standingRooms(game),
    homes: hostKindsOf(game),
  }));
  const roomList = new RoomList(lobby, registry.context.clock);
  return [
    { method: "GET", path: "/api/games", answer: () => json({ games }) },
    {
      method: "GET",
      path: "/api/rooms",
      answer: ({ request }) => roomList.answer(request),
    },
    {
      method: "POST",
      path: "/api/games/:game/match",
      async answer({ request, peer, params }) {
        const game = registry.game(params.game!);
        const body = await readJsonBody(request, registry.context.limits.messageDepth);
        const { name, auth, variation, options } = readJoin(body);
        const asked = { game: game.schema.name, room: null, auth, name };
        const applicant = await hooks.authenticate(peer, asked);
        if (game.seats === 0) throw noSeat("full");
        if (game["~rules"].requireCookie && !applicant.cookie) throw noSeat("cookie");
        const ticket = { variation, options, creator: peer.source, game: asked.game, applicant };
        const { room, token, server } = await lobby.match(ticket, peer);
        const url = `${server.replace(/^http/, "ws")}/play/${game.schema.name}/${room}`;
        return json({ room, url, token });
      },
    },
  ];
}
