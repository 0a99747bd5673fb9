import type { GameListing, RoomListing } from "../../wire/protocol/api_types.ts";

const TIMEOUT_MS = 10_000;

async function get<Answer>(path: string): Promise<Answer> {
  const response = await fetch(path, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`GET ${path} was answered with ${response.status}`);
  return response.json();
}

/** The games that the page's server runs. */
export async function fetchGames(): Promise<readonly GameListing[]> {
  return (await get<{ games: GameListing[] }>("/api/games")).games;
}

/** Its public rooms. */
export async function fetchRooms(): Promise<readonly RoomListing[]> {
  return (await get<{ rooms: RoomListing[] }>("/api/rooms")).rooms;
}
