import { galaxyView } from "./galaxy/view.ts";
import type { GameView } from "./game_view.ts";
import { genericView } from "./generic/view.ts";
import { skirmishView } from "./skirmish/view.ts";

// The shell connects with each view's own schema, which is what makes erasing its type safe.
const VIEWS = [galaxyView, skirmishView] as unknown as readonly GameView[];

/** A game's own view, or the generic one. */
export function viewOf(game: string): GameView {
  return VIEWS.find((view) => view.schema?.name === game) ?? genericView(game);
}
