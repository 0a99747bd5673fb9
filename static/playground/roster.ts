/**
 * The clients of each room, kept in the tab's storage. After a reload or a restart they are the same people.
 *
 * @module
 */
import type { ClientSpec, GameForms } from "../../wire/protocol/playground_types.ts";

const NAMES = ["Ada", "Bo", "Cy", "Di", "Eve", "Flo", "Gus", "Hal"];
/** Enough for a wrong prediction to be seen. */
const ROUND_TRIP_MS = 80;

function keyOf(game: string, room: string): string {
  return `tickwire:playground:${game}/${room}`;
}

export function storedClients(game: string, room: string): ClientSpec[] | undefined {
  try {
    return JSON.parse(sessionStorage.getItem(keyOf(game, room)) ?? "null") ?? undefined;
  } catch {
    return undefined; // The browser is set to forbid storage.
  }
}

export function storeClients(game: string, room: string, clients: readonly ClientSpec[]): void {
  try {
    sessionStorage.setItem(keyOf(game, room), JSON.stringify(clients));
  } catch {
    // They then last as long as the page.
  }
}

export function newClient(
  { tickRate, input }: GameForms,
  role: ClientSpec["role"],
  others: readonly ClientSpec[],
): ClientSpec {
  return {
    role,
    name: NAMES.find((name) => !others.some((it) => it.name === name)) ?? "Player",
    link: { roundTripMs: tickRate > 0 ? ROUND_TRIP_MS : 0, jitterMs: 0 },
    wanders: role !== "spectator" && tickRate > 0 && Object.keys(input).length > 0,
  };
}

/** Two players for a new room. Someone else's room is only watched. */
export function firstClients(forms: GameForms, isNew: boolean): ClientSpec[] {
  if (!isNew) return [newClient(forms, "spectator", [])];
  const role = forms.accounts === "guests" ? "guest" : "player", first = newClient(forms, role, []);
  return [first, newClient(forms, role, [first])].slice(0, forms.seats);
}
