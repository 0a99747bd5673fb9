import { el, fill, setText } from "../dom.ts";
import { keepAdminToken } from "../replay/api.ts";
import { Api } from "./api.ts";

function remember(token: string): void {
  try {
    keepAdminToken(token);
  } catch {
    // The browser forbids storage, so the token lasts as long as the page.
  }
}

/** Fills the page with a form, and gives the admin token once the server has accepted it. */
export function askForToken(title: string, why = ""): Promise<string> {
  const { promise, resolve } = Promise.withResolvers<string>();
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
      .then(() => (remember(token), resolve(token)), (error) => setText(problem, error.message));
  };
  fill(
    document.body,
    el(
      "form",
      { className: "panel notice", onsubmit },
      el("img", { src: "icon.svg", alt: "", width: 44, height: 44 }),
      el("h1", {}, title),
      el("p", {}, "Give this server's admin token. It is kept until you close the tab."),
      field,
      el("button", { className: "button primary" }, "Sign in"),
      problem,
    ),
  );
  field.focus();
  return promise;
}
