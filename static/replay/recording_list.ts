import type { RecordingListing } from "../../wire/protocol/api_types.ts";
import { el, useStyles } from "../dom.ts";
import { KeyedList } from "../keyed_list.ts";
import { viewOf } from "../views.ts";
import { fetchRecordings } from "./api.ts";

const NONE = "No finished matches yet. Play or watch one to its end, and it appears here.";
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A length of time as `m:ss`. */
export function showTime(timeMs: number): string {
  const seconds = Math.max(0, Math.floor(timeMs / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** A list of recordings, each a link to its replay. The lobby and the replay page both have one. */
export class RecordingList {
  readonly element: HTMLElement = el("ul", { className: "shelf", ariaLabel: "Recordings" });
  readonly #shownMax: number;
  readonly #rows = new KeyedList<RecordingListing | null>(
    this.element,
    (it) => JSON.stringify(it),
    (it) => ({ element: it ? row(it) : el("li", { className: "muted" }, NONE) }),
  );

  constructor(shownMax: number) {
    useStyles("/replay/recording_list.css");
    this.#shownMax = shownMax;
  }

  /** Rejects if the list cannot be had. */
  async refresh(adminToken?: string): Promise<void> {
    const recordings = (await fetchRecordings(adminToken)).slice(0, this.#shownMax);
    this.#rows.show(recordings.length > 0 ? recordings : [null]);
  }
}

function row(recording: RecordingListing): HTMLElement {
  const { id, game, room, phase, startedAtMs, durationMs, published } = recording;
  const ofLiveRoom = published ? "Finished match" : "Still being played";
  const detail = phase === "live" ? ofLiveRoom : WHEN.format(startedAtMs);
  return el(
    "li",
    {},
    el(
      "a",
      { href: `replay.html?${new URLSearchParams({ game, id })}` },
      el("b", {}, `${viewOf(game).title} / ${room}`),
      el("small", { className: "muted" }, detail, !published && " · not published"),
      el("time", {}, showTime(durationMs)),
    ),
  );
}
