import type { HeldProfile, ProfileLayout, StoredProfile } from "../../wire/schema/profile.ts";
import type { Holder, ProfileRow } from "../store/players/profile_table.ts";
import { type JsonObject, sameJson } from "../../wire/json.ts";
import type { Lobby } from "../matchmaking/lobby.ts";
import type { PlayerDatabase } from "../store/players/player_database.ts";
import { ProfileState } from "../../arena/sim/profile_state.ts";
import { type ProfileWish, signedInElsewhere } from "../rooms/room_profiles.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { Runtime } from "../base/runtime.ts";
import type { Store } from "../store/store.ts";
import { decodeEvent } from "../persistence/formats.ts";
import { finalWriteId } from "../persistence/room_ledger.ts";
import { isTransient } from "../base/refusals.ts";
import { AccountQueue } from "./account_queue.ts";
import { sleep } from "../base/time.ts";

/** How long the room that has a profile gets to let it go. A reservation lasts a little longer. */
const PATIENCE_MS = 8000;
const PAUSE_FIRST_MS = 2;
const PAUSE_MAX_MS = 200;

/**
 * Moves profiles between rooms. The database names a profile's holder, and only that room can say what
 * became of it, so whoever wants one asks the room, and never waits for a lease to time out.
 */
export class ProfileLeases {
  /** Changes made at once would each have to start again for all the others. */
  readonly #updates = new AccountQueue();

  constructor(
    private readonly database: PlayerDatabase,
    private readonly lobby: Lobby,
    private readonly store: Store,
    private readonly runtime: Runtime,
  ) {}

  /** Takes a profile for a room, from whichever has it. Throws a `Refusal`. */
  take(account: string, layout: ProfileLayout, holder: Holder): Promise<HeldProfile> {
    const { profiles } = this.database;
    return this.#persist(async () => {
      const row = await profiles.read(account, layout.name);
      if (row?.holder) {
        return void await this.#ask(account, row, { want: "release", why: signedInElsewhere() });
      }
      const stored = this.#upgraded(account, layout, row);
      const epoch = await profiles.put(account, layout.name, row, stored, holder);
      return epoch === undefined ? undefined : { ...stored, epoch };
    });
  }

  /** Has every room let go of an account's profiles, and then makes `attempt` until it gives something. */
  whenFree<T>(account: string, why: Refusal, attempt: () => Promise<T | undefined>): Promise<T> {
    return this.#persist(async () => {
      const held = (await this.database.profiles.of(account)).filter((row) => row.holder);
      for (const row of held) await this.#ask(account, row, { want: "release", why });
      return held.length > 0 ? undefined : await attempt();
    });
  }

  /** An account's profile as it is stored: with its room, if one has it. Nothing if it has none. */
  async read(account: string, name: string): Promise<StoredProfile | undefined> {
    return (await this.#persist(() => this.#look(account, name))).stored;
  }

  /** Gives the profile once the change is stored. `change` is called again if the profile moved on meanwhile. */
  update(
    asked: string,
    layout: ProfileLayout,
    change: (profile: Record<string, unknown>) => void,
  ): Promise<JsonObject> {
    const attempt = async (): Promise<JsonObject | undefined> => {
      // A purchase may arrive after the guest who made it has signed up.
      const account = await this.database.current(asked);
      const seen = await this.#look(account, layout.name);
      if (!seen) return undefined;
      const { row } = seen, { version, data } = this.#upgraded(account, layout, seen.stored);
      const draft = new ProfileState(layout, { epoch: 0, version, data });
      const returned: unknown = change(draft.handle);
      if (returned instanceof Promise) {
        throw new TypeError("A change to a profile must not be async");
      }
      const after = draft.save().data;
      const names = Object.keys(after).filter((name) => !sameJson(data[name], after[name]));
      if (names.length === 0) return data;
      if (!row?.holder) {
        await this.database.note(account, null);
        return await this.database.profiles.put(account, layout.name, row, { version, data: after })
          ? after
          : undefined;
      }
      const [expected, next] = [data, after].map((from) =>
        Object.fromEntries(names.map((name) => [name, from[name]]))
      );
      return (await this.#ask(account, row, { want: "change", expected, next }))?.data;
    };
    return this.#updates.run(asked, () => this.#persist(attempt));
  }

  async #look(
    account: string,
    name: string,
  ): Promise<{ row?: ProfileRow; stored?: StoredProfile } | undefined> {
    const row = await this.database.profiles.read(account, name);
    if (!row?.holder) return { row, stored: row };
    const stored = await this.#ask(account, row, { want: "read" });
    return stored && { row, stored };
  }

  /** Gives the profile if its room answers with it. If the room has done with it, frees it. */
  async #ask(
    account: string,
    row: ProfileRow,
    wish: ProfileWish,
  ): Promise<HeldProfile | undefined> {
    const { epoch } = row, holder = row.holder!;
    const sent = wish.want === "release"
      ? { ...wish, why: { code: wish.why.code, message: wish.why.message } }
      : wish;
    const answer = await this.lobby.answer({ ...holder, account, epoch, ...sent }).catch(
      (error) => {
        if (isTransient(error)) return "busy" as const;
        if (!(error instanceof Refusal) || error.code !== "unknown_game") throw error;
        throw new Refusal(
          "profile_unavailable",
          `The profile is in a room of ${holder.game}, which this server does not have`,
        );
      },
    );
    if (answer !== "gone") return answer === "busy" ? undefined : answer;
    // Its last write may still be waiting in the store. If it is not there, it has been made, or there is none.
    const waiting = await this.store.pendingEvent(finalWriteId(holder.instance, account, epoch));
    const event = waiting && decodeEvent(waiting);
    if (event?.type === "profile") await this.database.profiles.write(event.write);
    else await this.database.profiles.free(account, row);
  }

  #upgraded(
    account: string,
    layout: ProfileLayout,
    stored: StoredProfile | undefined,
  ): StoredProfile {
    const { version } = layout;
    try {
      return { version, data: layout.upgrade(stored ?? { version, data: {} }) };
    } catch (error) {
      this.runtime.log.error("A stored profile does not fit, and is left as it is", {
        account,
        profile: layout.name,
        error,
      });
      throw new Refusal(
        "profile_unavailable",
        "Your saved profile cannot be read by this version of the game",
      );
    }
  }

  async #persist<T>(attempt: () => Promise<T | undefined>): Promise<T> {
    const { clock } = this.runtime;
    const deadlineMs = clock.now() + PATIENCE_MS;
    for (
      let pauseMs = 0;
      clock.now() < deadlineMs;
      pauseMs = Math.min(PAUSE_MAX_MS, 2 * pauseMs || PAUSE_FIRST_MS)
    ) {
      if (pauseMs > 0) await sleep(clock, pauseMs);
      const result = await attempt();
      if (result !== undefined) return result;
    }
    throw new Refusal(
      "profile_unavailable",
      "The profile's last room has not let go of it yet: try again",
      { retry: true },
    );
  }
}
