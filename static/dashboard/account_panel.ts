import { el, fill, saveFile, setText } from "../dom.ts";
import type { Api } from "./api.ts";
import { confirmed } from "./confirm.ts";
import type { AccountInfo } from "../../wire/protocol/api_types.ts";

const HOUR_MS = 3_600_000;
const BAN_LENGTHS = {
  "For an hour": HOUR_MS,
  "For a day": 24 * HOUR_MS,
  "For a week": 168 * HOUR_MS,
  "For ever": null,
};

/** Finds accounts, and kicks, bans, exports or deletes them. */
export class AccountPanel {
  readonly element: HTMLElement;
  readonly #search = el("input", {
    className: "field",
    type: "search",
    placeholder: "An account's id or name",
    ariaLabel: "Find an account",
    required: true,
  });
  readonly #notice = el(
    "p",
    { className: "muted", role: "status" },
    "Search by a whole id or name.",
  );
  readonly #list = el("ul");

  constructor(private readonly api: Api) {
    const onsubmit = (event: Event): void => {
      event.preventDefault();
      this.#report(() => Promise.resolve(undefined));
    };
    this.element = el(
      "section",
      { className: "panel accounts", ariaLabel: "Accounts" },
      el(
        "header",
        {},
        el("h2", {}, "Accounts"),
        el("form", { onsubmit }, this.#search, el("button", { className: "button" }, "Find")),
      ),
      this.#notice,
      this.#list,
    );
  }

  /** Does something, lists the accounts as they then are, and says what happened. */
  async #report(work: () => Promise<string | undefined>): Promise<void> {
    try {
      const done = await work();
      const { accounts } = await this.api.findAccounts(this.#search.value);
      fill(this.#list, ...accounts.map((account) => this.#row(account)));
      setText(
        this.#notice,
        done ?? (accounts.length > 0 ? "" : "Nothing is stored under that id or name."),
      );
    } catch (error) {
      setText(this.#notice, (error as Error).message);
    }
  }

  #row({ id, name, linkedTo, ban }: AccountInfo): HTMLElement {
    const { api } = this, who = name ?? id;
    const button = (caption: string, work: () => Promise<string | undefined>): HTMLElement =>
      el("button", {
        className: "button",
        ariaLabel: `${caption} ${who}`,
        onclick: () => this.#report(work),
      }, caption);
    const order = (
      caption: string,
      action: "kick" | "delete",
      effect: string,
      done: string,
    ): HTMLElement =>
      button(
        caption,
        async () =>
          await confirmed(caption, who, effect)
            ? api.actOnAccount(id, action).then(() => done)
            : undefined,
      );
    const until = ban?.untilMs ? ` until ${new Date(ban.untilMs).toLocaleString()}` : "";
    return el(
      "li",
      {},
      el(
        "div",
        {},
        el("bdi", {}, name ?? "(no name)"),
        el("code", { className: "muted" }, id),
        linkedTo !== null && el("small", { className: "muted" }, `Now the account ${linkedTo}`),
        ban && el("small", { className: "caution" }, `Banned${until}: ${ban.reason}`),
      ),
      order("Kick", "kick", "They lose their seats, and may come back.", `${who} was kicked.`),
      ban
        ? button("Unban", () => api.actOnAccount(id, "unban").then(() => `${who} may play again.`))
        : button("Ban", () => this.#ban(id, who)),
      button("Export", () => this.#export(id)),
      order(
        "Delete",
        "delete",
        "Their name, profiles and scores are gone for good.",
        `The data of ${who} was deleted.`,
      ),
    );
  }

  async #ban(id: string, who: string): Promise<string | undefined> {
    const reason = el("input", {
      className: "field",
      placeholder: "The reason that they are told",
      ariaLabel: "Reason",
      maxLength: 200,
      required: true,
    });
    const length = el(
      "select",
      { className: "field", ariaLabel: "Length" },
      ...Object.keys(BAN_LENGTHS).map((it) => el("option", {}, it)),
    );
    if (
      !await confirmed(
        "Ban",
        who,
        "They lose their seats, and are kept out.",
        el("div", { className: "ban" }, reason, length),
      )
    ) return undefined;
    const lengthMs = Object.values(BAN_LENGTHS)[length.selectedIndex];
    await this.api.actOnAccount(id, "ban", {
      reason: reason.value,
      untilMs: lengthMs && Date.now() + lengthMs,
    });
    return `${who} is banned.`;
  }

  async #export(id: string): Promise<undefined> {
    const text = JSON.stringify(await this.api.exportAccount(id), null, 2);
    saveFile("account.json", new Blob([text], { type: "application/json" }));
  }
}
