import type { LogLine } from "../../wire/protocol/playground_types.ts";
import { el, fill } from "../dom.ts";

const LINES_MAX = 200;

/** What has happened, the latest first. */
export class LogList {
  readonly element: HTMLElement;

  constructor(label: string) {
    this.element = el("ol", { className: "log scroll", ariaLabel: label, tabIndex: 0 });
  }

  add(lines: readonly LogLine[]): void {
    for (const { tick, type, text } of lines) {
      this.element.prepend(el("li", { className: type }, el("small", {}, String(tick)), text));
    }
    while (this.element.childElementCount > LINES_MAX) this.element.lastElementChild!.remove();
  }

  replace(lines: readonly LogLine[]): void {
    fill(this.element);
    this.add(lines);
  }
}
