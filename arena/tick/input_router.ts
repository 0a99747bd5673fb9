import { type ClientRequest, requestReplicator } from "../../wire/protocol/action_codecs.ts";
import type { ClientMessage } from "../../wire/protocol/client_messages.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { ValueError, WireError } from "../../wire/errors.ts";
import { isCount } from "../../wire/json.ts";
import type { Replicator } from "../../wire/protocol/replicator.ts";
import { PONG } from "../../wire/protocol/sim_events.ts";
import type { Viewer } from "../replication/viewer.ts";
import { ACTION_QUEUE_MAX, InputBuffer } from "./input_buffer.ts";
import type {
  ActionEntry,
  Entry,
  Kick,
  Outcome,
  Person,
  ProfileEntry,
  TransferEntry,
} from "../save/journal.ts";
import { actionId, readRequest } from "./requests.ts";
import type { WorldState } from "../sim/world_state.ts";
import type { RollbackBuffer } from "./rollback_buffer.ts";

/** Commands waiting for the next tick. One more is an error for its sender. */
const COMMAND_QUEUE_MAX = 1024;

/** A packet that is further than this from its tick tells nothing about the link. */
const TIMING_RANGE_MS = 60_000;

/** Turns what comes from outside between two ticks into the entries of the next one. */
export class InputRouter {
  /** By seat, for each person. */
  readonly buffers = new Map<number, InputBuffer>();
  readonly #worldState: WorldState;
  readonly #rollback: RollbackBuffer;
  readonly #replicator: Replicator<ClientRequest>;
  readonly #awaited = new WeakMap<ActionEntry, { viewer: Viewer; id: number | string }>();
  #pending: Entry[] = [];

  constructor(worldState: WorldState, rollback: RollbackBuffer) {
    this.#worldState = worldState;
    this.#rollback = rollback;
    this.#replicator = requestReplicator(worldState.layout);
    // The people in a checkpoint have no connection to this arena yet.
    for (const { id: player, occupant, name, data, bot } of worldState.players) {
      if (bot) continue;
      this.#addBuffer({ player, occupant, name, data });
      this.presence(player, false);
    }
  }

  /** Whether the world must run to hear of something, even if nobody is watching. */
  get hasEntries(): boolean {
    if (this.#pending.length > 0) return true;
    for (const buffer of this.buffers.values()) if (buffer.hasActions) return true;
    return false;
  }

  seat({ player, occupant, name, data, account, profile, arrival }: Person): void {
    const person = {
      player,
      name,
      data,
      ...occupant !== undefined && { occupant },
      ...account !== undefined && { account },
      ...profile && { profile },
      ...arrival && { arrival },
    };
    this.#addBuffer(person);
    this.#pending.push({ type: "seat", ...person });
  }

  unseat(player: number): void {
    const lastActions = this.buffers.get(player)?.takeActions() ?? [];
    this.buffers.delete(player);
    // Leaving closes the connection too, which the game must not take for a drop.
    const last = this.#pending.at(-1);
    if (last?.type === "presence" && last.player === player) this.#pending.pop();
    this.#pending.push(...lastActions, { type: "unseat", player });
  }

  /** Forgets a person whom the game has kicked. False if they had gone already. */
  dropKicked({ player, occupant }: Kick): boolean {
    const person = this.buffers.get(player)?.person;
    return !!person && (person.occupant ?? occupant) === occupant && this.buffers.delete(player);
  }

  presence(player: number, connected: boolean): void {
    const buffer = this.buffers.get(player);
    if (!buffer) return;
    buffer.releaseInput(this.#worldState.tick);
    // Only the last change between two ticks counts, so a swift resume is not a drop to the game.
    const last = this.#pending.findLastIndex((entry) =>
      "player" in entry && entry.player === player
    );
    if (this.#pending[last]?.type === "presence") this.#pending.splice(last, 1);
    this.#pending.push({ type: "presence", player, connected });
  }

  /** Throws a `ValueError` if the schema has no such command or the data does not fit. */
  command(name: string, given: unknown, question?: number): void {
    const data = this.#worldState.layout.commands.require(name).accept(given, name);
    if (this.#pending.length >= COMMAND_QUEUE_MAX) {
      throw new RangeError(
        `Cannot send ${name}: ${COMMAND_QUEUE_MAX} commands are waiting for a tick`,
      );
    }
    this.#pending.push({ type: "command", name, data, ...question !== undefined && { question } });
  }

  /** Throws a `RangeError` if too much is waiting. */
  changeProfile(entry: ProfileEntry): void {
    if (this.#pending.length < COMMAND_QUEUE_MAX) return void this.#pending.push(entry);
    throw new RangeError(
      `Cannot change a profile: ${COMMAND_QUEUE_MAX} commands are waiting for a tick`,
    );
  }

  /** No limit is needed: a world has at most one transfer for each seat. */
  endTransfer(entry: TransferEntry): void {
    this.#pending.push(entry);
  }

  /** Takes a viewer's message. Throws a `Refusal` for bytes that cannot be read. */
  receive(
    viewer: Viewer,
    message: ClientMessage | Uint8Array,
    nowMs: number,
    roomTimeMs: number,
  ): void {
    const { layout, tick } = this.#worldState;
    try {
      if (message instanceof Uint8Array) {
        for (const { frame, actions } of this.#replicator.defer(message, undefined)) {
          const leadMs = layout.timeOf(frame) - roomTimeMs;
          if (Math.abs(leadMs) < TIMING_RANGE_MS) viewer.timePacket(frame, leadMs, nowMs);
          for (const request of actions) this.#take(viewer, request, frame);
        }
      } else if (message.type === "ping") {
        if (viewer.connection.backlog === 0) viewer.connection.send(PONG);
      } else if (!viewer.hear(message, nowMs)) {
        const request = readRequest(layout, message);
        if (request) this.#take(viewer, request, tick + 1);
      }
    } catch (error) {
      if (error instanceof WireError) throw new Refusal("bad_message", error.message);
      if (!(error instanceof ValueError) || message instanceof Uint8Array) throw error;
      const id = message.type === "action" ? actionId(message) : undefined;
      refuse(viewer, id, new Refusal("bad_message", error.message));
    }
  }

  /** The entries for a tick, bots aside. The `last` tick before a stop takes every action. */
  drain(tick: number, last: boolean): Entry[] {
    const entries = this.#pending;
    this.#pending = [];
    for (const buffer of this.buffers.values()) buffer.drain(tick, entries);
    if (last) { for (const buffer of this.buffers.values()) entries.push(...buffer.takeActions()); }
    if (this.#worldState.layout.shared) {
      // Rollback holds a result back for longer than the action's effects, which a client must not predict twice.
      for (const entry of entries) {
        const awaited = entry.type === "action" ? this.#awaited.get(entry) : undefined;
        if (awaited && isCount(awaited.id)) awaited.viewer.appliedAction = awaited.id;
      }
    }
    return entries;
  }

  /** Tells each player who asked what became of their action. */
  answer({ results }: Outcome): void {
    for (const { entry, code } of results) {
      const awaited = this.#awaited.get(entry);
      awaited?.viewer.reply({
        type: "action_result",
        id: awaited.id,
        ok: code === undefined,
        code,
      });
    }
  }

  #addBuffer(person: Person): void {
    const { layout, tick } = this.#worldState;
    this.buffers.set(person.player, new InputBuffer(person, layout, tick));
  }

  #take(viewer: Viewer, request: ClientRequest, stamp: number): void {
    if (request.type === "ack") {
      viewer.acknowledgedTick = Math.min(request.tick, viewer.sentTick);
      return;
    }
    if (request.type === "resync") {
      // It has stopped reading snapshots, so it will acknowledge no more of them.
      viewer.acknowledgedTick = -1;
      viewer.waiting = true;
      return;
    }
    const { tick, history, layout } = this.#worldState;
    const { player } = viewer;
    const buffer = player === null ? undefined : this.buffers.get(player);
    if (request.type === "input") {
      const delayMs = Math.min(request.delayMs, history?.maxMs ?? 0);
      if (layout.tickRate > 0) {
        buffer?.pushInput(request.input, delayMs, stamp, tick, this.#rollback);
      }
      return;
    }
    const { action: { name }, data, id } = request;
    if (!buffer) return refuse(viewer, id, new Refusal("no_seat", "A spectator cannot act"));
    const entry: ActionEntry = { type: "action", player: player!, name, data };
    if (!buffer.pushAction(entry, stamp, tick)) {
      const message = `A player may have ${ACTION_QUEUE_MAX} actions waiting at most`;
      return refuse(viewer, id, new Refusal("rate_limited", message));
    }
    if (id !== undefined) this.#awaited.set(entry, { viewer, id });
  }
}

/** Turns down one message and keeps the connection. */
function refuse(viewer: Viewer, id: number | string | undefined, refusal: Refusal): void {
  viewer.reply(refusal.toEvent(false));
  if (id !== undefined) viewer.reply({ type: "action_result", id, ok: false, code: refusal.code });
}
