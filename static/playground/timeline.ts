import type { Moment, Report } from "../../wire/protocol/playground_types.ts";
import { showCount } from "../charts/units.ts";
import { el, setText } from "../dom.ts";
import type { Send } from "./room_page.ts";

/** The controls of a room's time: pause, step, go back in its recording, and save a moment as a test. */
export class Timeline {
  readonly element: HTMLElement;
  readonly #pause: HTMLButtonElement;
  readonly #slider = el("input", { type: "range", min: "1", max: "1", ariaLabel: "Tick" });
  readonly #position = el("span", { className: "position", role: "timer" });
  #paused = false;
  #lastTick = 1;
  /** The tick of the recording that is wanted, unless the present is on show. */
  #wanted: number | undefined;
  /** The tick that the server is being asked for. It is asked for one at a time. */
  #asked: number | undefined;

  /** `onPresent` is told when the past is no longer on show. */
  constructor(
    title: string,
    private live: boolean,
    runner: "deno" | "vitest",
    private readonly send: Send,
    private readonly onPresent: () => void,
  ) {
    const button = (caption: string, onclick: () => void): HTMLButtonElement =>
      el("button", { className: "button", onclick }, caption);
    this.#pause = button("Pause", () => {
      this.#seek(Infinity);
      send({ type: "pause", paused: !this.#paused });
    });
    this.#pause.hidden = !live;
    this.#slider.oninput = () => this.#seek(this.#slider.valueAsNumber);
    this.element = el(
      "section",
      { className: "panel timeline", ariaLabel: "Time" },
      el("h2", {}, title),
      this.#pause,
      button("Back", () => this.#seek(this.#tick - 1)),
      button("Step", () => this.isPresent ? send({ type: "step" }) : this.#seek(this.#tick + 1)),
      this.#slider,
      this.#position,
      button("Save as a test", () => send({ type: "save_test", tick: this.#tick, runner })),
    );
  }

  get isPresent(): boolean {
    return this.live && this.#wanted === undefined;
  }

  get #tick(): number {
    return this.#wanted ?? this.#lastTick;
  }

  /** The room has ended, and its last moment follows. */
  end(): void {
    this.live = false;
    this.#pause.hidden = true;
    this.#wanted = this.#asked = undefined;
  }

  showReport({ tick, paused }: Report): void {
    this.#paused = paused;
    this.#lastTick = tick;
    setText(this.#pause, paused ? "Resume" : "Pause");
    this.#draw();
  }

  showMoment({ tick, firstTick, lastTick }: Moment): void {
    if (!this.live) this.#lastTick = lastTick;
    this.#slider.min = String(firstTick);
    const isWanted = this.#wanted === this.#asked;
    this.#asked = undefined;
    if (this.isPresent) return;
    if (isWanted) this.#wanted = tick;
    else this.#seek(this.#wanted!);
    this.#draw();
  }

  seekFailed(): void {
    this.#asked = undefined;
    if (this.live) this.#seek(Infinity);
  }

  #seek(tick: number): void {
    if (this.live && tick >= this.#lastTick) {
      this.#wanted = undefined;
      this.onPresent();
    } else {
      if (this.isPresent) this.send({ type: "pause", paused: true });
      this.#wanted = Math.max(1, Math.min(this.#lastTick, tick));
      if (this.#asked === undefined) this.send({ type: "seek", tick: this.#asked = this.#wanted });
    }
    this.#draw();
  }

  #draw(): void {
    this.#slider.max = String(this.#lastTick);
    this.#slider.value = String(this.#tick);
    const of = this.isPresent ? "" : ` of ${showCount(this.#lastTick)}`;
    setText(this.#position, `tick ${showCount(this.#tick)}${of}${this.live ? "" : ", ended"}`);
  }
}
