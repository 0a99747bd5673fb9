import type { Game } from "../../arena/game/game.ts";
import { isFailed } from "../../arena/save/journal.ts";
import { ValueError } from "../../wire/errors.ts";
import { type Connection, Refusal } from "../../wire/protocol/connection.ts";
import type {
  Catalog,
  PlaygroundMessage,
  PlaygroundRequest,
} from "../../wire/protocol/playground_types.ts";
import { moved, noSuchRoom, refusalFor } from "../base/refusals.ts";
import { sleep } from "../base/time.ts";
import { createRoom } from "../matchmaking/server_rooms.ts";
import type { Fault } from "../metrics/meters.ts";
import type { Peer } from "../net/peer.ts";
import type { OpenRecording } from "../replay/repository.ts";
import { LiveRoom } from "./live_room.ts";
import { momentAt } from "./moment.ts";
import type { PlaygroundServices } from "./playground.ts";
import { readRequest } from "./requests.ts";
import { testFor } from "./saved_test.ts";

const REPORT_GAP_MS = 200;
/** Requests that may wait behind a slow one, such as a seek in a long recording. */
const WAITING_MAX = 256;
/** A failed room's last good state is rebuilt before its end is stored. */
const END_POLLS = 50;
const END_POLL_MS = 100;

/** One open page of the playground: its requests, in order, and the room or recording that it shows. */
export class Tab {
  readonly hosting = false;
  #live: LiveRoom | undefined;
  #recordingId: string | undefined;
  /** Kept while its room runs no tick, so that dragging through it reads the store once. */
  #recording: { opened: OpenRecording; tick: number | undefined } | undefined;
  #queue = Promise.resolve();
  #waiting = 0;
  #cancelReport: (() => void) | undefined;
  #closed = false;

  constructor(
    private readonly services: PlaygroundServices,
    private readonly connection: Connection,
    private readonly peer: Peer,
    private readonly catalog: () => Promise<Catalog>,
  ) {
    this.#enqueue("list", () => this.#obey({ type: "list" }));
  }

  /** Throws a `Refusal` for a message that is no request. One that cannot be met is answered with a `problem`. */
  receive(data: string | Uint8Array): void {
    const request = readRequest(data);
    if (this.#waiting >= WAITING_MAX) {
      throw new Refusal("rate_limited", `At most ${WAITING_MAX} requests may wait`);
    }
    this.#enqueue(request.type, () => this.#obey(request));
  }

  close(): void {
    this.#closed = true;
    this.#leave();
  }

  #enqueue(request: string, work: () => Promise<void>): void {
    this.#waiting++;
    this.#queue = this.#queue.then(() => this.#closed ? undefined : work()).catch((error) => {
      const isMistake = error instanceof ValueError || error instanceof RangeError;
      const { code, message, extra: { url } } = isMistake
        ? new Refusal("bad_message", error.message)
        : refusalFor(error, this.services.registry.context.log);
      this.#send({ type: "problem", request, code, message, url });
    }).then(() => void this.#waiting--);
  }

  async #obey(request: PlaygroundRequest): Promise<void> {
    const { registry, lobby, repository } = this.services;
    switch (request.type) {
      case "list":
        return this.#send(await this.catalog());
      case "create": {
        const { variation, options } = request, game = registry.game(request.game);
        const { id } = await createRoom(lobby, game, { variation, options, private: true });
        return await this.#open(game, id);
      }
      case "open":
        return await this.#open(registry.game(request.game), request.room);
      case "open_recording":
        this.#leave();
        this.#recordingId = request.recording;
        return await this.#showEnd();
      case "seek":
        return await this.#showMoment(request.tick);
      case "save_test": {
        const { game, recording, fault } = await this.#partWith(request.tick);
        const [last] = recording.framesAfter(recording.head.lastTick - 1);
        if (fault && request.tick >= last.tick && !isFailed(last)) {
          const message = "A recording has no call of view, sight or bot, nor a rule that never " +
            "returned, so a test of this failure would pass. An earlier tick can be saved.";
          throw new Refusal("room_failed", message);
        }
        return this.#send(await testFor(game, recording, request, repository.run));
      }
      default:
        if (!this.#live) throw new Refusal("no_such_room", "The room is not running");
        return this.#live.obey(request);
    }
  }

  async #open(game: Game, id: string): Promise<void> {
    const { registry, lobby } = this.services, { name } = game.schema;
    // A room that was stored by the last server has to be opened before anyone knows where it runs.
    await lobby.open(game, id);
    const server = await lobby.elsewhere(game, id, this.peer);
    if (server) {
      throw moved(`${server}/playground/?${new URLSearchParams({ game: name, room: id })}`);
    }
    const room = await registry.find(game, id);
    if (!room) throw noSuchRoom(id);
    if (this.#closed) return;
    const live = new LiveRoom(room, this.services);
    this.#leave();
    this.#live = live;
    this.#recordingId = room.instance;
    this.#send({ type: "opened", game: name, room: id, recording: room.instance, live: true });
    this.#reportSoon(live);
  }

  #reportSoon(live: LiveRoom): void {
    this.#cancelReport = this.services.registry.context.clock.after(
      REPORT_GAP_MS,
      () =>
        this.#enqueue("report", async () => {
          if (live !== this.#live) return;
          if (!live.room.gone) {
            this.#reportSoon(live);
            // A page that has fallen behind gets the next one, in which no log line is missing.
            if (this.connection.backlog === 0) this.#send(live.report());
            return;
          }
          const { context } = this.services.registry;
          // People who were sent on as it closed have tokens that the page needs.
          if (!context.meters.faults.has(live.room.instance)) this.#send(await live.lastReport());
          live.close();
          this.#live = undefined;
          for (let poll = 0; live.room.status.ended && poll < END_POLLS; poll++) {
            this.#recording = undefined;
            if ((await this.#read().catch(() => undefined))?.room.phase === "finished") break;
            await sleep(context.clock, END_POLL_MS);
          }
          await this.#showEnd();
        }),
    );
  }

  async #showEnd(): Promise<void> {
    const { room: { game, room }, recording: { head } } = await this.#read();
    this.#send({ type: "opened", game, room, recording: this.#recordingId!, live: false });
    await this.#showMoment(head.lastTick);
  }

  async #showMoment(tick: number): Promise<void> {
    const { parts, recording: { head: { lastTick } } } = await this.#read();
    const { game, recording, fault } = await this.#partWith(tick);
    try {
      const moment = await this.services.repository.run(momentAt(game, recording, tick, fault));
      this.#send({ ...moment, lastTick, ...parts > 1 && { firstTick: 1 } });
    } catch (error) {
      throw new Refusal("room_failed", `The rules cannot play this recording again: ${error}`);
    }
  }

  /** A room's history starts a new part when its code changes. Only the last part can have its fault. */
  async #partWith(tick: number): Promise<OpenRecording & { fault?: Fault }> {
    const { registry, repository } = this.services, last = await this.#read();
    let part = last;
    for (let number = last.parts - 1; number > 0 && tick <= part.recording.keyframes[0].tick;) {
      part = await repository.open(`${last.room.instance}-p${number--}`, true);
    }
    const { faults } = registry.context.meters;
    return part === last ? { ...last, fault: faults.get(last.room.instance) } : part;
  }

  async #read(): Promise<OpenRecording> {
    const { registry, repository } = this.services, tick = this.#live?.room.tick;
    if (!this.#recordingId) throw new Refusal("not_found", "No room or recording is open");
    if (!this.#recording || this.#recording.tick !== tick) {
      await registry.context.storage.flush();
      this.#recording = { opened: await repository.open(this.#recordingId, true), tick };
    }
    return this.#recording.opened;
  }

  #leave(): void {
    this.#cancelReport?.();
    this.#live?.close();
    this.#live = this.#recording = this.#recordingId = undefined;
  }

  #send(message: PlaygroundMessage): void {
    if (!this.#closed) this.connection.send(JSON.stringify(message));
  }
}
