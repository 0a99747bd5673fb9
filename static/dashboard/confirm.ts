import { el } from "../dom.ts";

/** Asks before something that cannot be undone. Resolves with whether the operator agreed. */
export function confirmed(
  verb: string,
  what: string,
  effect: string,
  field?: Node,
): Promise<boolean> {
  const cancel = el("button", { className: "button", type: "button" }, "Cancel");
  const agree = el("button", { className: "button danger", value: "yes" }, verb);
  const form = el(
    "form",
    { method: "dialog" },
    el("h2", {}, `${verb} ${what}?`),
    el("p", { className: "muted" }, effect),
    field,
    el("div", { className: "actions" }, cancel, agree),
  );
  const dialog = document.body.appendChild(el("dialog", { className: "panel" }, form));
  cancel.onclick = () => dialog.close();
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
