import type {
  ClientSpec,
  GameForms,
  Moment,
  PlaygroundMessage,
  PlaygroundRequest,
  Report,
} from "../../wire/protocol/playground_types.ts";
import { el, fill } from "../dom.ts";
import { ClientCard } from "./client_card.ts";
import { Costs } from "./costs.ts";
import { callForm, jsonControl } from "./field_controls.ts";
import { LogList } from "./log_list.ts";
import { MomentView } from "./moment_view.ts";
import { firstClients, keep, keptOf, newClient } from "./roster.ts";
import { Timeline } from "./timeline.ts";
import { areaOf, WorldPanel } from "./world_panel.ts";

export type Send = (request: PlaygroundRequest) => void;

type Opened = Extract<PlaygroundMessage, { type: "opened" }>;

const CLIENTS_MAX = 8;

/** One room: the truth beside its clients while it runs, and any moment of its recording. */
export class RoomPage {
  readonly element: HTMLElement;
  readonly recording: string;
  readonly #timeline: Timeline;
  readonly #costs: Costs;
  readonly #truth = new WorldPanel();
  readonly #log = new LogList("What has happened");
  readonly #cards = new Map<number, ClientCard>();
  readonly #adder: HTMLElement;
  readonly #present: HTMLElement;
  readonly #past = new MomentView();
  readonly #transfers = el("p", { className: "panel alert" });
  #lastClient = 0;
  #paused = false;

  constructor(
    private readonly opened: Opened,
    private readonly forms: GameForms,
    runner: "deno" | "vitest",
    isNew: boolean,
    private readonly send: Send,
  ) {
    const { game, room, live, recording } = opened;
    this.recording = recording;
    this.#costs = new Costs(forms.tickRate > 0);
    this.#timeline = new Timeline(
      `${game} / ${room}`,
      live,
      runner,
      send,
      () => this.#turnTo(true),
    );
    this.#adder = this.#addForm();
    const commands = Object.entries(forms.commands).map(([name, fields]) =>
      callForm(name, fields, (data) => send({ type: "command", name, data }))
    );
    const truth = el(
      "section",
      { className: "panel card truth", ariaLabel: "The truth" },
      el(
        "header",
        {},
        el("h2", {}, "The truth"),
        el("span", { className: "muted" }, "on the server"),
      ),
      this.#truth.element,
      commands.length > 0 && el("div", { className: "calls" }, ...commands),
      this.#log.element,
    );
    this.#present = el(
      "div",
      { className: "sections", hidden: !live },
      this.#costs.summary,
      el("div", { className: "cards" }, truth, this.#adder),
      this.#costs.details,
    );
    this.element = el(
      "div",
      { className: "sections" },
      this.#timeline.element,
      this.#transfers,
      this.#present,
      this.#past.element,
    );
    if (!live) return;
    const { clients, paused = false } = keptOf(game, room) ??
      { clients: firstClients(forms, isNew) };
    this.#paused = paused;
    if (paused) send({ type: "pause", paused });
    for (const spec of clients) this.#add(spec);
  }

  update(message: Report | Moment): void {
    if (message.type === "moment") {
      this.#timeline.showMoment(message);
      if (this.#timeline.isPresent) return;
      this.#turnTo(false);
      return this.#past.show(message);
    }
    const area = areaOf(message.truth);
    if (message.paused !== this.#paused) {
      this.#paused = message.paused;
      this.#keep();
    }
    this.#timeline.showReport(message);
    this.#costs.show(message);
    this.#truth.show(message.truth, area);
    this.#log.add(message.log);
    for (const report of message.clients) this.#cards.get(report.client)?.show(report, area);
    this.#offerTransfers();
  }

  end(): void {
    this.#timeline.end();
  }

  seekFailed(): void {
    this.#timeline.seekFailed();
  }

  #turnTo(present: boolean): void {
    this.#present.hidden = !present;
    this.#past.element.hidden = present;
  }

  get #specs(): ClientSpec[] {
    return [...this.#cards.values()].map(({ spec }) => spec);
  }

  #keep(): void {
    keep(this.opened.game, this.opened.room, { clients: this.#specs, paused: this.#paused });
  }

  #add(spec: ClientSpec): void {
    const client = ++this.#lastClient;
    const changed = (): void => {
      this.#keep();
      this.#adder.hidden = this.#cards.size >= CLIENTS_MAX;
    };
    const join = (): void => this.send({ type: "add", client, spec: card.spec });
    const card = new ClientCard(spec, this.forms, {
      changed,
      join,
      send: (request) => this.send({ ...request, client }),
      remove: () => {
        this.send({ type: "remove", client });
        this.#cards.delete(client);
        card.element.remove();
        changed();
      },
    });
    this.#cards.set(client, card);
    this.#adder.before(card.element);
    changed();
    join();
  }

  #addForm(): HTMLElement {
    const auth = jsonControl('{"user":"ada"}');
    const onsubmit = (event: SubmitEvent): void => {
      event.preventDefault();
      const role = (event.submitter as HTMLButtonElement).value as ClientSpec["role"];
      this.#add({ ...newClient(this.forms, role, this.#specs), auth: auth.read() });
    };
    const buttons = ["player", "guest", "spectator"].map((value) =>
      el("button", { className: "button", value }, `Add a ${value}`)
    );
    return el(
      "form",
      { className: "panel card adder", ariaLabel: "Add a client", onsubmit },
      el("div", { className: "calls" }, ...buttons),
      el(
        "label",
        { className: "muted" },
        this.forms.accounts === "required"
          ? "auth, from which your authenticate hook names an account"
          : "auth, if your authenticate hook reads it",
        auth.element,
      ),
    );
  }

  /** Clients that the rules have sent to another room can be followed there, with their new seats. */
  #offerTransfers(): void {
    const sent = [...this.#cards.values()].filter(({ transfer }) => transfer);
    const rooms = Map.groupBy(sent, ({ transfer }) => `${transfer!.game} / ${transfer!.room}`);
    const links = [...rooms].map(([name, cards]) => {
      const { game, room } = cards[0].transfer!;
      const specs = cards.map(({ spec, transfer }) => ({ ...spec, token: transfer!.token }));
      const onclick = (): void => keep(game, room, { clients: specs });
      const who = specs.map((it) => it.name).join(" and ");
      return el(
        "a",
        { href: `?${new URLSearchParams({ game, room })}`, onclick },
        `Follow ${who} to ${name}`,
      );
    });
    const text = links.map((it) => it.textContent).join("");
    if (text !== this.#transfers.textContent) fill(this.#transfers, ...links);
  }
}
