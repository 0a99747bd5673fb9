import type { Metrics, RecordingListing, RoomRow } from "../../wire/protocol/api_types.ts";
import { el, setText } from "../dom.ts";
import { Refused } from "../request.ts";
import { type Api, replayUrl } from "./api.ts";
import { AccountPanel } from "./account_panel.ts";
import { Charts } from "./charts.ts";
import { Inspector } from "./inspector.ts";
import { KeyedList } from "../keyed_list.ts";
import { RoomTable } from "./room_table.ts";
import { showCount, showSpan } from "../charts/units.ts";

import { QueueTable } from "./queue_table.ts";

const REFRESH_MS = 1000;
/** Listing recordings can make the server read its store, so it is done less often. */
const RECORDINGS_MS = 10_000;
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const STATUS_WORDS: Readonly<Record<Metrics["health"]["status"], string>> = {
  ok: "Healthy",
  overloaded: "Ticks are falling behind",
  degraded: "The store is failing",
  stopping: "Stopping",
};

/** Two of the statuses have more than one cause. */
function describeHealth({ status, store, ticks, players }: Metrics["health"]): string {
  if (status === "degraded" && store.ok && !players.ok) return "The player database is failing";
  if (status === "degraded" && store.ok) return "The onEvent hook has stalled";
  if (status === "overloaded" && ticks.ok) return "Clients are not reading";
  return STATUS_WORDS[status];
}

/** All that the operator sees once the token is accepted. It asks the server once a second. */
export class Dashboard {
  readonly element: HTMLElement;
  readonly #api: Api;
  readonly #signOut: (why: string) => void;
  readonly #status = el("span", { className: "status", role: "status" });
  readonly #summary = el("span", { className: "summary muted" });
  readonly #charts = new Charts();
  readonly #queues = new QueueTable();
  readonly #rooms = new RoomTable((room) => this.#inspect(room), () => this.#refreshSoon());
  readonly #recordings: KeyedList<RecordingListing>;
  readonly #refusals: KeyedList<[string, number]>;
  #inspector: Pick<Inspector, "element" | "refresh"> = {
    element: el(
      "p",
      { className: "panel inspector vacant muted" },
      "Choose a room to look inside.",
    ),
    refresh: () => Promise.resolve(),
  };
  #recordingsAtMs = -Infinity;
  #chartsAtMs = -Infinity;
  /** Cuts short the wait for the next refresh. */
  #wake = Promise.withResolvers<void>();

  constructor(api: Api, signOut: (why: string) => void) {
    this.#api = api;
    this.#signOut = signOut;
    const recordings = el("ul", { className: "recordings scroll" });
    const refusals = el("ul", { className: "refusals" });
    this.#recordings = new KeyedList(recordings, (it) => JSON.stringify(it), (it) => ({
      element: recordingRow(it),
    }));
    this.#refusals = new KeyedList(refusals, String, ([code, count]) => ({
      element: el("li", {}, el("code", {}, code), el("b", {}, showCount(count))),
    }));
    const panel = (title: string, list: Node): HTMLElement =>
      el(
        "section",
        { className: "panel", ariaLabel: title },
        el("header", {}, el("h2", {}, title)),
        list,
      );
    this.element = el(
      "main",
      {},
      el(
        "header",
        { className: "top" },
        el("img", { src: "icon.svg", alt: "", width: 28, height: 28 }),
        el("h1", {}, "tickwire"),
        this.#summary,
        this.#status,
        el("button", { className: "button", onclick: () => signOut("") }, "Sign out"),
      ),
      this.#charts.element,
      el(
        "div",
        { className: "columns" },
        this.#rooms.element,
        this.#inspector.element,
        this.#queues.element,
        new AccountPanel(api).element,
        panel("Recordings", recordings),
        panel("Refusals since the start", refusals),
      ),
    );
  }

  /** Keeps the board up to date, one round at a time, for as long as it is in the page. */
  async run(): Promise<void> {
    while (this.element.isConnected) {
      const wake = this.#wake = Promise.withResolvers<void>();
      if (!document.hidden) await this.#refresh().catch((error) => this.#fail(error));
      const timer = setTimeout(wake.resolve, REFRESH_MS);
      await wake.promise;
      clearTimeout(timer);
    }
  }

  #refreshSoon(): void {
    this.#wake.resolve();
  }

  async #refresh(): Promise<void> {
    const nowMs = performance.now();
    // A rate over the instant between two keystrokes would be noise.
    if (nowMs - this.#chartsAtMs > REFRESH_MS / 2) {
      this.#chartsAtMs = nowMs;
      this.#show(await this.#api.metrics());
    }
    this.#rooms.show(await this.#api.rooms(this.#rooms.search));
    await this.#inspector.refresh();
    if (nowMs - this.#recordingsAtMs < RECORDINGS_MS) return;
    this.#recordingsAtMs = nowMs;
    // Not awaited: a long search of the store must not stop the charts.
    this.#api.recordings().then(
      ({ recordings }) => this.#recordings.show(recordings),
      (error) => this.#fail(error),
    );
  }

  #show(metrics: Metrics): void {
    const { health: { status, connections }, uptimeMs, refusals } = metrics;
    this.#status.dataset.status = status;
    setText(this.#status, describeHealth(metrics.health));
    const facts = [
      location.host,
      `up ${showSpan(uptimeMs)}`,
      `${showCount(connections)} connected`,
    ];
    setText(this.#summary, facts.join(" · "));
    this.#charts.show(metrics);
    this.#queues.show(metrics);
    this.#refusals.show(Object.entries(refusals).sort((a, b) => b[1] - a[1]));
  }

  #fail(error: Error): void {
    if (!this.element.isConnected) return;
    if (error instanceof Refused && error.code === "unauthorized") {
      return this.#signOut(error.message);
    }
    this.#status.dataset.status = "unreachable";
    setText(this.#status, error instanceof Refused ? error.message : "The server is not answering");
  }

  #inspect(room: RoomRow): void {
    const inspector = new Inspector(this.#api, room, () => this.#refreshSoon());
    this.#inspector.element.replaceWith(inspector.element);
    this.#inspector = inspector;
    inspector.element.scrollIntoView({ block: "nearest" });
    this.#refreshSoon();
  }
}

function recordingRow(
  { id, game, room, phase, startedAtMs, durationMs, published }: RecordingListing,
): Element {
  const link = el(
    "a",
    { href: replayUrl(game, id) },
    el("span", {}, el("span", { className: "muted" }, `${game} / `), room),
    el(
      "small",
      { className: "muted" },
      phase === "live" && !published ? "unfinished" : WHEN.format(startedAtMs),
    ),
    el("small", {}, showSpan(durationMs)),
  );
  return el("li", {}, link);
}
