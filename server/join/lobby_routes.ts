import type { GameListing } from "../../wire/protocol/api_types.ts";
import { readJoin } from "../../wire/protocol/client_messages.ts";
import type { Route } from "../http/router.ts";
import { readJsonBody } from "../net/body.ts";
import { json } from "../net/responses.ts";
import { hostKindsOf } from "../relay/open_relay.ts";
import { standingRooms } from "../../arena/game/game.ts";
import type { Registry } from "../rooms/registry.ts";
import type { Lobby } from "../matchmaking/lobby.ts";
import { noSeat, wantedBy } from "../matchmaking/matchmaker.ts";
import type { RoomList } from "../matchmaking/room_list.ts";
import type { Admission } from "../players/admission.ts";
import { playUrl } from "../persistence/forwards.ts";

/** Finding a game, a room and a seat. */
export function lobbyRoutes(
  registry: Registry,
  lobby: Lobby,
  admission: Admission,
  roomList: RoomList,
): Route[] {
  const games = registry.games.map((game): GameListing => ({
    name: game.schema.name,
    seats: game.seats,
    tickRate: game.schema.tickRate,
    standingRooms: standingRooms(game),
    homes: hostKindsOf(game),
    ...game["~rules"].queues &&
      {
        queues: Object.entries(game["~rules"].queues).map(([name, { teams, size }]) => ({
          name,
          teams,
          size,
        })),
      },
    ...game.schema["~layout"].boards.size > 0 &&
      { boards: [...game.schema["~layout"].boards.keys()] },
  }));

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
        const join = readJoin(body), { variation, options } = join;
        const asked = { ...join, private: false, room: null, role: "match" } as const;
        const { request: applicant } = await admission.identify(game, peer, asked);
        if (game.seats === 0) throw noSeat("full");
        if (game["~rules"].requireCookie && !applicant.cookie) throw noSeat("cookie");
        const ticket = {
          variation,
          options,
          wanted: wantedBy(game, options),
          creator: peer.source,
          game: game.schema.name,
          applicant,
        };
        const { room, token, server } = await lobby.match(ticket, peer);
        // Behind a proxy, a server may not know its own address, and the client already does.
        const here = server === peer.publicUrl || undefined;
        return json({ room, url: playUrl(server, game.schema.name, room), token, here });
      },
    },
    {
      method: "POST",
      path: "/api/games/:game/unfinished",
      async answer(call) {
        const game = registry.game(call.params.game!),
          account = await admission.accountOf(game, call);
        return json({ rooms: await admission.unfinishedRooms(account, game) });
      },
    },
  ];
}
