import type { BoardListing, GameListing } from "../../wire/protocol/api_types.ts";
import { serverUrl } from "../dom.ts";

const TIMEOUT_MS = 10_000;

async function get<Answer>(path: string): Promise<Answer> {
  const response = await fetch(new URL(`.${path}`, serverUrl()), {
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (!response.ok) throw new Error(`GET ${path} was answered with ${response.status}`);
  return response.json();
}

/** The games that the page's server runs. */
export async function fetchGames(): Promise<readonly GameListing[]> {
  return (await get<{ games: GameListing[] }>("/api/games")).games;
}

/** The top of one of a game's boards. */
export async function fetchBoard(game: string, board: string): Promise<readonly BoardListing[]> {
  return (await get<{ entries: BoardListing[] }>(`/api/games/${game}/boards/${board}?limit=5`))
    .entries;
}
