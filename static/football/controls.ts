import type { GameSession } from "tickwire/client";
import type { Football } from "../../games/football/shared.ts";
import { el, isTyping } from "../dom.ts";
import { Stick } from "../stick.ts";

/** By `code`, so that the keys stay in the same place on every layout. */
const KEYS = {
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  forward: ["KeyW", "ArrowUp"],
  back: ["KeyS", "ArrowDown"],
  boost: ["ShiftLeft", "ShiftRight"],
  jump: ["Space"],
};

/** Drives by keys, or by a thumb stick and two buttons, until `signal` aborts. Gives what to lay over the canvas. */
export function takeControls(
  canvas: HTMLElement,
  session: GameSession<Football>,
  signal: AbortSignal,
): HTMLElement[] {
  const keys = new Set<string>(), stick = new Stick();
  const boost = el("button", { className: "button" }, "Boost"),
    jump = el("button", { className: "button" }, "Jump");
  let boostPointer: number | undefined;

  function on<Type extends keyof WindowEventMap>(
    type: Type,
    handle: (event: WindowEventMap[Type]) => void,
  ): void {
    addEventListener(type, (event) => {
      handle(event);
      const held = (codes: string[]): number => Number(codes.some((code) => keys.has(code)));
      const { x, y } = stick.tilt;
      session.setInput({
        // A thumb that only steers still wants to go.
        throttle: held(KEYS.forward) - held(KEYS.back) || (y > 0.5 ? -1 : Math.hypot(x, y)),
        steer: held(KEYS.right) - held(KEYS.left) || x,
        boost: held(KEYS.boost) > 0 || boostPointer !== undefined,
      });
    }, { signal });
  }

  on("keydown", (event) => {
    if (
      isTyping(event) || event.ctrlKey || event.metaKey ||
      !Object.values(KEYS).flat().includes(event.code)
    ) return;
    const isJump = KEYS.jump.includes(event.code);
    if (isJump && event.target instanceof HTMLButtonElement) return;
    event.preventDefault();
    keys.add(event.code);
    if (isJump && !event.repeat) session.act("jump");
  });
  on("keyup", ({ code }) => keys.delete(code));
  on("pointerdown", ({ target, pointerId, pointerType, clientX: x, clientY: y }) => {
    if (target === jump) session.act("jump");
    else if (target === boost) boostPointer = pointerId;
    else if (target === canvas && pointerType === "touch" && stick.pointer === undefined) {
      stick.press(pointerId, { x, y });
    }
  });
  on(
    "pointermove",
    ({ pointerId, clientX: x, clientY: y }) => pointerId === stick.pointer && stick.drag({ x, y }),
  );
  for (const type of ["pointerup", "pointercancel"] as const) {
    on(type, ({ pointerId }) => {
      if (pointerId === stick.pointer) stick.release();
      if (pointerId === boostPointer) boostPointer = undefined;
    });
  }
  on("contextmenu", (event) => event.target === boost && event.preventDefault());
  // A page that has lost focus never hears that a key came up.
  on("blur", () => {
    keys.clear();
    stick.release();
    boostPointer = undefined;
  });

  const kbd = (text: string): HTMLElement => el("kbd", {}, text);
  return [
    stick.element,
    el("div", { className: "pedals" }, boost, jump),
    el(
      "p",
      { className: "hint keys" },
      kbd("WASD"),
      " drive ",
      kbd("Shift"),
      " boost ",
      kbd("Space"),
      " jump",
    ),
    el("p", { className: "hint thumbs" }, "Drag anywhere to drive"),
  ];
}
