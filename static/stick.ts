import { el } from "./dom.ts";

export type Pixel = { x: number; y: number };

const STICK_PIXELS = 44;

/** A thumb stick that appears wherever the thumb lands. */
export class Stick {
  readonly #knob = el("i");
  readonly element: HTMLElement = el("div", { className: "stick", hidden: true }, this.#knob);
  pointer: number | undefined;
  /** Up to 1 long. */
  tilt: Pixel = { x: 0, y: 0 };
  #origin: Pixel = { x: 0, y: 0 };

  press(pointer: number, at: Pixel): void {
    this.pointer = pointer;
    this.#origin = at;
    this.element.hidden = false;
    this.element.style.translate = `${at.x}px ${at.y}px`;
    this.drag(at);
  }

  drag(to: Pixel): void {
    const [dx, dy] = [to.x - this.#origin.x, to.y - this.#origin.y];
    const scale = Math.max(STICK_PIXELS, Math.hypot(dx, dy));
    const { x, y } = this.tilt = { x: dx / scale, y: dy / scale };
    this.#knob.style.translate = `${x * STICK_PIXELS}px ${y * STICK_PIXELS}px`;
  }

  release(): void {
    this.pointer = undefined;
    this.tilt = { x: 0, y: 0 };
    this.element.hidden = true;
  }
}
