/** What runs a room: the server, a player's page behind the server's relay, or this page alone. */
export type Home = "server" | "player" | "offline";

/** Where the page is, or is going. All but `create`, `code` and `play` is kept in the URL. */
export interface Destination {
  readonly game: string;
  /** Without it, the server finds a match. */
  readonly room?: string;
  /** `"server"` by default. */
  readonly home?: Home;
  /** For a new room. */
  readonly variation?: number;
  /** Make a new room rather than find a match. */
  readonly create?: boolean;
  /** `true` for a new room with a code, or a code as it was typed. */
  readonly code?: string | true;
  /** In an invite link too, so that a room which has expired comes back private. */
  readonly private?: boolean;
  /** A queue that is to find the room. */
  readonly queue?: string;
  /** Ask for a seat, even in a game whose view would watch first. */
  readonly play?: boolean;
  /** The link is an invitation, so its room is expected to exist. */
  readonly invited?: boolean;
  /** Take no seat. */
  readonly watch?: boolean;
}

/**
 * Reads `?game=G&room=R`, with `&home=H`, `&variation=V`, `&private`, `&watch` and `&invited`. Gives `undefined`
 * if it names no game.
 */
export function parseRoute(search: string): Destination | undefined {
  const query = new URLSearchParams(search);
  const game = query.get("game");
  if (!game) return undefined;
  const home = query.get("home");
  return {
    game,
    room: query.get("room") || undefined,
    home: home === "player" || home === "offline" ? home : "server",
    variation: Number(query.get("variation")) || undefined,
    private: query.has("private"),
    watch: query.has("watch"),
    invited: query.has("invited"),
  };
}

/** The relative URL that {@link parseRoute} reads back. */
export function routeUrl(destination: Destination): string {
  const { game, room, home = "server", variation } = destination;
  const query = new URLSearchParams({ game });
  if (room !== undefined) query.set("room", room);
  if (home !== "server") query.set("home", home);
  if (variation) query.set("variation", String(variation));
  const flags = (["private", "watch", "invited"] as const).filter((flag) => destination[flag]);
  return `?${[query, ...flags].join("&")}`;
}
