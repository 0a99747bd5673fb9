import type { BitWriter } from "../../wire/bits.ts";
import { namedEntities } from "../../wire/encoding/field_edits.ts";
import {
  InputSchedule,
  roundedColumns,
  SingleFloats,
  writePlay,
} from "../../wire/encoding/shared_section.ts";
import { sameJson } from "../../wire/json.ts";
import type { Data } from "../../wire/schema/codec.ts";
import type { Quat } from "../../wire/schema/fields.ts";
import type { Row } from "../../wire/schema/row.ts";
import type { ActionEntry } from "../save/journal.ts";
import { byId } from "../sim/entities/table.ts";
import type { Seat, WorldState } from "../sim/world_state.ts";
import type { InputBuffer } from "../tick/input_buffer.ts";

/** What a viewer's sight allows. */
interface Seen {
  sees(id: number): boolean;
}

/** The part of a broadcast that a feed is written from. */
interface Source {
  readonly worldState: WorldState;
  readonly holder: { readonly id: number } | null;
  readonly buffers: ReadonlyMap<number, InputBuffer>;
}

/**
 * What one player's client has been told for shared prediction: the exact numbers of the shared
 * entities that it sees, and what their owners hold down and are about to do.
 */
export class SharedFeed {
  /** By entity. */
  #numbers = new Map<number, SingleFloats>();
  readonly #inputs = new InputSchedule();
  readonly #forwarded = new WeakSet<ActionEntry>();

  /** The layout is in wire/encoding/shared_section.ts. */
  write(out: BitWriter, appliedAction: number, sight: Seen, source: Source): void {
    const { worldState: { entities, seats }, holder } = source, player = holder!.id;
    const rows = entities.tables.flatMap(({ kind, rows }) =>
      kind.shared ? rows.filter(({ id }) => sight.sees(id)) : []
    ).sort(byId);
    out.unsigned(appliedAction);
    // The trailer has an owner's exact fields already, for a kind that has a `move`.
    this.#writeNumbers(out, rows.filter(({ owner, kind }) => owner !== player || !kind.move));
    const owners = new Set(rows.map(({ owner }) => owner));
    for (const seat of seats) {
      if (seat.id !== player) this.#writePlays(out, seat, owners.has(seat.id), sight, source);
    }
    out.flag(false);
  }

  #writeNumbers(out: BitWriter, rows: readonly Row[]): void {
    const known = this.#numbers;
    let lastId = 0;
    this.#numbers = new Map();
    for (const row of rows) {
      const values = numbersOf(row),
        fresh = !known.has(row.id),
        numbers = known.get(row.id) ?? new SingleFloats(values.length);
      this.#numbers.set(row.id, numbers);
      if (!fresh && numbers.areGuessed(values)) {
        numbers.skip();
        continue;
      }
      out.flag(true);
      out.unsigned(row.id - lastId);
      lastId = row.id;
      out.flag(fresh);
      out.gamma(values.length);
      numbers.write(out, values);
    }
    out.flag(false);
  }

  #writePlays(
    out: BitWriter,
    { id: player, input: held }: Seat,
    seesShared: boolean,
    sight: Seen,
    { worldState, buffers }: Source,
  ): void {
    const { layout, entities, tick: nowTick } = worldState;
    const writeInput = (tick: number, data: Data): void => {
      if (!seesShared || sameJson(this.#inputs.at(player, tick) ?? layout.input.initial, data)) {
        return;
      }
      this.#inputs.set(player, tick, data, nowTick);
      writePlay(out, layout, { player, data }, tick - nowTick);
    };
    writeInput(nowTick, held);
    for (const { tick, entry } of buffers.get(player)?.upcoming(nowTick) ?? []) {
      if (entry.type === "input") writeInput(tick, entry.input);
      else if (layout.shared!.actions?.[entry.name] && !this.#forwarded.has(entry)) {
        const action = layout.actions.require(entry.name), { data } = entry;
        const seesActor = entities.ownedBy(player).some(({ id, kind }) =>
          kind.placed && sight.sees(id)
        );
        if (
          !action.replicated || !seesActor ||
          !namedEntities(action.codec, data).every((id) => sight.sees(id))
        ) continue;
        this.#forwarded.add(entry);
        writePlay(out, layout, { player, action, data }, tick - nowTick);
      }
    }
  }
}

function numbersOf({ kind, cells, base, boxes }: Row): Float32Array {
  return Float32Array.from(
    roundedColumns(kind).flatMap(({ rotation, offset }) => {
      if (!rotation) return cells[base + offset];
      const { x, y, z, w } = boxes[offset] as Quat;
      return [x, y, z, w];
    }),
  );
}
