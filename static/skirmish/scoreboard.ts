import { type Standing, teamOf } from "../../games/skirmish/shared.ts";
import { el } from "../dom.ts";
import { nameTag } from "./feed.ts";
import { TEAMS } from "./teams.ts";

/** A table for each team, best first. */
export function teamTables(standings: readonly Standing[], viewer: number | null): HTMLElement[] {
  const row = ({ player, name, bot, connected, kills, deaths }: Standing): HTMLElement => {
    const note = bot ? "bot" : !connected ? "away" : player === viewer ? "you" : "";
    return el(
      "tr",
      { className: player === viewer ? "own" : "" },
      el("td", {}, nameTag(player, name), " ", el("small", { className: "muted" }, note)),
      el("td", {}, String(kills)),
      el("td", {}, String(deaths)),
    );
  };
  return TEAMS.map(({ name, className }, team) =>
    el(
      "table",
      { className },
      el(
        "tr",
        { className: "eyebrow" },
        ...[name, "Kills", "Deaths"].map((it) => el("th", {}, it)),
      ),
      ...standings.filter(({ player }) => teamOf(player) === team)
        .sort((a, b) => b.kills - a.kills || a.deaths - b.deaths).map(row),
    )
  );
}
