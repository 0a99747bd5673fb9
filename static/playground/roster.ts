/**
 * The clients of each room and its pause, kept in the tab's storage. A reload or a restart changes neither.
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

/** What is kept of one room. */
export interface Kept {
  readonly clients: readonly ClientSpec[];
  readonly paused?: boolean;
}

export function keptOf(game: string, room: string): Kept | undefined {
  try {
    return JSON.parse(sessionStorage.getItem(keyOf(game, room)) ?? "null") ?? undefined;
  } catch {
    return undefined; // The browser is set to forbid storage.
  }
}

export function keep(game: string, room: string, kept: Kept): void {
  try {
    sessionStorage.setItem(keyOf(game, room), JSON.stringify(kept));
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

/** Two players for a new room. Someone else's room is only watched. An account needs the author's `auth`. */
export function firstClients(forms: GameForms, isNew: boolean): ClientSpec[] {
  if (forms.accounts === "required") return [];
  if (!isNew) return [newClient(forms, "spectator", [])];
  const role = forms.accounts === "guests" ? "guest" : "player", first = newClient(forms, role, []);
  return [first, newClient(forms, role, [first])].slice(0, forms.seats);
}
