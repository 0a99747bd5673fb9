import type { Lobby } from "../matchmaking/lobby.ts";
import type { PlayerDatabase } from "../store/players/player_database.ts";
import type { Registry } from "../rooms/registry.ts";
import { WAKE_AHEAD_MS } from "../rooms/slow_room.ts";
import { concurrently } from "../base/concurrency.ts";

/** Rooms of one game that one round opens. Any more are late by a round. */
const OPENINGS_MAX = 2000;

/** One round of maintenance for slow games: stores the idle rooms, and opens those that are nearly due. */
export async function tendSlowRooms(
  registry: Registry,
  lobby: Lobby,
  { slowRooms }: PlayerDatabase,
): Promise<void> {
  const games = registry.games.filter(({ schema }) => schema["~layout"].slow);
  if (games.length === 0) return;
  const { quotas, storage: { store }, dateMs, log } = registry.context;
  registry.unloadIdle();
  try {
    quotas.slowRooms = await slowRooms.count();
    for (const game of games.filter((it) => lobby.leads(it, "deadlines"))) {
      const due = await slowRooms.due(game.schema.name, dateMs() + WAKE_AHEAD_MS, OPENINGS_MAX);
      await concurrently(due, async ({ room, instance }) => {
        const isLive = (await store.list({ instance, phase: "live" })).length > 0;
        await (isLive ? lobby.open(game, room) : slowRooms.remove(instance));
      });
      if (!game["~rules"].listing) continue;
      // After a restart, since only an open room has a listing.
      const unlisted = (await lobby.list()).filter((it) =>
        it.game === game.schema.name && it.freeSeats > 0 && !it.listing
      );
      await concurrently(unlisted.slice(0, OPENINGS_MAX), ({ room }) => lobby.open(game, room));
    }
  } catch (error) {
    log.warn("Slow rooms' deadlines wait for the player database", {
      why: (error as Error).message,
    });
  }
}
