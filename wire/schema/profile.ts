/**
 * What an account keeps between rooms: its profiles, and its places on boards.
 *
 * @module
 */
import type { Fields, FieldSpecs } from "./fields.ts";
import { copyJson, type Json, type JsonObject } from "../json.ts";
import { type RecordCodec, recordCodec } from "./codec.ts";
import { ValueError } from "../errors.ts";

/** The most characters of JSON in one profile. */
export const PROFILE_LENGTH_MAX = 64 << 10;
const FLOAT32_ERROR = 2 ** -23;

/** An account's saved data, which any number of games may share. Made by `defineProfile`. */
export interface Profile<F extends Fields = Fields> {
  /** What it is stored under. */
  readonly name: string;
  /** For Tickwire's own use; it may change in any release. */
  readonly "~layout": ProfileLayout;
  /** For the compiler only; absent at run time. */
  readonly "~fields": F;
}

/** How a profile that earlier code stored is brought up to date. */
export interface ProfileOptions {
  /** Raise it when stored profiles no longer fit as they are. 1 by default. */
  version?: number;
  /** Changes a stored profile of an earlier `version` in place. */
  migrate?(saved: Record<string, Json | undefined>, fromVersion: number): void;
}

/** Which score of an account a board keeps: its best, its latest, or the total. */
export type BoardKeep = "highest" | "lowest" | "latest" | "sum";
/** How often a board starts afresh, in UTC. A week starts on Monday. */
export type BoardSeason = "daily" | "weekly" | "monthly";
/** A leaderboard, as a schema gives it. */
export type BoardDefinition = BoardKeep | {
  readonly keep: BoardKeep;
  readonly season?: BoardSeason;
};

export interface BoardLayout {
  readonly keep: BoardKeep;
  readonly season?: BoardSeason;
}

/** A profile as it is stored. */
export interface StoredProfile {
  readonly version: number;
  readonly data: JsonObject;
}

/** A profile that a room has. `epoch` tells this hold on it from every other. */
export interface HeldProfile extends StoredProfile {
  readonly epoch: number;
}

export class ProfileLayout {
  readonly codec: RecordCodec;
  readonly version: number;

  constructor(readonly name: string, specs: FieldSpecs, private readonly options: ProfileOptions) {
    this.codec = recordCodec(specs, "profile", "default");
    this.version = options.version ?? 1;
  }

  /**
   * The data at this version, with defaults for new fields. Fields that it lacks are kept, since
   * another game or node may know them. Throws if the data cannot be made to fit.
   */
  upgrade({ version, data }: StoredProfile): JsonObject {
    const { migrate } = this.options;
    const saved = copyJson(data, "profile");
    if (version > this.version || version < this.version && !migrate) {
      const why = version > this.version ? "which is older" : "and has no migrate";
      throw new ValueError(
        `A stored ${this.name} is of version ${version}; the profile is version ${this.version}, ${why}`,
      );
    }
    if (version < this.version) migrate!(saved, version);
    const accepted = this.codec.accept(saved, "profile");
    if (version === this.version) requireUnclamped(saved, accepted, this.name);
    return this.checked({ ...copyJson(saved, "profile"), ...accepted } as JsonObject);
  }

  /** Throws a `RangeError` if a profile is too large. */
  checked(data: JsonObject): JsonObject {
    const { length } = JSON.stringify(data);
    if (length <= PROFILE_LENGTH_MAX) return data;
    throw new RangeError(
      `A profile may have ${PROFILE_LENGTH_MAX} characters of JSON, and this ${this.name} would have ${length}`,
    );
  }
}

/** Throws if a stored number was changed to fit its field, as by a game that gives the field a narrower type. */
function requireUnclamped(saved: unknown, accepted: unknown, path: string): void {
  if (typeof saved === "number" && typeof accepted === "number") {
    if (Math.abs(saved - accepted) <= Math.abs(saved) * FLOAT32_ERROR) return;
    throw new ValueError(
      `The stored ${path} is ${saved}, which its field cannot hold: raise the version, and migrate it`,
    );
  }
  if (typeof saved !== "object" || typeof accepted !== "object" || !saved || !accepted) return;
  for (const [key, value] of Object.entries(accepted)) {
    requireUnclamped((saved as JsonObject)[key], value, `${path}.${key}`);
  }
}
