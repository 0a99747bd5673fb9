/**
 * What goes into a tick and what comes out. A checkpoint and the frames after it decide everything.
 *
 * @module
 */
import type { Data } from "../../wire/schema/codec.ts";
import type { Json, JsonObject } from "../../wire/json.ts";
import type { HeldProfile } from "../../wire/schema/profile.ts";
import type { Arrival } from "../game/travel_types.ts";
import { NO_TRANSFERS, type PendingTransfer } from "../sim/transfers.ts";

/** An input as applied: rounded, and with how far in the past its player was looking. */
export interface InputEntry {
  readonly type: "input";
  readonly player: number;
  readonly input: Data;
  readonly delayMs: number;
}

export interface ActionEntry {
  readonly type: "action";
  readonly player: number;
  readonly name: string;
  readonly data: Data;
}

/** A person with a seat, as the game knows them. */
export interface Person {
  readonly player: number;
  /** Absent for someone whom a release without occupants seated. */
  readonly occupant?: number;
  readonly name: string;
  readonly data: Json;
  readonly account?: string;
  readonly profile?: HeldProfile;
  readonly arrival?: Arrival;
}

/** Server code's change to some fields of a held profile, provided that they are as `expected`. */
export interface ProfileEntry {
  readonly type: "profile";
  readonly account: string;
  readonly epoch: number;
  readonly expected: JsonObject;
  readonly next: JsonObject;
}

export interface CommandEntry {
  readonly type: "command";
  readonly name: string;
  readonly data: Data;
  /** Numbers a command whose sender waits for its answer. It means nothing to a later owner of the room. */
  readonly question?: number;
}

/** How a transfer ended. Without a `failure`, its people have seats elsewhere, and leave. */
export interface TransferEntry {
  readonly type: "transfer";
  readonly id: number;
  readonly failure?: { readonly code: string; readonly message: string };
}

/** What a command's rule returned, or why that is not JSON. */
export type Answer =
  & { readonly question: number }
  & ({ readonly value: Json } | { readonly error: unknown });

/**
 * One thing from outside that changes a world. Bots' decisions are entries too. An action that is
 * listed before an `unseat` is a last one of someone who is leaving, and applies in that order.
 */
export type Entry =
  | { readonly type: "seat" } & Person
  | { readonly type: "unseat"; readonly player: number }
  | { readonly type: "presence"; readonly player: number; readonly connected: boolean }
  | CommandEntry
  | { readonly type: "close" }
  | { readonly type: "failed" }
  | ProfileEntry
  | TransferEntry
  | InputEntry
  | ActionEntry;

/** One tick of the journal. */
export interface Frame {
  readonly tick: number;
  readonly timeMs: number;
  readonly entries: readonly Entry[];
  /** The ids that this tick's spawns took, where rollback chose them. */
  readonly ids?: readonly number[];
}

/** Whether the game threw in this tick, which is then the last of its journal. */
export function isFailed(frame: Frame): boolean {
  return frame.entries.at(-1)?.type === "failed";
}

/** An event, before anyone has been told of it. */
export interface EmittedEvent {
  readonly name: string;
  readonly data: Data;
  readonly tick: number;
  /** A list is of occupants. */
  readonly to?: readonly number[] | "everyone" | "server";
  /** The occupant whose `move` emitted it. */
  readonly mover: number | undefined;
  /** The entity that was being moved. */
  readonly body?: number;
  /** Whether code that every predicting client runs emitted it. */
  readonly shared?: boolean;
}

export interface Score {
  readonly board: string;
  readonly account: string;
  readonly name: string;
  readonly score: number;
}

export interface Kick {
  readonly player: number;
  readonly occupant: number;
  readonly reason: string;
  /** The id of the transfer that takes them, if one does. */
  readonly transfer?: number;
}

/** What a tick has to tell the outside, once it is final. */
export class Outcome {
  readonly events: EmittedEvent[] = [];
  /** Every action that was tried, with the code of a refusal. */
  readonly results: {
    readonly entry: ActionEntry;
    /** The occupant who tried it, unless the seat was empty. */
    readonly actor: number | undefined;
    readonly code: string | undefined;
    /** For a replicated action: the actor's positioned entities, before it and after. */
    readonly bodies: readonly number[];
  }[] = [];
  readonly kicks: Kick[] = [];
  /** The last value of each profile that left the room. */
  readonly released: ({ readonly account: string } & HeldProfile)[] = [];
  readonly scores: Score[] = [];
  /** Server code's changes to profiles, and whether each was made. */
  readonly changes: { readonly entry: ProfileEntry; readonly made: boolean }[] = [];
  /** What commands returned, where their senders asked. */
  readonly answers: Answer[] = [];
  /** What actions threw, where the game had them refused instead. */
  readonly failures: { readonly action: string; readonly error: unknown }[] = [];
  /** Transfers that have ended with everyone still here, of which the rules have yet to hear. */
  readonly failedTransfers:
    ({ readonly transfer: PendingTransfer } & NonNullable<TransferEntry["failure"]>)[] = [];
  /** The world's transfers as the tick left them. */
  transfers = NO_TRANSFERS;
  closed: { readonly result: Json | undefined } | undefined = undefined;
}
