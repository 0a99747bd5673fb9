import { diceView } from "./dice/view.ts";
import { footballView } from "./football/view.ts";
import { galaxyView } from "./galaxy/view.ts";
import type { GameView } from "./game_view.ts";
import { genericView } from "./generic/view.ts";
import { skirmishView } from "./skirmish/view.ts";

import { partyView } from "./party/view.ts";

/** Every game's own view. The shell connects with its schema, so erasing its type is safe. */
export const VIEWS = [
  galaxyView,
  skirmishView,
  diceView,
  footballView,
  partyView,
] as unknown as readonly GameView[];

/** A game's own view, or the generic one. */
export function viewOf(game: string): GameView {
  return VIEWS.find((view) => view.schema?.name === game) ?? genericView(game);
}
