/**
 * What the playground's page and its server say to each other. They are released together, so this is
 * not part of the public protocol. Nothing here exists at run time.
 *
 * @module
 */
import type { Json, JsonObject } from "../json.ts";
import type { FieldSpec, FieldSpecs } from "../schema/fields.ts";
import type { RoomRow } from "./api_types.ts";

export type { FieldSpec, FieldSpecs, Json, JsonObject };

/** What the page needs to make a game's forms. */
export interface GameForms {
  readonly name: string;
  readonly seats: number;
  readonly tickRate: number;
  readonly accounts: "guests" | "required" | undefined;
  readonly options: FieldSpecs;
  readonly input: FieldSpecs;
  readonly actions: Readonly<Record<string, FieldSpecs>>;
  readonly commands: Readonly<Record<string, FieldSpecs>>;
}

export interface LinkSpec {
  readonly roundTripMs: number;
  readonly jitterMs: number;
  readonly bytesPerSecond?: number;
}

/** One client, as the page asks for it. With `token` and `guest`, it is the same person as before. */
export interface ClientSpec {
  readonly name: string;
  readonly role: "player" | "guest" | "spectator";
  readonly link: LinkSpec;
  /** Whether it plays by random input. */
  readonly wanders: boolean;
  readonly auth?: Json;
  readonly token?: string;
  readonly guest?: string;
}

/** What the page asks of one of its clients. */
export type ClientRequest =
  | { readonly type: "remove" | "drop" | "stall" }
  | { readonly type: "act"; readonly name: string; readonly data: JsonObject }
  | { readonly type: "input"; readonly input: JsonObject }
  | { readonly type: "wander"; readonly on: boolean }
  | { readonly type: "link"; readonly link: LinkSpec };

export type PlaygroundRequest =
  | { readonly type: "list" | "step" }
  | {
    readonly type: "create";
    readonly game: string;
    readonly variation: number;
    readonly options: JsonObject;
  }
  | { readonly type: "open"; readonly game: string; readonly room: string }
  | { readonly type: "open_recording"; readonly recording: string }
  | { readonly type: "add"; readonly client: number; readonly spec: ClientSpec }
  | ClientRequest & { readonly client: number }
  | { readonly type: "command"; readonly name: string; readonly data: JsonObject }
  | { readonly type: "pause"; readonly paused: boolean }
  | { readonly type: "seek"; readonly tick: number }
  | { readonly type: "save_test"; readonly tick: number; readonly runner: "deno" | "vitest" };

/** A world, or the part of it that someone is shown. */
export interface WorldView {
  /** Or words that say why it is not shown. */
  readonly state: unknown;
  readonly kinds: readonly {
    readonly kind: string;
    readonly count: number;
    /** The first few, with their fields. */
    readonly first: unknown;
    /** Many more, as seen from above. */
    readonly dots: readonly (readonly [x: number, y: number, owner: number | null])[];
  }[];
  /** Its 2D grids, from a sample of their cells. */
  readonly grids: readonly {
    readonly name: string;
    readonly width: number;
    /** The values found in it. */
    readonly values: readonly unknown[];
    /** Row by row: an index into `values`, or -1 for a cell that is not known. */
    readonly cells: readonly number[];
  }[];
}

export interface Truth extends WorldView {
  readonly players: readonly {
    readonly player: number;
    readonly name: string;
    readonly bot: boolean;
    readonly account: string | null;
    readonly data: unknown;
    readonly profile?: unknown;
  }[];
}

/** Something that happened. */
export interface LogLine {
  readonly tick: number;
  readonly type: "seat" | "command" | "action" | "refused" | "event" | "profile" | "warning";
  readonly text: string;
}

export interface ClientReport {
  readonly client: number;
  readonly status: "connecting" | "connected" | "reconnecting" | "closed";
  /** Why it is closed, or has no seat. */
  readonly why?: string;
  readonly player: number | null;
  readonly token?: string;
  readonly guest?: string;
  readonly transfer?: { readonly game: string; readonly room: string; readonly token: string };
  readonly tick: number;
  readonly bytesPerSecond: number;
  readonly input: JsonObject;
  readonly view?: WorldView;
  /** Since the last report. */
  readonly log: readonly LogLine[];
}

/** A count since measuring began, and its rate over the last few seconds of play. */
export interface Rate {
  readonly name: string;
  readonly total: number;
  readonly perSecond: number;
}

export interface CorrectionRate extends Rate {
  readonly byEntity: Readonly<Record<number, number>>;
  readonly worst: {
    readonly tick: number;
    readonly id: number;
    readonly predicted: unknown;
    readonly actual: unknown;
  };
}

export interface Report {
  readonly type: "report";
  readonly tick: number;
  readonly paused: boolean;
  readonly truth: Truth;
  /** Since the last report. */
  readonly log: readonly LogLine[];
  readonly clients: readonly ClientReport[];
  /** The mean over the clients. Each list has its greatest rate first. */
  readonly bytes: readonly Rate[];
  /** In milliseconds. */
  readonly hooks: readonly (Rate & { readonly worstMs: number })[];
  /** The mean over the clients that have seats. */
  readonly corrections: readonly CorrectionRate[];
}

/** Why a room failed. */
export interface Failure {
  readonly tick: number;
  readonly hook?: string;
  readonly player?: { readonly player: number; readonly name: string | undefined };
  /** The action or command that the hook was running, with its data. */
  readonly cause?: string;
  /** With its stack. Absent if the server has restarted since, and the rules no longer throw there. */
  readonly error?: string;
}

/** One tick of a recording. */
export interface Moment {
  readonly type: "moment";
  readonly tick: number;
  readonly firstTick: number;
  readonly lastTick: number;
  /** Whether the rules now play it otherwise than it was recorded. */
  readonly diverged: boolean;
  readonly truth: Truth;
  readonly views: readonly { readonly name: string; readonly view: WorldView }[];
  /** What led up to it. */
  readonly log: readonly LogLine[];
  /** On the last tick of a room that failed. The world is then as the tick found it. */
  readonly failure?: Failure;
}

export interface Catalog {
  readonly type: "catalog";
  readonly games: readonly GameForms[];
  readonly rooms: readonly RoomRow[];
  readonly ended: readonly {
    readonly recording: string;
    readonly game: string;
    readonly room: string;
    readonly ticks: number;
    readonly failed: boolean;
  }[];
  /** The test runner that the project is likely to have. */
  readonly runner: "deno" | "vitest";
}

export type PlaygroundMessage =
  | Catalog
  | Report
  | Moment
  | {
    readonly type: "opened";
    readonly game: string;
    readonly room: string;
    readonly recording: string;
    /** False for a recording, and again when the room ends. */
    readonly live: boolean;
  }
  | { readonly type: "test"; readonly name: string; readonly text: string }
  | {
    readonly type: "problem";
    readonly request: string;
    readonly code: string;
    readonly message: string;
    /** The playground of the node that has the room. */
    readonly url?: string;
  }
  | { readonly type: "error"; readonly code: string; readonly message: string };
