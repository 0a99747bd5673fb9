/** A child of an element. Strings become text, never markup; the rest are left out. */
export type Child = Node | string | false | null | undefined;

/** What {@link el} sets on an element: its own properties, less those that parse markup. */
export type Properties<E> = Partial<Omit<E, "innerHTML" | "outerHTML" | "style">>;

/** Makes an element, as in `el("button", { className: "button", onclick: play }, "Play")`. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Properties<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

/** Replaces an element's children. */
export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => child !== false && child != null));
}

/** Sets an element's text, and spares the layout when it is the same. For use on every frame. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Whether a key belongs to a form control or a dialog, and so should not steer a game. */
export function isTyping(event: KeyboardEvent): boolean {
  return event.target instanceof Element &&
    event.target.closest("input, textarea, select, dialog") !== null;
}

/** Adds a view's own style sheet to the page, once. `path` is from the page folder's root. */
export function useStyles(path: string): void {
  // The folder is also served under /dashboard/.
  const href = new URL(`.${path}`, location.href).href;
  if ([...document.querySelectorAll("link")].some((link) => link.href === href)) return;
  document.head.append(el("link", { rel: "stylesheet", href }));
}

/** The server's address, with a last slash. It may be under a proxy's prefix, and this folder under one of its own. */
export function serverUrl(): URL {
  return new URL(new URL(".", location.href).href.replace(/(dashboard|playground)\/$/, ""));
}

/** Has the browser download a file. */
export function saveFile(name: string, contents: Blob): void {
  const href = URL.createObjectURL(contents);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
