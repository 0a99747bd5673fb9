import { blendValue } from "../../../wire/schema/blend.ts";
import type { Layout } from "../../../wire/schema/layout.ts";
import { savedOwner, type SavedTables, savedValue } from "../../save/checkpoint.ts";
import type { EntityStore } from "./entity_store.ts";
import type { AnyRules } from "../../game/game.ts";
import { byId, type Table } from "./table.ts";
import type { Point } from "../../../wire/schema/fields.ts";

const REWIND_MAX_MS = 250;

type Copy = Readonly<Record<string, unknown>> & { readonly id: number };

/** The world as one player saw it. */
export interface PastView {
  all(kind: string): readonly Copy[];
  get(id: number, kind?: string): Copy | undefined;
  near(kind: string, centre: Point, radius: number): readonly Copy[];
}

/** The last few ticks of the entities, for lag compensation. */
export class LagHistory {
  /** Oldest first; the last is the end of the latest whole tick. */
  frames: readonly SavedTables[] = [];
  /** How far back any player may reach, whatever their client claims. */
  readonly maxMs: number;
  readonly #layout: Layout;
  readonly #entities: EntityStore;
  readonly #recorded: readonly Table[];

  constructor(
    layout: Layout,
    entities: EntityStore,
    setting: Exclude<AnyRules["lagCompensation"], false | undefined>,
  ) {
    const { maxMs = REWIND_MAX_MS, kinds = undefined } = setting === true ? {} : setting;
    this.maxMs = maxMs;
    this.#layout = layout;
    this.#entities = entities;
    this.#recorded = entities.tables.filter(({ kind }) =>
      // A client draws a shared kind at the tick that its input is for.
      kinds?.includes(kind.name) ?? (kind.placed && !kind.shared)
    );
  }

  record(): void {
    const depth = Math.ceil(this.maxMs / this.#layout.tickMs) + 1;
    this.frames = [...this.frames, this.#entities.save(this.#recorded)].slice(-depth);
  }

  /** Others as they were `delayMs` before the tick being run; the player's own as they are now. */
  seenBy(player: number, delayMs: number): PastView {
    const cache = new Map<string, readonly Copy[]>();
    const all = (kind: string): readonly Copy[] => {
      if (!cache.has(kind)) cache.set(kind, this.#rewind(kind, player, delayMs));
      return cache.get(kind)!;
    };
    return {
      all: (kind) => all(kind).slice(),
      get: (id, kind) =>
        (kind === undefined ? [...this.#layout.kinds.keys()] : [kind]).flatMap(all)
          .find((copy) => copy.id === id),
      near: (kind, centre, radius) =>
        all(kind).filter((copy) => {
          const { x, y, z = 0 } = copy as Copy & Point;
          const dx = x - centre.x, dy = y - centre.y, dz = z - (centre.z ?? 0);
          return dx * dx + dy * dy + dz * dz <= radius * radius;
        }),
    };
  }

  #rewind(name: string, player: number, delayMs: number): Copy[] {
    const kind = this.#layout.kinds.require(name);
    const ticksBack = Math.min(delayMs, this.maxMs) / this.#layout.tickMs;
    const last = this.frames.length - 1;
    const at = Math.max(0, Math.min(last, last + 1 - ticksBack));
    const before = ticksBack > 0 ? this.frames[Math.floor(at)]?.[name] : undefined;
    const after = this.frames[Math.ceil(at)]?.[name];
    const copies = this.#entities.tables[kind.index].rows
      .filter((row) => !before || row.owner === player)
      .map((row) => row.copy(kind.columns));

    let next = 0;
    before?.ids.forEach((id, index) => {
      const owner = savedOwner(before, index);
      if (owner === player) return;
      while (after && after.ids[next] < id) next++;
      const glides = after?.ids[next] === id && after.teleports[next] === before.teleports[index];
      const copy: Record<string, unknown> = { id, kind: name, owner };
      for (const column of kind.columns) {
        // A checkpoint from other code may lack the field.
        const [from, to] = [before.fields[column.name], glides && after.fields[column.name]];
        const value = from ? savedValue(from, index) : column.codec.initial;
        copy[column.name] = to ? blendValue(column, value, savedValue(to, next), at % 1) : value;
      }
      copies.push(copy);
    });
    // Frozen, so that hurting a copy by mistake is an error rather than a shot that does nothing.
    return copies.map((copy) => Object.freeze(copy) as Copy).sort(byId);
  }
}
