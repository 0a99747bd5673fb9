import type { Topic } from "../../games/galaxy/shared.ts";

/** Each topic's red, green and blue, from 0 to 1, as they appear on screen. */
export const COLOURS: Readonly<Record<Topic, readonly [number, number, number]>> = {
  self: [1, 0.72, 0.38],
  places: [0.2, 0.82, 0.92],
  people: [1, 0.36, 0.6],
  ideas: [0.28, 0.52, 1],
  dreams: [0.66, 0.42, 1],
};

/** Gives an element a topic's colour, as the CSS variable `--topic`. */
export function tinted<E extends HTMLElement>(element: E, topic: Topic): E {
  element.style.setProperty("--topic", `rgb(${COLOURS[topic].map((part) => 255 * part)})`);
  return element;
}
