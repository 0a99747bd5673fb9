import { DEFAULT_DATA } from "../store/sqlite/open_store.ts";
import { accountsOf, type Game, isGame } from "../../arena/game/game.ts";
import type { Logger } from "../base/log.ts";
import type { Sql } from "../store/sql.ts";
import { readOption, StartError } from "../base/start_error.ts";
import { checkDatabaseUrl, openPostgres, openSqlite } from "../store/players/open_database.ts";

/** The options of `serve` that say where accounts are kept, and who needs them. */
interface PlayerOptions {
  readonly games: readonly Game[];
  readonly database?: string;
  readonly data?: string;
  readonly nats?: unknown;
  readonly durability?: string;
}

export const NO_DATABASE = "A cluster on NATS keeps accounts in PostgreSQL: give it --database";

/** Opens the player database, or gives nothing for a cluster that has none and can do without. Throws a `StartError`. */
export async function openPlayers(options: PlayerOptions, log: Logger): Promise<Sql | undefined> {
  const { database, data = DEFAULT_DATA, nats, durability } = options;
  const games = options.games.filter(isGame).filter(accountsOf);

  if (database !== undefined) {
    return await openPostgres(readOption("database", () => checkDatabaseUrl(database)));
  }
  if (!nats) return openSqlite(data, durability === "power-loss");
  const needy = games.find(({ schema: { "~layout": { profile, slow } } }) => profile || slow);
  if (needy) {
    throw new StartError(
      `${needy.schema.name} ${
        needy.schema["~layout"].slow ? "is slow" : "has a profile"
      }. ${NO_DATABASE}`,
    );
  }
  if (games.length > 0) {
    log.warn(`Boards and bans are off. ${NO_DATABASE}`, {
      games: games.map(({ schema }) => schema.name),
    });
  }
}
