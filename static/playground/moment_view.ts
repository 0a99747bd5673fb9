import type { Failure, Moment } from "../../wire/protocol/playground_types.ts";
import { type Child, el, fill } from "../dom.ts";
import { LogList } from "./log_list.ts";
import { areaOf, WorldPanel } from "./world_panel.ts";

/** One tick of a recording: the truth, what led to it, what each seat was shown, and any failure. */
export class MomentView {
  readonly #notes = el("div", { className: "sections" });
  readonly #cards = el("div", { className: "cards" });
  readonly #log = new LogList("What led to it");
  /** Kept from tick to tick, so that each stays scrolled to what is being watched. */
  readonly #panels: { element: HTMLElement; title: HTMLElement; world: WorldPanel }[] = [];
  readonly element: HTMLElement = el(
    "div",
    { className: "sections past", hidden: true },
    this.#notes,
    this.#cards,
  );

  show({ truth, views, log, failure, diverged }: Moment): void {
    const area = areaOf(truth), all = [{ name: "The truth", view: truth }, ...views];
    all.forEach(({ name, view }, at) => {
      const { element, title, world } = this.#panels[at] ??= this.#addPanel(at === 0);
      element.ariaLabel = title.textContent = name;
      element.hidden = false;
      world.show(view, area, truth.players[at - 1]?.player);
    });
    for (const { element } of this.#panels.slice(all.length)) element.hidden = true;
    this.#log.replace(log);
    const changed = "The rules have changed, and play this recording otherwise than it went.";
    fill(
      this.#notes,
      failure &&
        el("section", { className: "panel failure", ariaLabel: "Failure" }, ...describe(failure)),
      diverged && el("p", { className: "panel warn" }, changed),
    );
  }

  #addPanel(isTruth: boolean): { element: HTMLElement; title: HTMLElement; world: WorldPanel } {
    const title = el("h2"), world = new WorldPanel();
    const element = el(
      "section",
      { className: isTruth ? "panel card truth" : "panel card" },
      el("header", {}, title),
      world.element,
      isTruth && this.#log.element,
    );
    this.#cards.append(element);
    return { element, title, world };
  }
}

function describe({ tick, hook, player, cause, error }: Failure): Child[] {
  const who = player && `${player.name ?? "Nobody"} (seat ${player.player})`;
  return [
    el("h2", {}, `The room failed on tick ${tick}`, hook && `, in ${hook}`),
    (who || cause) &&
    el("p", {}, who && (cause ? `${who} sent ` : `For ${who}`), cause && el("code", {}, cause)),
    error
      ? el("pre", {}, error)
      : el("p", { className: "good" }, "The rules no longer throw there."),
    el("p", { className: "muted" }, "Below is the world after its last good tick."),
  ];
}
