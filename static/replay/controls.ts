import type { PlaybackStatus } from "../../wire/protocol/api_types.ts";
import { el, fill, isTyping, setText } from "../dom.ts";
import { showTime } from "./recording_list.ts";
import type { ReplayClient } from "./replay_client.ts";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const SKIP_MS = 5000;
/** After a seek, the thumb stays where it was put for this long, while the server gets there. */
const HOLD_MS = 400;
const MARK_GAPS_MS = [1, 5, 15, 30, 60, 120, 300, 900, 3600].map((seconds) => seconds * 1000);
const MARKS_MAX = 10;
const ALL_SEEING = "all";

/** A replay's timeline and controls, along the bottom of the window. */
export class ReplayControls {
  readonly element: HTMLElement;
  readonly #replay: ReplayClient;
  readonly #play = el("button", { className: "button primary play", title: "Space" });
  readonly #timeline = el("input", { type: "range", step: "any", ariaLabel: "Timeline" });
  readonly #marks = el("div", { className: "marks", ariaHidden: "true" });
  readonly #hover = el("span", { className: "hover" });
  readonly #time = el("b");
  readonly #length = el("span", { className: "muted" });
  readonly #tick = el("span", { className: "muted tick" });
  readonly #eyes = el("select", { className: "field", ariaLabel: "View" });
  readonly #speeds: HTMLButtonElement[];
  #heldUntilMs = 0;
  #roster = "";

  constructor(replay: ReplayClient) {
    this.#replay = replay;
    this.#speeds = SPEEDS.map((speed) =>
      el("button", { onclick: () => replay.send({ speed }) }, `${speed}×`)
    );
    this.#play.onclick = () => this.#toggle();
    this.#timeline.oninput = () => this.#seek(this.#timeline.valueAsNumber);
    this.#timeline.onpointermove = ({ offsetX }) => this.#point(offsetX);
    this.#eyes.onchange = () => {
      const { value } = this.#eyes;
      replay.send({ eyes: value === ALL_SEEING ? null : Number(value) });
    };
    const step = (ariaLabel: string, title: string, by: number): HTMLElement => {
      const className = `button step ${by < 0 ? "back" : "on"}`;
      return el("button", { className, ariaLabel, title, onclick: () => this.#step(by) });
    };
    this.element = el(
      "footer",
      { className: "deck", hidden: true },
      el("div", { className: "timeline" }, this.#timeline, this.#marks, this.#hover),
      el(
        "div",
        { className: "controls" },
        step("Previous tick", "Previous tick (,)", -1),
        this.#play,
        step("Next tick", "Next tick (.)", 1),
        el("p", { className: "clock" }, this.#time, this.#length, this.#tick),
        el("div", { className: "speeds", role: "group", ariaLabel: "Speed" }, ...this.#speeds),
        this.#eyes,
      ),
    );
    // Before the game's view, which would take these keys for a player's.
    addEventListener("keydown", (event) => this.#press(event), { capture: true });
  }

  show({ startMs, endMs, paused, ended, speed, eyes, players, tick }: PlaybackStatus): void {
    if (this.element.hidden) this.#lay(startMs, endMs);
    this.#play.ariaLabel = ended ? "Play again" : paused ? "Play" : "Pause";
    this.#play.dataset.paused = String(paused);
    this.#speeds.forEach((button, at) => button.ariaPressed = String(SPEEDS[at] === speed));
    setText(this.#tick, `tick ${tick}`);

    const seats = players.map(({ player, name }) => [String(player), `Eyes of ${name}`]);
    if (eyes !== null && !players.some(({ player }) => player === eyes)) {
      seats.push([String(eyes), `Seat ${eyes} (empty)`]);
    }
    const roster = JSON.stringify([eyes, seats]);
    if (roster === this.#roster) return;
    this.#roster = roster;
    const choices = [[ALL_SEEING, "All-seeing"], ...seats];
    fill(this.#eyes, ...choices.map(([value, text]) => el("option", { value }, text)));
    this.#eyes.value = String(eyes ?? ALL_SEEING);
  }

  #lay(startMs: number, endMs: number): void {
    const lengthMs = endMs - startMs;
    this.element.hidden = false;
    this.#timeline.min = String(startMs);
    this.#timeline.max = String(endMs);
    setText(this.#length, ` / ${showTime(lengthMs)}`);
    const gapMs = MARK_GAPS_MS.find((it) => lengthMs / it <= MARKS_MAX) ?? lengthMs / MARKS_MAX;
    for (let atMs = gapMs; atMs < 0.98 * lengthMs; atMs += gapMs) {
      const mark = el("span", {}, showTime(atMs));
      mark.style.left = `${100 * atMs / lengthMs}%`;
      this.#marks.append(mark);
    }
    const draw = (): void => {
      if (performance.now() > this.#heldUntilMs) this.#timeline.valueAsNumber = this.#replay.timeMs;
      const intoMs = this.#timeline.valueAsNumber - startMs;
      this.#timeline.style.setProperty("--played", `${100 * intoMs / (lengthMs || 1)}%`);
      setText(this.#time, this.#timeline.ariaValueText = showTime(intoMs));
      requestAnimationFrame(draw);
    };
    draw();
  }

  #point(offsetX: number): void {
    const { startMs, endMs } = this.#replay.status!;
    const share = Math.max(0, Math.min(1, offsetX / this.#timeline.clientWidth));
    this.#hover.style.left = `${100 * share}%`;
    setText(this.#hover, showTime(share * (endMs - startMs)));
  }

  #toggle(): void {
    const { paused, ended } = this.#replay.status!;
    this.#replay.send(ended ? { timeMs: 0, paused: false } : { paused: !paused });
  }

  #seek(timeMs: number): void {
    this.#timeline.valueAsNumber = timeMs;
    this.#heldUntilMs = performance.now() + HOLD_MS;
    // The slider rounds its last digit, and would stop one tick short of the end.
    this.#replay.send({ timeMs: Math.max(0, timeMs + 0.001) });
  }

  #step(by: number): void {
    this.#replay.send({ paused: true, tick: Math.max(0, this.#replay.status!.tick + by) });
  }

  #press(event: KeyboardEvent): void {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    if (this.element.hidden || ctrlKey || metaKey || altKey) return;
    if (isTyping(event) && target !== this.#timeline) return;
    if (key === " " && target instanceof HTMLButtonElement) return event.stopPropagation();
    if (key === " ") this.#toggle();
    else if (key === "ArrowLeft") this.#seek(this.#timeline.valueAsNumber - SKIP_MS);
    else if (key === "ArrowRight") this.#seek(this.#timeline.valueAsNumber + SKIP_MS);
    else if (key === "," || key === ".") this.#step(key === "," ? -1 : 1);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }
}
