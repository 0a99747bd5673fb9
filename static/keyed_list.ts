/** An item's element, and how to bring it up to date. */
export interface ListRow<Item> {
  readonly element: Element;
  update?(item: Item): void;
}

/** Keeps one child for each item, so that a refresh costs nobody their focus, click or selection. */
export class KeyedList<Item> {
  readonly #parent: Element;
  readonly #keyOf: (item: Item) => string;
  readonly #make: (item: Item) => ListRow<Item>;
  #entries = new Map<string, ListRow<Item>>();

  constructor(parent: Element, keyOf: (item: Item) => string, make: (item: Item) => ListRow<Item>) {
    this.#parent = parent;
    this.#keyOf = keyOf;
    this.#make = make;
  }

  show(items: readonly Item[]): void {
    const old = this.#entries;
    this.#entries = new Map(items.map((item) => {
      const key = this.#keyOf(item);
      const entry = old.get(key) ?? this.#make(item);
      entry.update?.(item);
      return [key, entry];
    }));
    for (const [key, { element }] of old) if (!this.#entries.has(key)) element.remove();
    let next = this.#parent.firstElementChild;
    for (const { element } of this.#entries.values()) {
      if (element === next) next = next.nextElementSibling;
      else this.#parent.insertBefore(element, next);
    }
  }
}
