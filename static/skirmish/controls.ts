import type { Input } from "tickwire";
import { type Skirmish, TICK_RATE } from "../../games/skirmish/shared.ts";
import { isTyping } from "../dom.ts";

import { type Pixel, Stick } from "../stick.ts";

/** By `code`, so that the keys stay in the same place on every layout. */
const KEYS = {
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
  fire: ["Space"],
};
/** The right stick only aims until it is pushed this far. */
const FIRE_TILT = 0.55;
/** A click counts as held for this long, or one between two ticks would be lost. */
const CLICK_MS = 1.5 * 1000 / TICK_RATE;

/** Turns keys, the mouse and two thumbs into an input. */
export class FighterControls {
  readonly #walk = new Stick();
  readonly #gun = new Stick();
  /** The sticks, to lay over the canvas. */
  readonly elements: HTMLElement[] = [this.#walk.element, this.#gun.element];
  /** Where the mouse is, unless a thumb was used since. */
  mouse: Pixel | undefined;
  readonly #keys = new Set<string>();
  #button = false;
  #clickEndsMs = 0;
  #aim: number;

  /** Calls `changed` at once on each change, since a hidden tab draws no frame to ask in. */
  constructor(canvas: HTMLElement, aim: number, changed: () => void, signal: AbortSignal) {
    this.#aim = aim;
    const on = <Type extends keyof WindowEventMap>(
      type: Type,
      handle: (event: WindowEventMap[Type]) => void,
    ): void =>
      addEventListener(type, (event) => {
        handle(event);
        changed();
      }, { signal });

    on("keydown", (event) => this.#keyDown(event));
    on("keyup", ({ code }) => this.#keys.delete(code));
    on("pointerdown", (event) => event.target === canvas && this.#press(event, canvas));
    on("pointermove", (event) => this.#drag(event));
    on("pointerup", (event) => this.#lift(event));
    on("pointercancel", (event) => this.#lift(event));
    on("contextmenu", (event) => event.target === canvas && event.preventDefault());
    // A page that has lost focus never hears that a key came up.
    on("blur", () => this.#releaseAll());
    document.addEventListener("visibilitychange", () => {
      this.#releaseAll();
      changed();
    }, { signal });
  }

  /** What is held now. `mouseAim` is the way from the fighter to {@link mouse}. */
  read(mouseAim: number | undefined): Input<Skirmish> {
    const held = (codes: string[]): number => Number(codes.some((code) => this.#keys.has(code)));
    const [walk, gun] = [this.#walk.tilt, this.#gun.tilt];
    const moveX = held(KEYS.right) - held(KEYS.left) || walk.x;
    const moveZ = held(KEYS.down) - held(KEYS.up) || walk.y;
    const gunTilt = Math.hypot(gun.x, gun.y);
    if (gunTilt > 0.1) this.#aim = Math.atan2(gun.y, gun.x);
    else if (mouseAim !== undefined) this.#aim = mouseAim;
    else if (moveX || moveZ) this.#aim = Math.atan2(moveZ, moveX);
    const fire = this.#button || held(KEYS.fire) > 0 || gunTilt > FIRE_TILT ||
      performance.now() < this.#clickEndsMs;
    return { moveX, moveZ, aim: this.#aim, fire };
  }

  #keyDown(event: KeyboardEvent): void {
    if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!Object.values(KEYS).flat().includes(event.code)) return;
    if (KEYS.fire.includes(event.code)) {
      if (event.target instanceof HTMLButtonElement) return;
      this.#clickEndsMs = performance.now() + CLICK_MS;
    }
    event.preventDefault();
    this.#keys.add(event.code);
  }

  #press(event: PointerEvent, canvas: HTMLElement): void {
    const at = { x: event.clientX, y: event.clientY };
    if (event.pointerType === "touch") {
      this.mouse = undefined;
      const stick = at.x < canvas.clientWidth / 2 ? this.#walk : this.#gun;
      if (stick.pointer === undefined) stick.press(event.pointerId, at);
    } else if (event.button === 0) {
      this.mouse = at;
      this.#button = true;
      this.#clickEndsMs = performance.now() + CLICK_MS;
    }
  }

  #drag(event: PointerEvent): void {
    const at = { x: event.clientX, y: event.clientY };
    if (event.pointerType === "touch") return this.#stickOf(event)?.drag(at);
    this.mouse = at;
    // With a second button down, the first one's release arrives as a move.
    if (event.buttons % 2 === 0) this.#button = false;
  }

  #lift(event: PointerEvent): void {
    if (event.pointerType === "touch") this.#stickOf(event)?.release();
    else this.#button = false;
  }

  #stickOf({ pointerId }: PointerEvent): Stick | undefined {
    return [this.#walk, this.#gun].find((stick) => stick.pointer === pointerId);
  }

  #releaseAll(): void {
    this.#keys.clear();
    this.#button = false;
    this.#clickEndsMs = 0;
    this.#walk.release();
    this.#gun.release();
  }
}
