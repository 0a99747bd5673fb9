import { type Child, el, fill } from "../dom.ts";

/**
 * A part of the page that is drawn again only when what it shows has changed, so that one player's
 * move does not cut short the animation of another's. The style sheets animate only in `.animated`.
 */
export class Region {
  readonly element: HTMLElement;
  #shown: string | undefined;

  constructor(className: string) {
    this.element = el("div", { className });
  }

  /** `facts` is JSON of all that `draw` reads. A `full` update snaps: it follows no known step. */
  show(facts: unknown, full: boolean, draw: () => Child[]): void {
    if (full) this.element.classList.remove("animated");
    const shown = JSON.stringify(facts);
    if (shown === this.#shown) return;
    this.#shown = shown;
    this.element.classList.toggle("animated", !full);
    fill(this.element, ...draw());
  }
}
