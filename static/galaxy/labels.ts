import { Vector3 } from "three";
import { el } from "../dom.ts";
import type { Viewport } from "../viewport.ts";
import { tinted } from "./palette.ts";
import type { Engram } from "./starfield.ts";

/** About the room that a label takes, in CSS pixels. Measuring would force a layout each frame. */
const CHARACTER_WIDTH = 7;
const HEIGHT = 26;

/** Players' labels, as text that follows each engram. Where two would overlap, the newer shows. */
export class EngramLabels {
  readonly element: HTMLElement = el("div", { className: "labels" });
  readonly #tags = new Map<number, HTMLElement>();
  readonly #point = new Vector3();
  #engrams: readonly Engram[] | undefined;
  #newestFirst: Engram[] = [];

  /** Call once a display frame, after the camera has moved. */
  update(engrams: readonly Engram[], viewport: Viewport): void {
    if (engrams !== this.#engrams) this.#adopt(engrams);
    viewport.camera.updateMatrixWorld();
    const taken: { x: number; y: number; width: number }[] = [];
    for (const engram of this.#newestFirst) {
      const point = this.#point.copy(engram).project(viewport.camera);
      const x = (1 + point.x) / 2 * viewport.width;
      const y = (1 - point.y) / 2 * viewport.height;
      const width = HEIGHT + CHARACTER_WIDTH * engram.label.length;
      const shown = Math.abs(point.z) < 1 &&
        !taken.some((it) =>
          Math.abs(it.y - y) < HEIGHT && Math.abs(it.x - x) < (it.width + width) / 2
        );
      if (shown) taken.push({ x, y, width });
      const { style } = this.#tags.get(engram.id)!;
      style.opacity = shown ? "1" : "0";
      style.transform = `translate(${x.toFixed(1)}px, ${y.toFixed(1)}px)`;
    }
  }

  #adopt(engrams: readonly Engram[]): void {
    this.#engrams = engrams;
    this.#newestFirst = engrams.filter(({ label }) => label !== "").sort((a, b) => b.id - a.id);
    for (const [id, tag] of this.#tags) {
      if (this.#newestFirst.some((engram) => engram.id === id)) continue;
      tag.remove();
      this.#tags.delete(id);
    }
    for (const { id, label, topic } of this.#newestFirst) {
      if (this.#tags.has(id)) continue;
      const tag = tinted(el("span", { className: "label" }, label), topic);
      this.#tags.set(id, this.element.appendChild(tag));
    }
  }
}
