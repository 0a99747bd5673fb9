import type { EntityObject } from "./replicated_entity.ts";

/** Entities by id, with lists by kind that are worked out again only when an entity comes or goes. */
export class EntitySet {
  readonly entities = new Map<number, EntityObject>();
  player: number | null = null;
  readonly #all = new Map<string, readonly EntityObject[]>();
  readonly #owned = new Map<string, readonly EntityObject[]>();

  /** A copy, as from `owned`, so that a caller who sorts it does not reorder the next one. */
  all(kind: string): readonly EntityObject[] {
    let list = this.#all.get(kind);
    if (!list) {
      list = [...this.entities.values()].filter((entity) => entity.kind === kind);
      this.#all.set(kind, list = list.toSorted(byAge));
    }
    return list.slice();
  }

  owned(kind: string): readonly EntityObject[] {
    let list = this.#owned.get(kind);
    if (!list) {
      list = this.all(kind).filter(({ owner }) => owner !== null && owner === this.player);
      this.#owned.set(kind, list);
    }
    return list.slice();
  }

  add(entity: EntityObject): void {
    this.entities.set(entity.id, entity);
    this.#changed(entity);
  }

  delete(entity: EntityObject): void {
    if (this.entities.get(entity.id) !== entity) return;
    this.entities.delete(entity.id);
    this.#changed(entity);
  }

  clear(): void {
    for (const map of [this.entities, this.#all, this.#owned]) map.clear();
  }

  #changed({ kind }: EntityObject): void {
    this.#all.delete(kind);
    this.#owned.delete(kind);
  }
}

/** Orders entities oldest first. A predicted spawn has a negative id, and is the newest of all. */
export function byAge({ id: a }: { id: number }, { id: b }: { id: number }): number {
  return a > 0 && b > 0 ? a - b : b - a;
}
