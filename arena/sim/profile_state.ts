import type { Data } from "../../wire/schema/codec.ts";
import type { HeldProfile, ProfileLayout } from "../../wire/schema/profile.ts";
import { type JsonObject, sameJson } from "../../wire/json.ts";
import type { ProfileEntry } from "../save/journal.ts";
import { Scalar } from "../../wire/schema/scalar.ts";

/** One occupant's profile. Its fields are checked as they are set, like an entity's. */
export class ProfileState {
  /** What rules have as `player.profile`. It is a plain object, so that a view may hold it. */
  readonly handle: Record<string, unknown> = {};
  /** 0 for a bot, or a person with no account: their profile is never stored. */
  readonly epoch: number;
  readonly #layout: ProfileLayout;
  /** A change replaces it, so checkpoints can share it. */
  #data: JsonObject;

  constructor(layout: ProfileLayout, held?: HeldProfile) {
    this.#layout = layout;
    this.epoch = held?.epoch ?? 0;
    this.#data = held ? layout.upgrade(held) : layout.codec.initial as JsonObject;
    for (const { name } of layout.codec.fields) {
      Object.defineProperty(this.handle, name, {
        enumerable: true,
        get: () => this.#data[name],
        set: (value) => this.assign({ [name]: value }),
      });
    }
    Object.preventExtensions(this.handle);
  }

  /** Throws, having changed nothing, if a value does not fit. */
  assign(fields: Data): void {
    const data: Record<string, unknown> = { ...this.#data };
    let mayGrow = false;
    for (const { name, codec } of this.#layout.codec.fields) {
      if (!Object.hasOwn(fields, name)) continue;
      data[name] = codec.accept(fields[name], `profile.${name}`);
      mayGrow ||= !(codec instanceof Scalar);
    }
    this.#data = mayGrow ? this.#layout.checked(data as JsonObject) : data as JsonObject;
  }

  /** Makes a change that server code asked for, unless those fields have changed since it looked. */
  change({ expected, next }: ProfileEntry): boolean {
    if (!Object.keys(next).every((name) => sameJson(expected[name], this.#data[name]))) {
      return false;
    }
    try {
      this.assign(next);
      return true;
    } catch {
      return false; // It fitted the profile that server code saw, which will look again.
    }
  }

  save(): HeldProfile {
    return { epoch: this.epoch, version: this.#layout.version, data: this.#data };
  }
}
