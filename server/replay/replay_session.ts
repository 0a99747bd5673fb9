import { Playback } from "../../arena/replay/playback.ts";
import type { JoinMessage } from "../../wire/protocol/client_messages.ts";
import type { Clock } from "../../wire/clock.ts";
import { closeWithError, type Connection, Refusal } from "../../wire/protocol/connection.ts";
import { FormatError } from "../../wire/storage/envelope.ts";
import { isRecord } from "../../wire/json.ts";
import type { Admin } from "../http/admin_token.ts";
import { type Limits, tooSlow } from "../base/limits.ts";
import type { Logger } from "../base/log.ts";
import type { Peer } from "../net/peer.ts";
import { refusalFor } from "../base/refusals.ts";
import { joinOfMessage } from "../join/join_room.ts";
import type { Receiver } from "../net/transport.ts";
import { buildOf } from "../store/build.ts";
import type { BackgroundRunner, BackgroundTask } from "./background.ts";
import type { RecordingRepository } from "./repository.ts";
import { REPLAY_LIMITS } from "./limits.ts";

export interface ScreeningServices {
  readonly repository: RecordingRepository;
  readonly admin: Admin;
  readonly background: BackgroundRunner;
  readonly clock: Clock;
  readonly limits: Limits;
  readonly log: Logger;
  /** Every screening that has not ended. */
  readonly screenings: Set<ReplaySession>;
  /** Those whose recording is being read, which goes on even if they end. */
  readonly opening: Set<ReplaySession>;
}

/** One socket that watches a recording: it waits for `join`, then belongs to a playback. */
export class ReplaySession implements Receiver, BackgroundTask {
  readonly #connection: Connection;
  readonly #peer: Peer;
  readonly #services: ScreeningServices;
  readonly #id: string;
  readonly #cancelJoin: () => void;
  /** Whose share of the replays this one takes, once it has asked for one. */
  #audience: "operator" | "visitor" | undefined;
  #playback: Playback | undefined;

  constructor(connection: Connection, peer: Peer, id: string, services: ScreeningServices) {
    this.#connection = connection;
    this.#peer = peer;
    this.#id = id;
    this.#services = services;
    services.screenings.add(this);
    this.#cancelJoin = services.clock.after(services.limits.joinMs, () => {
      this.refuse(tooSlow('Send {"type": "join"}', "joinMs", services.limits));
    });
  }

  get wakeAtMs(): number {
    return this.#playback?.wakeAtMs ?? Infinity;
  }

  advance(nowMs: number): void {
    try {
      const playback = this.#playback!;
      playback.advance(nowMs);
      if (nowMs - playback.activeAtMs <= REPLAY_LIMITS.idleMs) return;
      this.refuse(
        new Refusal("too_slow", `A replay may stand still for ${REPLAY_LIMITS.idleMs} ms`),
      );
    } catch (error) {
      this.#fail(error);
    }
  }

  receive(data: string | Uint8Array): void {
    const { screenings, background, clock, limits } = this.#services;
    if (!screenings.has(this)) return;
    try {
      if (this.#playback) {
        this.#playback.receive(data, clock.now());
        background.add(this);
      } else if (!this.#audience) {
        this.#cancelJoin();
        this.#open(joinOfMessage(data, limits.messageDepth)).catch((error) => this.#fail(error));
      }
    } catch (error) {
      this.refuse(error);
    }
  }

  closed(): void {
    const { screenings, background, log } = this.#services;
    if (!screenings.delete(this)) return;
    this.#cancelJoin();
    background.remove(this);
    try {
      this.#playback?.close();
    } catch (error) {
      log.error("A replay failed to close", { error });
    }
  }

  /** Tells the client why, and ends the screening. */
  refuse(error: unknown): void {
    closeWithError(this.#connection, refusalFor(error, this.#services.log));
    this.closed();
  }

  async #open({ auth, format, schema }: JoinMessage): Promise<void> {
    const { repository, admin, background, screenings, opening, clock } = this.#services;
    const isAdmin = admin.recognises(isRecord(auth) ? auth.adminToken : undefined);
    this.#claim(isAdmin ? "operator" : "visitor");
    opening.add(this);
    const { game, recording } = await repository.open(this.#id, isAdmin)
      .finally(() => opening.delete(this));
    if (!screenings.has(this)) return;
    if (schema && schema !== game.schema["~layout"].fingerprint) {
      throw new Refusal("schema_mismatch", "The client was built for another version of this game");
    }
    const viewing = { format, otherCode: recording.head.build !== buildOf(game) };
    this.#playback = new Playback(game, recording, this.#connection, viewing, clock.now());
    background.add(this);
  }

  #claim(audience: "operator" | "visitor"): void {
    const { open, openPerAddress } = REPLAY_LIMITS;
    const { network } = this.#peer;
    const { screenings, opening } = this.#services;
    const alike = [...screenings.union(opening)].filter((other) => other.#audience === audience);
    if (alike.length >= open) {
      throw new Refusal("rate_limited", `The server plays ${open} replays at a time`, {
        retry: true,
      });
    }
    const own = alike.filter((other) => other.#peer.network === network);
    if (audience === "visitor" && network !== null && own.length >= openPerAddress) {
      throw new Refusal("rate_limited", `An address may watch ${openPerAddress} replays at a time`);
    }
    this.#audience = audience;
  }

  #fail(error: unknown): void {
    if (error instanceof Refusal) return this.refuse(error);
    this.#services.log.error("A replay failed", { recording: this.#id, error });
    // What the game threw stays on the server: it may hold the game's secrets.
    const why = error instanceof FormatError
      ? error.message
      : "The game hit an error in this replay";
    this.refuse(new Refusal("room_failed", why));
  }
}
