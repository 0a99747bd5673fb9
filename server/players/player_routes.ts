import type { Guests } from "./guests.ts";
import type { PlayerDatabase } from "../store/players/player_database.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { Registry } from "../rooms/registry.ts";
import type { Route } from "../http/router.ts";
import { json } from "../net/responses.ts";
import { readBoard } from "./boards.ts";

/** Becoming a guest, and reading boards. */
export function playerRoutes(
  registry: Registry,
  guests: Guests,
  database: PlayerDatabase | undefined,
): Route[] {
  const { quotas } = registry.context;
  return [
    {
      method: "POST",
      path: "/api/guest",
      answer({ peer }) {
        quotas.guest(quotas.usageOf(peer.source));
        return json(guests.mint());
      },
    },
    {
      method: "GET",
      path: "/api/games/:game/boards/:board",
      async answer({ request, params }) {
        const query = new URL(request.url).searchParams;
        const [around, season, ...numbers] = ["around", "season", "limit", "offset"].map((name) =>
          query.get(name) || undefined
        );
        const [limit, offset] = numbers.map((text) =>
          text === undefined ? undefined : Number(text)
        );
        const entries = await readBoard(database, registry.game(params.game!), params.board!, {
          around,
          season,
          limit,
          offset,
        })
          .catch((error) => {
            throw error instanceof Refusal
              ? error
              : new Refusal("profile_unavailable", "Boards cannot be reached just now: try again");
          });
        // An id may be an e-mail address, so only the one that was asked about is pointed out.
        return json({
          entries: entries.map(({ account, ...entry }) =>
            account === around ? { ...entry, you: true } : entry
          ),
        });
      },
    },
  ];
}
