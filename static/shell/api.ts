import type { BoardListing, GameListing } from "../../wire/protocol/api_types.ts";
import { request } from "../request.ts";

async function get<Answer>(path: string): Promise<Answer> {
  return (await request(path)).json();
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
