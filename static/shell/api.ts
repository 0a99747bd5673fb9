/** An entry of `GET /api/games`. */
export interface GameListing {
  readonly name: string;
  readonly seats: number;
  readonly tickRate: number;
  readonly homes: readonly ("server" | "player")[];
  readonly standingRooms: readonly string[];
}

/** An entry of `GET /api/rooms`. */
export interface RoomListing {
  readonly game: string;
  readonly room: string;
  readonly players: number;
  readonly spectators: number;
  readonly host: "server" | "player";
}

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
