import type { Guests } from "./guests.ts";
import type { PlayerDatabase } from "../store/players/player_database.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { Registry } from "../rooms/registry.ts";
import type { Route, RouteCall } from "../http/router.ts";
import { json } from "../net/responses.ts";
import { readBoard } from "./boards.ts";
import type { Admission } from "./admission.ts";

const BOARD = "/api/games/:game/boards/:board";

/** Becoming a guest, and reading boards. */
export function playerRoutes(
  registry: Registry,
  guests: Guests,
  admission: Admission,
  database: PlayerDatabase | undefined,
): Route[] {
  const { quotas, storage } = registry.context;

  /** `own` is the asker's account, or `null` if they were identified and have none. */
  async function answerBoard(
    { request, params }: RouteCall,
    own?: string | null,
  ): Promise<Response> {
    const query = new URL(request.url).searchParams;
    const [named, season, ...numbers] = ["around", "season", "limit", "offset"].map((name) =>
      query.get(name) || undefined
    );
    const [limit, offset] = numbers.map((text) => text === undefined ? undefined : Number(text));
    // No account has the empty id.
    const around = own !== undefined && query.has("aroundMe") ? own ?? "" : named;
    const game = registry.game(params.game!);
    await storage.ledger?.scores.waitFor(own ?? named);
    const entries = await readBoard(database, game, params.board!, {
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
        account === (own ?? around) ? { ...entry, you: true } : entry
      ),
    });
  }

  return [
    {
      method: "POST",
      path: "/api/guest",
      answer({ peer }) {
        quotas.guest(quotas.usageOf(peer.source));
        return json(guests.mint());
      },
    },
    { method: "GET", path: BOARD, answer: (call) => answerBoard(call) },
    {
      method: "POST",
      path: BOARD,
      async answer(call) {
        const game = registry.game(call.params.game!);
        const own = await admission.accountOf(game, call).catch((error) => {
          // The top of a board is public, so whoever cannot sign in still gets it.
          if (
            !(error instanceof Refusal) || new URL(call.request.url).searchParams.has("aroundMe")
          ) throw error;
        });
        return await answerBoard(call, own ?? null);
      },
    },
  ];
}
