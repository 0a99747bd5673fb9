import { FormatError, seal, type StoredFormat, unseal } from "../../wire/storage/envelope.ts";
import { isAmount, isCount, isRecord, isText } from "../../wire/json.ts";
import type { Checkpoint, SavedTable } from "./checkpoint.ts";
import { SEATS_MAX } from "../game/game.ts";
import { KEY_WORDS } from "../sim/random.ts";
import { NO_TRANSFERS } from "../sim/transfers.ts";

const FORMAT: StoredFormat = { noun: "checkpoint", magic: "TWCP", version: 1 };

export function encodeCheckpoint(checkpoint: Checkpoint): Uint8Array {
  return seal(FORMAT, checkpoint);
}

/** Throws a `FormatError`. Whether the checkpoint suits a game shows when it is restored. */
export function decodeCheckpoint(bytes: Uint8Array): Checkpoint {
  return checkedCheckpoint(unseal(FORMAT, bytes).value);
}

/** Checks the shape of unpacked data, which a player host may have made up, checksum and all. */
export function checkedCheckpoint(value: unknown): Checkpoint {
  const saved = value as Checkpoint;
  const need = (part: string, ok: boolean): void => {
    if (!ok) {
      throw new FormatError("damaged", `The checkpoint is damaged: its ${part} cannot be right`);
    }
  };
  need("form", isRecord(value) && isRecord(value.settings) && typeof value.game === "string");
  const { id, instance, variation, options, levelSeed, key } = saved.settings;
  need("room", isText(id) && isText(instance) && isCount(variation) && isRecord(options));
  need("seeds", isCount(levelSeed) && isList(key, isCount) && key.length === KEY_WORDS);
  need(
    "counters",
    [saved.tick, saved.drawn, saved.nextId].every(isCount) && isAmount(saved.timeMs),
  );
  need("version", saved.version === undefined || isCount(saved.version));
  need("state", isRecord(saved.state) && typeof saved.locked === "boolean");
  need(
    "seats",
    isList(
      saved.seats,
      (seat) =>
        isCount(seat.id) && seat.id < SEATS_MAX && isText(seat.name) && isAmount(seat.delayMs),
    ),
  );
  need(
    "occupants",
    saved.occupantsIssued === undefined ||
      isCount(saved.occupantsIssued) && saved.seats.every((seat) => isCount(seat.occupant)),
  );
  need("timers", isList(saved.timers, (timer) => isAmount(timer.atMs) && isText(timer.name)));
  const areTables = (tables: unknown): boolean =>
    isRecord(tables) &&
    Object.values(tables).every((table) => isTable(table as SavedTable, saved.nextId));
  need("entities", areTables(saved.tables) && isList(saved.history, areTables));
  const { transfers = NO_TRANSFERS } = saved;
  need(
    "transfers",
    isCount(transfers?.issued) &&
      isList(
        transfers.pending,
        (it) => isCount(it.id) && isList(it.occupants, isCount) && isRecord(it.to),
      ),
  );
  const isGrid = (grid: unknown): boolean =>
    isRecord(grid) && isRecord(grid.cell) && Array.isArray(grid.chunks);
  need(
    "grids",
    saved.grids === undefined || isRecord(saved.grids) && Object.values(saved.grids).every(isGrid),
  );
  need("resource", saved.resource === undefined || saved.resource instanceof Uint8Array);
  need("bots", saved.botMemories === undefined || isRecord(saved.botMemories));
  return saved;
}

function isTable(table: SavedTable, nextId: number): boolean {
  const length = table?.ids?.length;
  const isColumn = (cells: unknown): boolean =>
    cells instanceof Float64Array && cells.length === length;
  return isRecord(table) && [table.ids, table.owners, table.teleports].every(isColumn) &&
    table.ids.every((id, at) => isCount(id) && id < nextId && id > (table.ids[at - 1] ?? 0)) &&
    table.owners.every((owner) => isCount(owner + 1) && owner < SEATS_MAX) &&
    table.teleports.every(isCount) && isRecord(table.fields) &&
    Object.values(table.fields).every((column) =>
      isRecord(column) &&
      ("boxes" in column
        ? Array.isArray(column.boxes) && column.boxes.length === length
        : isColumn(column.cells))
    );
}

function isList<T>(list: readonly T[], ok: (item: T) => boolean): boolean {
  return Array.isArray(list) && list.every((item) => item !== null && ok(item));
}
