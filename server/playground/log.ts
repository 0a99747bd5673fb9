import type { Frame, Outcome } from "../../arena/save/journal.ts";
import type { WorldState } from "../../arena/sim/world_state.ts";
import type { LogLine } from "../../wire/protocol/playground_types.ts";

const LINES_MAX = 100;
const DATA_LENGTH_MAX = 300;

/** The latest lines that a page has yet to be sent. */
export class Log {
  #lines: LogLine[] = [];
  #dropped = 0;

  add(line: LogLine): void {
    if (this.#lines.push(line) <= LINES_MAX) return;
    this.#lines.shift();
    this.#dropped++;
  }

  take(): LogLine[] {
    const lines = this.#lines.splice(0), text = `${this.#dropped} earlier lines are left out`;
    if (this.#dropped > 0) lines.unshift({ tick: lines[0].tick, type: "warning", text });
    this.#dropped = 0;
    return lines;
  }
}

function rounded(number: number): number {
  return Number(Math.abs(number) < 1 ? number.toPrecision(3) : number.toFixed(3));
}

/** An action, command or event, as in `bid {"count":2}`. */
export function describeCall(name: string, data: unknown): string {
  const json = JSON.stringify(data, (_key, it) => typeof it === "number" ? rounded(it) : it);
  if (json === "{}") return name;
  return `${name} ${json.length > DATA_LENGTH_MAX ? `${json.slice(0, DATA_LENGTH_MAX)}…` : json}`;
}

/** What one tick did, input aside. Without an `outcome`, what it was asked to do. */
export function linesOf(world: WorldState, frame: Frame, outcome?: Outcome): LogLine[] {
  const lines: LogLine[] = [], { tick } = frame;
  const who = (player: number): string => world.seat(player)?.player.name ?? `Seat ${player}`;
  const say = (type: LogLine["type"], text: string): void => void lines.push({ tick, type, text });
  for (const entry of frame.entries) {
    if (entry.type === "seat") say("seat", `${entry.name} takes seat ${entry.player}`);
    else if (entry.type === "unseat") say("seat", `Seat ${entry.player} is given up`);
    else if (entry.type === "presence" && !entry.connected) {
      say("seat", `${who(entry.player)} is away`);
    } else if (entry.type === "command") say("command", describeCall(entry.name, entry.data));
    else if (entry.type === "action") {
      const code = outcome?.results.find((it) => it.entry === entry)?.code;
      const text = `${who(entry.player)}: ${describeCall(entry.name, entry.data)}`;
      say(code ? "refused" : "action", code ? `${text} → ${code}` : text);
    }
  }
  for (const { name, data, to = "everyone" } of outcome?.events ?? []) {
    const names = typeof to === "string"
      ? to
      : to.map((it) => world.players.find(({ occupant }) => occupant === it)?.name ?? "a leaver");
    say("event", describeCall(name, data) + (to === "everyone" ? "" : ` → ${names}`));
  }
  for (const { player, reason } of outcome?.kicks ?? []) {
    say("seat", `Seat ${player} is emptied: ${reason}`);
  }
  if (outcome?.closed) say("command", describeCall("The room closes", outcome.closed));
  for (const { board, name, score } of outcome?.scores ?? []) {
    say("profile", `${name} scores ${score} on ${board}`);
  }
  for (const { action, error } of outcome?.failures ?? []) {
    say("warning", `${action} threw ${error}`);
  }
  return lines;
}
