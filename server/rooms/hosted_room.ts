import { Arena, type FinalEvent } from "../../arena/arena.ts";
import { type Game, graceOf, resourceOf, standingRooms } from "../../arena/game/game.ts";
import { couldNotStart, type OpenOptions, openRoom, roomFor } from "../../arena/room/open_room.ts";
import type { Room } from "../../arena/room/room.ts";
import type { JoinRequest, SeatRequest } from "../../arena/room/room_types.ts";
import type { RoomClient } from "../../arena/room/room_client.ts";
import { type Json, type JsonObject, sameJson } from "../../wire/json.ts";
import type { Connection, Refusal } from "../../wire/protocol/connection.ts";
import type { WatchReason } from "../../wire/protocol/sim_events.ts";
import { noSuchRoom, restarting } from "../base/refusals.ts";
import { entropy } from "../base/secrets.ts";
import { RoomMeter } from "../metrics/meters.ts";
import { RoomPersister } from "../persistence/room_persister.ts";
import { openRelay } from "../relay/open_relay.ts";
import type { RoomMeta } from "../store/store.ts";
import { TickBudget } from "./overruns.ts";
import { ScheduledTask } from "./scheduler.ts";
import { extraMsFor, FaultReporter } from "./containment.ts";
import { Interruption } from "../base/watchdog.ts";
import { Probation, RoomTrials } from "../persistence/probation.ts";
import {
  type RestoredRoom,
  type RoomContext,
  type RoomSpec,
  type RoomStatus,
  SERVER_HOLD_MS,
} from "./room_types.ts";
import { type ProfileAnswer, type ProfileCall, RoomProfiles } from "./room_profiles.ts";
import { ListingCache } from "./listing.ts";
import { OpenQuestions, unanswered } from "./open_questions.ts";
import { RoomTransfers } from "./room_transfers.ts";
import { canUnload, slowOptions, summaryOf } from "./slow_room.ts";
import { storeEnd } from "./room_end.ts";
import type { ForwardTarget } from "../persistence/forwards.ts";

/** Below this, a tick is too long for a `ping` or a close to wait for. */
const TICKING_RATE_MIN = 10;

/**
 * A room on this server's clock. Every call that can change the room goes through here, so that
 * it is always scheduled for its `wakeAtMs`.
 */
export class HostedRoom {
  readonly game: Game;
  readonly creation: RoomSpec;
  readonly meter: RoomMeter;

  readonly #room: Room;
  readonly #wakeUp = new ScheduledTask(
    (nowMs) => this.#advance(nowMs),
    (why) => this.#interrupted(why),
  );
  readonly #persister: RoomPersister;
  readonly #budget: TickBudget;
  readonly #lostTick: number;
  readonly #faults: FaultReporter;
  readonly #probation: Probation;
  readonly #trials: RoomTrials;
  readonly #profiles: RoomProfiles;
  readonly #transfers: RoomTransfers;
  /** Unix time. */
  readonly #startedAtMs: number;
  readonly #questions = new OpenQuestions();
  /** Absent unless the room is public or slow, and its game has a `listing`. */
  readonly #listing: ListingCache | undefined;
  #advancedToMs = -Infinity;
  #gone = false;
  #closed = false;

  /**
   * Throws a `Refusal` if the options are bad or the game cannot start. `onGone` is told when the
   * room has stopped here, with a promise of its last write, and one of its end being ready to write.
   */
  constructor(
    game: Game,
    creation: RoomSpec,
    private readonly context: RoomContext,
    private readonly onGone: (written: Promise<void>, failing?: Promise<void>) => void,
    restored?: RestoredRoom,
  ) {
    this.game = game;
    this.creation = creation;
    this.#startedAtMs = restored?.meta.startedAtMs ?? context.dateMs();
    this.#budget = new TickBudget(context.overruns, this.#where, game.schema.tickRate);
    this.meter = new RoomMeter(context.meters, game.schema);
    const persister = this.#persister = new RoomPersister(game, creation.host, context.storage);
    const lostTick = this.#lostTick = restored?.record.lostTick ?? 0;
    this.#faults = new FaultReporter(context, this.meter.totals, this.#where);
    const { watchdog } = context;
    let room!: Room;
    if (game["~rules"].listing && (!creation.private || this.#slow)) {
      this.#listing = new ListingCache(
        game.schema.tickRate,
        (error) =>
          context.log.error("A room is listed without its game's listing", {
            ...this.#where,
            error,
          }),
      );
    }
    const stopped = watchdog.run(() => {
      room = this.#open(restored);
      this.#listing?.refresh(room.backend);
    }, watchdog.startMs);
    if (stopped?.frozen) throw restarting();
    if (stopped) {
      this.#faults.fault(stopped);
      throw couldNotStart();
    }
    this.#room = room;
    const meta = restored?.meta ?? this.#firstMeta();
    const probation = this.#probation = new Probation(
      meta.epoch,
      restored?.record,
      room.backend.worldState,
    );
    this.#trials = new RoomTrials(
      probation,
      context.storage.trials,
      () => {
        persister.recordChanged(true);
        return context.storage.flush();
      },
      () => this.#reschedule(),
    );
    const { ledger } = this.#profiles = new RoomProfiles(game.schema["~layout"], room, persister);
    const transfers = this.#transfers = new RoomTransfers(
      this.#where,
      room,
      persister,
      context,
      () => this.#reschedule(),
    );
    persister.follow(meta, ledger, {
      queuedAtMs: () => transfers.queuedAtMs,
      summary: () => summaryOf(room, this.#startedAtMs, this.listing, context),
      room,
      options: creation.options,
      lostTick,
      probation,
      guarded: (work) => this.#guarded(work),
      stale: () => this.#yield(),
    });
    try {
      const why = watchdog.run(
        () => persister.checkpoint(true),
        watchdog.startMs + extraMsFor(room, watchdog),
      );
      if (why) throw why;
    } catch (error) {
      persister.abort();
      context.log.error("A game's world cannot be saved", { ...this.#where, error });
      throw error instanceof Interruption && error.frozen ? restarting() : couldNotStart();
    }
    this.#wakeUp.extraMs = watchdog.startMs +
      extraMsFor(room, watchdog) * Number(restored !== undefined);
    if (restored?.world) {
      transfers.follow(room.backend.worldState!.transfers, restored.record.queuedAtMs);
    }
    this.meter.totals.roomsOpened++;
    const { host } = creation;
    context.log.debug(restored ? "A room resumed" : "A room opened", { ...this.#where, host });
    this.#reschedule();
  }

  get status(): RoomStatus {
    return this.#room;
  }

  get tick(): number {
    return this.#room.backend.tick;
  }

  get ticking(): boolean {
    return this.creation.host === "server" && this.game.schema.tickRate >= TICKING_RATE_MIN;
  }

  get listing(): JsonObject | undefined {
    return this.#listing?.value;
  }

  /** Whether it may be what killed an earlier process, so that matches are to stay out of it. */
  get suspect(): boolean {
    return this.#probation.suspect;
  }

  /** Whether it has stopped here, for whatever reason. */
  get gone(): boolean {
    return this.#gone;
  }

  /** Whether it is a slow room that the store could keep for now. */
  get unloadable(): boolean {
    return this.#slow && this.#transfers.idle &&
      canUnload(this.#room, this.creation.private, this.#nowMs());
  }

  /** Whether each of these options is as the room has it. */
  hasOptions(wanted: JsonObject = {}): boolean {
    // A relay has only what its creator gave, which nothing has checked.
    const options = this.#room.backend.worldState?.settings.options ??
      { ...this.game.schema["~layout"].options.initial, ...this.creation.options };
    return Object.entries(wanted).every(([name, value]) => sameJson(options[name], value));
  }

  /** Seats a connection or lets it watch. `server` is this one's address, as that client knows it. Throws a `Refusal`. */
  admit(connection: Connection, request: JoinRequest, server: string): RoomClient {
    this.#requireRunning();
    this.#profiles.requireCurrent(request);
    const client = this.#room.admit(this.#persister.guard(connection), request, this.#nowMs());
    this.#profiles.admitted(client, request);
    this.#transfers.admitted(client, server);
    this.#reschedule();
    this.context.log.debug("A client entered a room", { ...this.#where, player: client.player });
    return client;
  }

  receive(client: RoomClient, data: string | Uint8Array, arrivedAtMs?: number): void {
    if (this.#gone) return;
    this.#room.receive(client, data, this.#nowMs(arrivedAtMs));
    this.#reschedule();
  }

  disconnect(client: RoomClient): void {
    if (this.#gone) return;
    this.#room.disconnect(client, this.#nowMs());
    this.context.log.debug("A client left a room", { ...this.#where, player: client.player });
    this.#reschedule();
  }

  reserve(request: SeatRequest): { token: string } | { why: WatchReason } {
    this.#requireRunning();
    const outcome = this.#room.reserve(request, this.#nowMs());
    this.#reschedule();
    return outcome;
  }

  /** Holds seats for all of a group, and gives their tokens. Throws a `Refusal`, having held none. */
  reserveAll(requests: readonly SeatRequest[]): string[] {
    this.#requireRunning();
    // In a slow game this is an invitation, which its person may not see for days.
    const isInvitation = this.#slow && !requests.some(({ queued }) => queued);
    const holdMs = isInvitation
      ? graceOf(this.game.schema["~layout"], this.game["~rules"])!
      : SERVER_HOLD_MS;
    const tokens = this.#room.reserveAll(requests, holdMs, this.#nowMs());
    this.#reschedule();
    return tokens;
  }

  unreserve(tokens: readonly string[]): void {
    this.#room.unreserve(tokens, this.#nowMs());
    this.#reschedule();
  }

  extendReservations(durationMs: number): void {
    this.#room.extendReservations(this.#nowMs() + durationMs);
    this.#reschedule();
  }

  /** Throws a `ValueError` for a command that the schema lacks, or data that does not fit it. */
  command(name: string, data: JsonObject): void {
    this.#requireRunning();
    this.#room.backend.command(name, data);
    this.#reschedule();
  }

  /** As {@link command}, and gives what its rule returned once no recovery can go back before that. */
  async ask(name: string, data: JsonObject): Promise<Json> {
    this.#requireRunning();
    if (this.#gone) throw noSuchRoom(this.creation.id);
    const answering = this.#questions.ask(this.#room.backend, name, data);
    this.#reschedule();
    const answer = await answering;
    if (await this.#persister.sync()) return answer;
    if (!this.#closed) throw unanswered();
    await this.#persister.finished;
    return answer;
  }

  /** Closes a room that has not been played. Each token then leads to its target. */
  disband(targets: ReadonlyMap<string, ForwardTarget>): void {
    for (const [token, to] of targets) void this.#transfers.forward(token, to, this.tick);
    this.close();
  }

  /** Takes a person's seat from them for good. */
  kick(player: number, why: Refusal): void {
    this.#room.kick(player, why, this.#nowMs());
    this.#reschedule();
  }

  answer(call: ProfileCall): Promise<ProfileAnswer> {
    return this.#profiles.answer(call, this.#nowMs(), () => this.#reschedule());
  }

  /** Pauses it or lets it run. While it is paused, it runs `steps` more ticks. */
  pause(paused: boolean, steps = 0): void {
    const { backend } = this.#room;
    if (!(backend instanceof Arena)) return;
    backend.paused = paused;
    backend.steps = paused ? backend.steps + steps : 0;
    this.#reschedule();
  }

  /** Brings its game's totals up to date with what its arena has counted. */
  collect(): void {
    const { counts } = this.#room.backend;
    if (counts) this.meter.collect(counts);
  }

  close(reason?: string): void {
    try {
      this.#watched(() => this.#room.close(reason));
    } catch (error) {
      this.context.log.error("A room failed to close", { ...this.#where, error });
      this.#end(undefined);
    }
  }

  /** Stops the room where it is and has it stored, without telling its game or its clients. */
  suspend(): void {
    this.#guarded(() => {
      this.#room.backend.settle(this.#nowMs());
      // Even if nothing is new: the store may be stopping the room by having lost its last writes.
      this.#persister.checkpoint(true);
    });
    this.#probation.clear();
    this.#persister.stopping();
    this.#halt();
  }

  /** Has all of the room stored again with the next write. */
  rewrite(): void {
    this.#persister.rewrite();
  }

  /** A suspended room may have another owner by now, so it must write nothing more. */
  disown(): void {
    this.#persister.disown();
  }

  get instance(): string {
    return this.#room.backend.instance;
  }

  get #slow(): boolean {
    return this.game.schema["~layout"].slow;
  }

  get #where(): { game: string; room: string } {
    return { game: this.game.schema.name, room: this.creation.id };
  }

  #open(restored: RestoredRoom | undefined): Room {
    const { game, creation } = this;
    const { log, limits, seatsPerAddress, hostWaitMs, dev, sendBudget } = this.context;
    const { record, world } = restored ?? {};
    const { backlogBytes, backlogMs, messageDepth, spectatorsPerRoom } = limits;
    const persister = this.#persister;
    let lastTokens: readonly string[] = [];
    const options: OpenOptions = {
      entropy,
      ...seatsPerAddress !== undefined && { seatsPerAddress },
      ...standingRooms(game).includes(creation.id) && { emptyMs: Infinity },
      ...creation.byServer && { unvisitedMs: SERVER_HOLD_MS },
      beatMs: this.context.scheduler.beatMsFor(game.schema.tickRate),
      backlogBytes,
      backlogMs,
      isCongested: sendBudget.isCongested,
      messageDepthMax: messageDepth,
      spectatorsMax: spectatorsPerRoom,
      roster: record,
      epoch: restored?.meta.epoch,
      ...dev && { onWriteInView: (message: string) => log.warn(message, this.#where) },
      botMemories: world?.botMemories,
      onClaimsChanged: () => persister.recordChanged(true),
      onFrame: (frame) => persister.frame(frame),
      onEvent: (event, toServer) => this.#announce(event, toServer),
      onOutcome: (outcome, id, tick) => {
        persister.outcome(outcome, id, tick);
        this.#profiles.note(outcome);
        this.#questions.note(outcome);
        this.#transfers.note(outcome, tick);
      },
      servesTransfers: true,
      onTransferred: (claim, connection) => this.#transfers.departed(claim, connection),
      ...this.#slow && slowOptions(this.context, this.#startedAtMs),
      onActionFailed: (action, error) => this.#faults.actionFailed(action, error),
      onClosing: () => {
        lastTokens = this.#room.claims.map(({ token }) => token);
        persister.closing();
      },
      // A room that fails as it opens has no recording yet.
      onFault: (error, frame, site) => {
        const { tick, instance: recording } = this.#room?.backend ?? {};
        this.#faults.fault(error, frame, { tick, ...site, recording });
      },
      onEnded: (why) => this.#end(why, lastTokens),
    };
    if (world) return roomFor(world.simulation, options, this.#nowMs());
    if (creation.host === "server") return openRoom(game, creation, options, this.#nowMs());
    return openRelay(game, creation, {
      ...options,
      hostWaitMs,
      state: record?.relay?.state,
      onStateChanged: () => persister.recordChanged(false),
    }, this.#nowMs());
  }

  #firstMeta(): RoomMeta {
    const { variation, host, private: hidden } = this.creation;
    const nowMs = this.#startedAtMs;
    return {
      ...this.#where,
      instance: this.instance,
      epoch: 1,
      variation,
      private: hidden,
      host,
      phase: "live",
      startedAtMs: nowMs,
      updatedAtMs: nowMs,
      tick: 0,
      players: 0,
      freeSeats: 0,
    };
  }

  #announce(event: FinalEvent, toServer: boolean): void {
    // A tick that is being played a second time must not reuse the ids that the first delivered.
    const again = this.#lostTick > 0 && event.tick <= this.#lostTick;
    const id = again ? `${event.id}:${this.#persister.epoch}` : event.id;
    this.#persister.event({
      type: "game_event",
      ...this.#where,
      host: this.creation.host,
      ...event,
      id,
    }, toServer);
  }

  #requireRunning(): void {
    if (this.#gone && !this.#room.ended) throw restarting();
  }

  /** The store says that the room has another owner, whom its clients will find by asking again. */
  #yield(): void {
    // Whoever suspended a room sends its clients on.
    if (this.#gone && !this.#room.ended) return;
    this.context.log.warn("A room has another owner, and stops here", this.#where);
    this.#halt();
    this.#room.abandon(restarting());
  }

  /** Runs game code outside a tick, under the watchdog. */
  #watched(work: () => void): void {
    const { watchdog } = this.context;
    const why = watchdog.run(work, extraMsFor(this.#room, watchdog));
    if (why) this.#interrupted(why);
  }

  /** As `#watched`, and a throw ends the room. */
  #guarded(work: () => void): void {
    try {
      this.#watched(work);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Failing frees the game's resource, which is game code too, and is tried only once. */
  #fail(error: unknown): void {
    const { backend } = this.#room;
    if (this.context.watchdog.run(() => backend.fail(error))) backend.fail(error);
  }

  /** The world is half changed. After a freeze, the room carries on from the store, as after a crash. */
  #interrupted(why: Interruption): void {
    const { freezes, clock, log } = this.context;
    if (this.#gone) return this.#faults.fault(why);
    if (!why.frozen || !freezes.excuse(this.instance, clock.now())) return this.#fail(why);
    log.warn(
      "The process was frozen during a room's tick, so that room is loaded again",
      this.#where,
    );
    this.#persister.disown();
    this.#halt();
    this.#room.abandon(restarting());
  }

  #halt(failing?: Promise<void>): void {
    if (this.#gone) return;
    this.#gone = true;
    this.#profiles.close();
    this.#questions.close();
    this.#transfers.close();
    this.#trials.close();
    this.#budget.close();
    this.collect();
    this.#reschedule();
    this.onGone(this.#persister.finished, failing);
    // Only a resource is freed by game code.
    if (resourceOf(this.game)) this.#watched(() => this.#room.backend.free());
  }

  /** A tick may run a little ahead of the clock, and the room's time must not go back after it. */
  #nowMs(clockMs: number = this.context.clock.now()): number {
    return Math.max(clockMs, this.#advancedToMs);
  }

  #advance(nowMs: number): void {
    // First, so that a trial runs the tick that it was queued for, even if that is a little ahead of the clock.
    this.#advancedToMs = Math.max(nowMs, this.#advancedToMs);
    if (!this.#trials.admit()) return;
    const { clock } = this.context;
    const { backend, backend: { tick }, wakeAtMs } = this.#room;
    const startMs = clock.now();
    try {
      this.#room.advance(this.#advancedToMs);
    } catch (error) {
      // The arena catches a game's faults, so this one is ours. It still ends one room alone.
      this.context.log.error("A room failed", { ...this.#where, error });
      this.close();
    }
    if (!this.#gone) this.#listing?.refresh(backend);
    const endMs = clock.now();
    if (!this.#gone) this.#budget.spend(nowMs, endMs);
    this.#trials.end();
    if (backend.tick !== tick) {
      this.meter.ticked(wakeAtMs, startMs, endMs);
      this.#persister.spend(endMs - startMs);
      const unproven = !this.#probation.proven && this.#room.clients > 0;
      if (unproven && this.#probation.noteWatchedTick()) this.#persister.recordChanged(true);
    }
    this.#wakeUp.extraMs = extraMsFor(this.#room, this.context.watchdog);
    this.#reschedule();
  }

  #reschedule(): void {
    const atMs = this.#gone
      ? Infinity
      : this.#trials.wakeAtMs ?? Math.max(this.#room.wakeAtMs, this.#budget.restsUntilMs);
    this.context.scheduler.set(this.#wakeUp, atMs);
  }

  #end(why: Refusal | undefined, tokens: readonly string[] = []): void {
    if (this.#gone) return;
    const failed = why?.code !== "room_closed";
    this.#closed = !failed;
    if (failed) this.meter.totals.roomsFailed++;
    this.context.log.debug("A room ended", { ...this.#where, tick: this.tick, failed });
    const { game, creation, instance, tick } = this, result = why?.extra.result;
    for (const token of result === undefined ? [] : tokens) {
      this.context.storage.forwards.keepResult({ ...this.#where, token }, result!);
    }
    const ended = { game, creation, instance, tick, failedFrame: () => this.#faults.frame };
    storeEnd(ended, why, this.#persister, this.context.storage, (failing) => this.#halt(failing));
  }
}
