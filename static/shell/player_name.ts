import { el } from "../dom.ts";

const NAME_LENGTH_MAX = 16;
const NAME_KEY = "tickwire:name";

/** The lobby's field, which holds the name. */
export const nameField: HTMLInputElement = newNameField();
try {
  nameField.value = localStorage.getItem(NAME_KEY) ?? "";
  nameField.oninput = () => localStorage.setItem(NAME_KEY, nameField.value);
} catch {
  // A browser that blocks cookies blocks storage too. The name then lasts as long as the page.
}

/** An empty field for a name. */
export function newNameField(): HTMLInputElement {
  return el("input", {
    className: "field",
    maxLength: NAME_LENGTH_MAX,
    placeholder: "Player",
    spellcheck: false,
  });
}

/** The name that the visitor has given, if any. */
export function playerName(): string | undefined {
  return nameField.value.trim() || undefined;
}

/** Keeps a name, as if it were typed in the lobby. */
export function setPlayerName(name: string): void {
  nameField.value = name;
  nameField.dispatchEvent(new Event("input"));
}
