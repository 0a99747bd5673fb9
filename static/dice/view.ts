import type { GameSession } from "tickwire/client";
import game from "../../games/dice/game.ts";
import { type Dice, dice, onesAreWild, REFUSALS, SEATS } from "../../games/dice/shared.ts";
import { el } from "../dom.ts";
import type { GameView, Shell } from "../game_view.ts";
import { Centre } from "./centre.ts";
import { Dock } from "./dock.ts";
import { SeatCard } from "./place.ts";
import { isBetweenMatches, type Moves, nameIn, type Scene } from "./scene.ts";

const CLOCK_EVERY_MS = 100;
const EVERY_SEAT = Array.from({ length: SEATS }, (_, player) => player);

/** Where the seats go, clockwise from the viewer's own, by how many are shown. */
const SPOTS: Record<number, readonly string[]> = {
  2: ["s", "n"],
  3: ["s", "nw", "ne"],
  4: ["s", "nw", "n", "ne"],
  5: ["s", "sw", "nw", "ne", "se"],
  6: ["s", "sw", "nw", "n", "ne", "se"],
};

/** Liar's Dice's part of the page. */
export const diceView: GameView<Dice> = {
  schema: dice,
  game,
  title: "Liar's Dice",
  summary: "Bid on everyone's dice, seeing only your own. The last with any left wins.",
  variations: ["Ones are wild", "No wild ones"],
  nameOf: (session, player) => nameIn(session.state, player),

  mount(container, session, shell) {
    const moves = movesOf(session, shell);
    const places = EVERY_SEAT.map((player) => new SeatCard(player, moves));
    const [centre, dock] = [new Centre(), new Dock(moves, onesAreWild(session.variation))];
    const felt = el(
      "div",
      { className: "felt" },
      centre.element,
      ...places.map((it) => it.element),
    );
    const root = el("div", { className: "dice" }, felt, dock.element);
    container.append(root);
    guardDoubleTaps(root);

    /** The room's time stands still while its host is away. */
    let pausedAtMs: number | undefined;
    const showTime = (): void =>
      dock.showTime(
        session.state,
        session.status === "connected" ? pausedAtMs ?? session.timeMs : null,
      );
    const draw = (full: boolean): void => {
      const { state, player: me, variation } = session;
      const scene = { state, me, wild: onesAreWild(variation), full };
      const order = seatingOrder(scene);
      places.forEach((place, player) =>
        place.show(scene, SPOTS[order.length][order.indexOf(player)])
      );
      centre.show(scene);
      dock.show(scene);
      showTime();
    };
    draw(true);

    const clock = setInterval(showTime, CLOCK_EVERY_MS);
    const stops = [
      session.on("update", ({ full }) => {
        pausedAtMs = undefined;
        draw(full);
      }),
      session.on("host", ({ host }) => {
        if (host === null) pausedAtMs ??= session.timeMs;
      }),
      session.onEvent("timedOut", ({ player }) => {
        const who = player === session.player ? "You" : nameIn(session.state, player);
        shell.toast(`${who} ran out of time`);
      }),
      session.onEvent("won", () => {
        draw(false);
        centre.celebrate();
        // Whoever came for a seat during the match has waited for this.
        if (session.why === "full") shell.play();
      }),
    ];
    return () => {
      clearInterval(clock);
      for (const stop of stops) stop();
      root.remove();
    };
  },
};

/** The second of two quick taps must not land on a button that has taken the first one's place. */
function guardDoubleTaps(root: HTMLElement): void {
  let first: { button?: Element | null; caption?: string } = {};
  root.addEventListener("click", (event) => {
    const button = (event.target as Element).closest("button"), caption = button?.textContent;
    if (event.detail < 2) first = { button, caption };
    else if (button !== first.button || caption !== first.caption) event.stopPropagation();
  }, { capture: true });
}

/** The seats on show, in turn order from the viewer's. Empty ones show only between matches. */
function seatingOrder({ state, me }: Scene): number[] {
  const shown = isBetweenMatches(state) ? EVERY_SEAT : state.seats.map(({ player }) => player);
  const first = Math.max(0, shown.indexOf(me ?? 0));
  return [...shown.slice(first), ...shown.slice(0, first)];
}

function movesOf(session: GameSession<Dice>, shell: Shell): Moves {
  const reasons: Record<string, string | undefined> = REFUSALS;
  const explain = async (answer: ReturnType<typeof session.act>): Promise<void> => {
    const result = await answer;
    if (!result.ok) shell.toast(reasons[result.code] ?? "That move may not have arrived.");
  };
  return {
    addBot: () => explain(session.act("addBot")),
    removeBot: (player) => explain(session.act("removeBot", { player })),
    start: () => explain(session.act("start")),
    bid: (bid) => explain(session.act("bid", bid)),
    challenge: () => explain(session.act("challenge")),
    ready: () => explain(session.act("ready")),
    sit: shell.play,
  };
}
