import { type Game, standingRooms } from "../../arena/game/game.ts";
import { encodeRecording, type Runner } from "../../arena/replay/file.ts";
import { type Recording, withoutPlayerData } from "../../arena/replay/recording.ts";
import { annotate, type Finding } from "../../arena/replay/verify.ts";
import { show } from "../../wire/errors.ts";
import type { RecordingListing } from "../../wire/protocol/api_types.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { Runtime } from "../base/runtime.ts";
import { keyOf } from "../rooms/listing.ts";
import type { RoomSummary, Store } from "../store/store.ts";
import { excerpt, partsOf } from "./history.ts";
import { MatchFinder, type MatchSpan } from "./matches.ts";
import { isBuildOf } from "../store/build.ts";

/** What replays may take from a server. docs/replays.md lists them. */
export const REPLAY_LIMITS = {
  /** Replays open at once. The operator may open as many again. */
  open: 16,
  /** Of those, from one address. */
  openPerAddress: 4,
  /** How long a replay may stand still with no message from its viewer. */
  idleMs: 600_000,
  /** Files being made at once. The operator may ask for as many again. */
  downloads: 2,
  /** Recordings in a list. */
  listed: 100,
} as const;

export interface OpenRecording {
  readonly game: Game;
  readonly room: RoomSummary;
  readonly recording: Recording;
  /** How many parts the room's history has. */
  readonly parts: number;
}

/** A room's instance; then `-p2` for its second part, or `-t900` for the match that ended then. */
const ID = /^(\w+)(?:-([pt])(\d{1,15}))?$/;
/** A search for matches reads a room's whole history, so a longer one is searched less often. */
const SCAN_GAP_MS = 2000;
const SCAN_BYTES_PER_MS = 200;

interface Search {
  readonly instance: string;
  readonly finder: MatchFinder;
  /** The history as it was last searched. Reading it holds up every room, and anyone may watch. */
  parts?: Recording[];
  tick: number;
  nextAtMs: number;
  done: Promise<void>;
}

/** The recordings in a store, and who may have which. */
export class RecordingRepository {
  /** By game and standing room, for its latest instance. */
  readonly #searches = new Map<string, Search>();

  constructor(
    readonly store: Store,
    readonly games: readonly Game[],
    readonly run: Runner,
    readonly runtime: Pick<Runtime, "clock" | "log">,
  ) {}

  /** Standing rooms' matches, then whole rooms; each newest first. */
  async list(admin: boolean, limit: number, only?: string): Promise<RecordingListing[]> {
    const { store, games } = this;
    const wanted = games.filter((game) =>
      game["~rules"].publishRecordings && (only ?? game.schema.name) === game.schema.name
    );
    const listings: RecordingListing[] = [];
    const rooms = admin ? await store.list({ game: only, limit }) : [];
    for (const game of wanted) {
      const { name } = game.schema;
      if (!admin) {
        rooms.push(...await store.list({ game: name, phase: "finished", private: false, limit }));
      }
      for (const id of standingRooms(game)) {
        const [room] = await store.list({ game: name, room: id, limit: 1 });
        const spans = room ? await this.#matchesIn(game, room) : [];
        listings.push(...spans.map((span) => this.#listing(room, span)).reverse());
      }
    }
    const played = rooms.filter(({ host, tick }) => host === "server" && tick > 0)
      .sort((a, b) => b.startedAtMs - a.startedAtMs);
    return [...listings, ...played.map((room) => this.#listing(room))].slice(0, limit);
  }

  /** Rejects with a `Refusal`, which is the same for a secret recording as for an absent one. */
  async open(id: string, admin: boolean): Promise<OpenRecording> {
    const { store, run } = this;
    const absent = new Refusal(
      "not_found",
      `There is no ${admin ? "" : "published "}recording ${show(id)}`,
    );
    const [, instance, cut, number] = ID.exec(id) ?? [];
    const [room] = instance ? await store.list({ instance }) : [];
    if (!room || (!admin && cut !== "t" && !this.#isPublished(room))) throw absent;
    const game = this.#gameOf(room);
    if (!game) {
      const message = `The recording is of ${room.game}, whose module was not given`;
      throw admin ? new Refusal("unknown_game", message) : absent;
    }
    const spans = cut === "t" ? await this.#matchesIn(game, room) : [];
    const span = spans.find(({ toTick }) => toTick === Number(number));
    if (cut === "t" && !span) throw absent;

    const search = span && this.#searches.get(keyOf(room.game, room.room));
    const searched = search?.instance === instance ? search.parts : undefined;
    const parts = searched ?? await run(partsOf(game, room, await store.history(instance)));
    const part = span
      ? parts.find(({ head, keyframes }) =>
        keyframes[0].tick < span.toTick && span.toTick <= head.lastTick
      )
      : parts[cut ? Number(number) - 1 : parts.length - 1];
    if (!part) throw absent;
    const recording = span ? await run(excerpt(game, part, span.fromTick, span.toTick)) : part;
    return { game, room, recording, parts: parts.length };
  }

  /**
   * A recording as a file. It gets a trace if this is the code that played it, unless running it
   * again diverges, which is then the `finding`. Rejects with a `Refusal`.
   */
  async file(
    { game, room, recording }: OpenRecording,
    admin: boolean,
  ): Promise<{ bytes: Uint8Array<ArrayBuffer>; finding?: Finding }> {
    const { run } = this;
    const onlyAdmin = (why: string): Refusal =>
      new Refusal(
        "unauthorized",
        `Anyone may watch this, but its file needs the admin token: ${why}`,
      );
    // The file holds the key of `world.random`, which foretells the rest of the room.
    if (!admin && room.phase === "live") throw onlyAdmin("its room is still in use");
    const given = admin ? recording : withoutPlayerData(recording);
    const sameCode = isBuildOf(game, recording.head.build);
    const outcome = sameCode || !admin ? await run(annotate(game, given)) : given;
    if ("head" in outcome) return { bytes: await encodeRecording(sameCode ? outcome : given, run) };
    if (!admin) throw onlyAdmin("it does not play the same with its players' data left out");
    return { bytes: await encodeRecording(given, run), finding: outcome };
  }

  #gameOf(room: RoomSummary): Game | undefined {
    return this.games.find(({ schema }) => schema.name === room.game);
  }

  #isPublished(room: RoomSummary): boolean {
    return !!this.#gameOf(room)?.["~rules"].publishRecordings && room.phase === "finished" &&
      !room.private;
  }

  #listing(room: RoomSummary, span?: MatchSpan): RecordingListing {
    const { instance, game, phase, startedAtMs, updatedAtMs, tick } = room;
    const layout = this.#gameOf(room)?.schema["~layout"];
    const wholeMs = layout?.tickRate ? layout.timeOf(tick) : updatedAtMs - startedAtMs;
    return {
      id: span ? `${instance}-t${span.toTick}` : instance,
      game,
      room: room.room,
      phase,
      startedAtMs,
      ticks: span ? span.toTick - span.fromTick : tick,
      durationMs: Math.round(span?.durationMs ?? wholeMs),
      published: span !== undefined || this.#isPublished(room),
    };
  }

  /** The finished matches that a game publishes from one of its standing rooms. */
  async #matchesIn(game: Game, room: RoomSummary): Promise<readonly MatchSpan[]> {
    const { store, run, runtime: { clock, log } } = this;
    const publish = game["~rules"].publishRecordings;
    if (typeof publish !== "object" || room.private || !standingRooms(game).includes(room.room)) {
      return [];
    }
    const { instance } = room;
    const key = keyOf(room.game, room.room);
    if (this.#searches.get(key)?.instance !== instance) {
      const [latest] = await store.list({ game: room.game, room: room.room, limit: 1 });
      if (latest?.instance !== instance) return [];
    }
    let known = this.#searches.get(key);
    if (known?.instance !== instance) {
      const finder = new MatchFinder();
      known = { instance, finder, tick: 0, nextAtMs: -Infinity, done: Promise.resolve() };
      this.#searches.set(key, known);
    }
    const search = known;
    const scan = async (): Promise<void> => {
      search.parts = await run(partsOf(game, room, await store.history(instance)));
      for (const part of search.parts) {
        if (!isBuildOf(game, part.head.build)) continue;
        await run(search.finder.scan(game, (state) => publish.matchOver(state), part));
      }
    };
    if (room.tick > search.tick && clock.now() >= search.nextAtMs) {
      search.tick = room.tick;
      search.nextAtMs = Infinity;
      search.done = scan().catch((error) => {
        if (error instanceof Refusal) return;
        log.error("Cannot find a room's matches", { game: room.game, room: room.room, error });
      }).then(() => {
        search.nextAtMs = clock.now() + Math.max(SCAN_GAP_MS, room.bytes / SCAN_BYTES_PER_MS);
      });
    }
    await search.done;
    return search.finder.found;
  }
}
