import type { GameSession } from "tickwire/client";
import { isTyping } from "../dom.ts";
import { Stick } from "../stick.ts";

/** Each key's push: to the right of the screen, and toward the viewer. */
const KEYS: Record<string, readonly [number, number] | undefined> = {
  KeyW: [0, -1],
  KeyA: [-1, 0],
  KeyS: [0, 1],
  KeyD: [1, 0],
  ArrowUp: [0, -1],
  ArrowLeft: [-1, 0],
  ArrowDown: [0, 1],
  ArrowRight: [1, 0],
};

/** Whether a game's input has the axes `moveX` and `moveZ`, or one of them. A 2D game has `moveY`. */
export function isSteerable(session: GameSession): boolean {
  return axesOf(session).length > 0;
}

function axesOf({ schema }: GameSession): ("moveX" | "moveY" | "moveZ")[] {
  return (["moveX", isFlat(schema) ? "moveY" : "moveZ"] as const).filter((axis) =>
    schema.input[axis]?.type === "range"
  );
}

/** Whether a game is 2D, so that its x and y are to lie on the ground. */
export function isFlat({ entities }: GameSession["schema"]): boolean {
  return Object.values(entities).some(({ x }) => x?.type === "position" && x.axes === 2);
}

/** Steers by the keyboard, or a thumb in `container`, until `signal` aborts. `heading` is the camera's angle round y. */
export function steer(
  session: GameSession,
  container: HTMLElement,
  heading: () => number,
  signal: AbortSignal,
): void {
  const held = new Set<string>(), stick = new Stick();
  container.append(stick.element);

  function send(): void {
    let { x: right, y: near } = stick.tilt;
    for (const code of held) {
      right += KEYS[code]![0];
      near += KEYS[code]![1];
    }
    const length = Math.max(1, Math.hypot(right, near));
    const [cos, sin] = [Math.cos(heading()) / length, Math.sin(heading()) / length];
    const moveZ = near * cos - right * sin,
      move = { moveX: right * cos + near * sin, moveY: moveZ, moveZ };
    session.setInput(Object.fromEntries(axesOf(session).map((axis) => [axis, move[axis]])));
  }

  addEventListener("keydown", (event) => {
    if (!KEYS[event.code] || isTyping(event) || event.ctrlKey || event.metaKey) return;
    held.add(event.code);
    send();
  }, { signal });
  addEventListener("keyup", (event) => held.delete(event.code) && send(), { signal });
  const touch = (event: PointerEvent): void => {
    const { type, pointerId, pointerType, target, clientX: x, clientY: y } = event;
    const starts = type === "pointerdown" && stick.pointer === undefined &&
      pointerType === "touch" && target instanceof HTMLCanvasElement;
    if (starts) stick.press(pointerId, { x, y });
    else if (pointerId !== stick.pointer) return;
    else if (type === "pointermove") stick.drag({ x, y });
    else stick.release();
    // The first finger is the stick's, and the camera's controls get any others.
    event.stopPropagation();
    send();
  };
  for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"] as const) {
    container.addEventListener(type, touch, { signal, capture: true });
  }
  // A key that is let go in another window sends no event here.
  addEventListener("blur", () => {
    held.clear();
    send();
  }, { signal });
}
