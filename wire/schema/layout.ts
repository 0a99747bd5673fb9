import { type Codec, createCodec, type Data, type RecordCodec, recordCodec } from "./codec.ts";
import { show, ValueError } from "../errors.ts";
import { mapValues } from "../json.ts";
import type { SharedCode } from "../simulation/shared_world.ts";
import type { FieldSpecs, Visibility } from "./fields.ts";
import { Scalar } from "./scalar.ts";
import type { BoardLayout, ProfileLayout } from "./profile.ts";
import { GridLayout } from "./grid.ts";
import type { GridSpec } from "./grid_types.ts";

/** Action types below this one are Tickwire's own. */
export const FIRST_GAME_ACTION = 16;

/** A schema as data: what `hello.schema` holds, and enough to decode everything that follows. */
export interface SchemaDescription {
  /** The game's name. */
  readonly name: string;
  /** Ticks a second, or 0 for a turn-based game. */
  readonly tickRate: number;
  /** Ticks from one broadcast to the next. */
  readonly sendEvery: number;
  /** Fields by kind. */
  readonly entities: Readonly<Record<string, FieldSpecs>>;
  /** The kinds that have a `move`, whose owners are sent every field exactly. */
  readonly predicted: readonly string[];
  /** The fields of an input. */
  readonly input: FieldSpecs;
  /** Each action's number in action packets, its fields, and whether viewers are sent it. */
  readonly actions: Readonly<
    Record<
      string,
      { readonly type: number; readonly fields: FieldSpecs; readonly replicated: boolean }
    >
  >;
  /** Fields by event. */
  readonly events: Readonly<Record<string, FieldSpecs>>;
  /** The fields of the room's options. */
  readonly options: FieldSpecs;
  /** Its grids, if it has any. */
  readonly grids?: Readonly<Record<string, GridSpec>>;
  /** With shared prediction: the kinds that every client predicts. */
  readonly shared?: readonly string[];
}

/** A `move` function with its types erased. */
export type MoveFunction = (body: object, input: Data, context: object) => void;

/** The parts of a schema that are not sent. A client that lacks them cannot predict. */
export interface SchemaCode {
  readonly move: Readonly<Record<string, MoveFunction | undefined>>;
  readonly level?: (seed: number, options: Data) => unknown;
  readonly timers: Readonly<Record<string, FieldSpecs>>;
  readonly commands: Readonly<Record<string, FieldSpecs>>;
  readonly profile?: ProfileLayout;
  readonly boards?: Readonly<Record<string, BoardLayout>>;
  readonly slow?: boolean;
  readonly shared?: SharedCode;
}

/** One field of a kind, and where a row keeps it. */
export interface Column {
  readonly name: string;
  /** `kind.name`, for errors. */
  readonly path: string;
  readonly visibility: Visibility;
  readonly codec: Codec;
  /** Set if the field is a number in the row's cells; otherwise it is a value in its boxes. */
  readonly scalar: Scalar | undefined;
  /** Whether it is a quaternion: the one boxed value that changes smoothly. */
  readonly rotation: boolean;
  /** Its index among the cells or among the boxes. */
  readonly offset: number;
}

/** How the entities of one kind are stored and sent. A position is always cells 0, 1 and 2, of which a 2D one leaves the last at 0. */
export class KindLayout {
  /** Every field: the position first, then in the schema's order. */
  readonly columns: readonly Column[];
  readonly names: readonly string[];
  /** All that any viewer of the entity gets. */
  readonly sharedColumns: readonly Column[];
  /** Those, less the position. */
  readonly publicColumns: readonly Column[];
  /** All that an owner gets: everything but secrets. */
  readonly ownerColumns: readonly Column[];
  /** What an owner's compact snapshots carry unrounded, in their trailer. */
  readonly exactColumns: readonly Column[];
  readonly placed: boolean;
  /** How many of the columns are the position's: 0, 2 or 3. */
  readonly axes: number;
  /** The position's precision on the wire. */
  readonly precision: number;
  /** Cells in a row. The last one counts the entity's teleports. */
  readonly width: number;
  /** For a page whose schema is not the room's: whether it lacks this kind, and its own fields that the room lacks, at their defaults. */
  foreign = false;
  unsent: Data | undefined = undefined;
  /** Whether every client predicts it. */
  shared = false;
  readonly initialCells: Float64Array;
  readonly initialBoxes: readonly unknown[];

  constructor(
    readonly name: string,
    readonly index: number,
    specs: FieldSpecs,
    predicted: boolean,
    readonly move: MoveFunction | undefined,
  ) {
    this.placed = specs.x?.type === "position";
    this.precision = specs.x?.type === "position" ? specs.x.precision : 0;
    this.axes = specs.x?.type === "position" ? specs.x.axes === 2 ? 2 : 3 : 0;
    const cells: number[] = [];
    const boxes: unknown[] = [];
    const stored = [...new Set([...(this.placed ? "xyz" : ""), ...Object.keys(specs)])].map(
      (field): Column => {
        const path = `${name}.${field}`;
        const codec = createCodec(specs[field], path);
        const scalar = codec instanceof Scalar ? codec : undefined;
        const size = scalar
          ? cells.push(scalar.toCell(codec.initial, path))
          : boxes.push(codec.initial);
        const visibility = specs[field].visibility ?? "public";
        const rotation = specs[field].type === "quat";
        return { name: field, path, visibility, codec, scalar, rotation, offset: size - 1 };
      },
    );
    this.columns = this.axes === 2 ? stored.toSpliced(2, 1) : stored;
    this.names = this.columns.map((column) => column.name);
    this.ownerColumns = this.columns.filter((column) => column.visibility !== "secret");
    this.sharedColumns = this.columns.filter((column) => column.visibility === "public");
    this.publicColumns = this.sharedColumns.slice(this.axes);
    this.exactColumns = this.ownerColumns.filter((it) => predicted || it.visibility === "owner");
    this.initialCells = Float64Array.of(...cells, 0);
    this.initialBoxes = boxes;
    this.width = this.initialCells.length;
  }
}

/** One action of a game. */
export interface ActionLayout {
  readonly name: string;
  readonly type: number;
  readonly replicated: boolean;
  readonly codec: RecordCodec;
}

/** Things by name, where asking for a missing one is an error that lists the others. */
export class Catalog<T> extends Map<string, T> {
  constructor(readonly noun: string, items: Readonly<Record<string, T>>) {
    super(Object.entries(items));
  }

  require(name: string): T {
    const item = this.get(name);
    if (item !== undefined) return item;
    const known = [...this.keys()].join(", ") || "none";
    throw new ValueError(`The schema has no ${this.noun} ${show(name)}; it has ${known}`);
  }
}

/** A schema compiled for use. Server and client build the same one from the same description. */
export class Layout {
  readonly name: string;
  readonly tickRate: number;
  readonly sendEvery: number;
  /** The length of a tick, or 0 in a turn-based game. */
  readonly tickMs: number;
  readonly kinds: Catalog<KindLayout>;
  readonly kindList: readonly KindLayout[];
  readonly grids: Catalog<GridLayout>;
  /** Those that are not secret. */
  readonly sentGrids: readonly GridLayout[];
  readonly input: RecordCodec;
  readonly options: RecordCodec;
  readonly actions: Catalog<ActionLayout>;
  readonly actionsByType: ReadonlyMap<number, ActionLayout>;
  readonly events: Catalog<RecordCodec>;
  readonly timers: Catalog<RecordCodec>;
  readonly commands: Catalog<RecordCodec>;
  readonly profile: ProfileLayout | undefined;
  readonly boards: Catalog<BoardLayout>;
  readonly slow: boolean;
  readonly shared: SharedCode | undefined;
  readonly level: SchemaCode["level"];
  /** What clients are told: everything but the secret fields. */
  readonly description: SchemaDescription;
  /** Equal on both sides if they agree about {@link description}. */
  readonly fingerprint: string;

  /** `full` has the secret fields too. */
  constructor(
    readonly full: SchemaDescription,
    readonly code: SchemaCode = { move: {}, timers: {}, commands: {} },
  ) {
    this.name = full.name;
    this.tickRate = full.tickRate;
    this.sendEvery = full.sendEvery;
    this.tickMs = full.tickRate === 0 ? 0 : 1000 / full.tickRate;
    let index = 0;
    this.kinds = new Catalog(
      "kind",
      mapValues(
        full.entities,
        (specs, kind) =>
          new KindLayout(kind, index++, specs, full.predicted.includes(kind), code.move[kind]),
      ),
    );
    this.kindList = [...this.kinds.values()];
    this.grids = new Catalog(
      "grid",
      mapValues(full.grids ?? {}, (spec, name) => new GridLayout(name, spec)),
    );
    this.sentGrids = [...this.grids.values()].filter(({ spec }) =>
      spec.cell.visibility !== "secret"
    );
    this.input = recordCodec(full.input, "input", "default");
    this.options = recordCodec(full.options, "options", "default");
    this.actions = new Catalog(
      "action",
      mapValues(full.actions, ({ type, fields, replicated }, name) => (
        { name, type, replicated, codec: recordCodec(fields, name) }
      )),
    );
    this.actionsByType = new Map([...this.actions.values()].map((it) => [it.type, it]));
    const records = (noun: string, section: SchemaCode["timers"]): Catalog<RecordCodec> =>
      new Catalog(noun, mapValues(section, (fields, name) => recordCodec(fields, name)));
    this.events = records("event", full.events);
    this.timers = records("timer", code.timers);
    this.commands = records("command", code.commands);
    this.level = code.level;
    this.profile = code.profile;
    this.slow = code.slow ?? false;
    this.shared = full.shared && code.shared;
    for (const kind of this.kindList) kind.shared = full.shared?.includes(kind.name) ?? false;
    this.boards = new Catalog("board", code.boards ?? {});
    const withoutSecrets = (specs: FieldSpecs): FieldSpecs =>
      Object.fromEntries(Object.entries(specs).filter(([, it]) => it.visibility !== "secret"));
    // Left out where there are none, so that the fingerprints of games without them stay as they are.
    const grids = this.sentGrids.length > 0 &&
      { grids: Object.fromEntries(this.sentGrids.map(({ name, spec }) => [name, spec])) };
    const { grids: _, ...rest } = full;
    this.description = { ...rest, entities: mapValues(full.entities, withoutSecrets), ...grids };
    this.fingerprint = fingerprintOf(this.description);
  }

  /** Whether the game is of little use to someone with no account. */
  get keepsAccounts(): boolean {
    return this.profile !== undefined || this.boards.size > 0 || this.slow;
  }

  /** The room time of a tick, in a ticking game. */
  timeOf(tick: number): number {
    return tick * 1000 / this.tickRate;
  }
}

/** FNV-1a of a description's JSON. It catches a stale client, not a forged one. */
export function fingerprintOf(description: SchemaDescription): string {
  return hashText(JSON.stringify(description));
}

/** 32-bit FNV-1a, in hex. */
export function hashText(text: string): string {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, "0");
}
