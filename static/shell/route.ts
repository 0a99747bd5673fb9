/** The room that the bare address shows, and that the samples keep standing. */
export const STANDING_ROOM = "main";

/** Where the page is, or is going. All but `create` and `play` is kept in the URL. */
export interface Destination {
  readonly game: string;
  /** Without it, the server finds a match. */
  readonly room?: string;
  /** Make a new room rather than find a match. */
  readonly create?: boolean;
  /** In an invite link too, so that a room which has expired comes back private. */
  readonly private?: boolean;
  /** Ask for a seat, even in a game whose view would watch first. */
  readonly play?: boolean;
  /** Take no seat. */
  readonly watch?: boolean;
}

/** Reads `?game=G&room=R`, with `&private` and `&watch`. Gives `undefined` if it names no game. */
export function parseRoute(search: string): Destination | undefined {
  const query = new URLSearchParams(search);
  const game = query.get("game");
  if (!game) return undefined;
  const room = query.get("room") || undefined;
  return { game, room, private: query.has("private"), watch: query.has("watch") };
}

/** The relative URL that {@link parseRoute} reads back. */
export function routeUrl(destination: Destination): string {
  const { game, room } = destination;
  const query = new URLSearchParams(room === undefined ? { game } : { game, room });
  return `?${query}${destination.private ? "&private" : ""}${destination.watch ? "&watch" : ""}`;
}
