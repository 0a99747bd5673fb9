/**
 * The operator's page: a form for the admin token, then the board.
 *
 * @module
 */
import { el, fill, setText } from "../dom.ts";
import { adminToken, keepAdminToken } from "../replay/api.ts";
import { Api } from "./api.ts";
import { Dashboard } from "./dashboard.ts";

function remember(token: string): void {
  try {
    keepAdminToken(token);
  } catch {
    // The browser forbids storage, so the token lasts as long as the page.
  }
}

function showBoard(token: string): void {
  const board = new Dashboard(new Api(token), showSignIn);
  remember(token);
  fill(document.body, board.element);
  board.run();
}

function showSignIn(why: string): void {
  remember("");
  const problem = el("p", { className: "problem", role: "alert" }, why);
  // It has no name, so no submission could put it in a URL.
  const field = el("input", {
    className: "field",
    type: "password",
    autocomplete: "current-password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    placeholder: "Admin token",
    ariaLabel: "Admin token",
  });
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    const token = field.value.trim();
    new Api(token).metrics()
      .then(() => showBoard(token), (error) => setText(problem, error.message));
  };
  fill(
    document.body,
    el(
      "form",
      { className: "panel notice", onsubmit },
      el("img", { src: "icon.svg", alt: "", width: 44, height: 44 }),
      el("h1", {}, "Dashboard"),
      el("p", {}, "Give this server's admin token. It is kept until you close the tab."),
      field,
      el("button", { className: "button primary" }, "Sign in"),
      problem,
    ),
  );
  field.focus();
}

const kept = adminToken();
if (kept) showBoard(kept);
else showSignIn("");
