/**
 * Finds a secret that leaks in the very tick that makes it, as when a deal is broadcast. Changing
 * secrets between ticks cannot show that, so this runs the tick again with one of its sources
 * changed (a draw, a command, another player's action or an unseen item of the state), and looks for something that the
 * viewer is sent and that changes as the secret does.
 *
 * @module
 */
import type { AnyWorld } from "../arena/sim/world.ts";
import { BACKLOG_LIMITS, Viewer } from "../arena/replication/viewer.ts";
import { Broadcaster } from "../arena/replication/broadcaster.ts";
import type { Checkpoint } from "../arena/save/checkpoint.ts";
import type { Data, RecordCodec } from "../wire/schema/codec.ts";
import { type Frame, Outcome } from "../arena/save/journal.ts";
import type { Game } from "../arena/game/game.ts";
import { contentsOf, differences, type Message, observe } from "./observation.ts";
import { listingOf } from "../arena/replication/listing.ts";
import { Scalar } from "../wire/schema/scalar.ts";
import { Simulation } from "../arena/sim/simulation.ts";
import { findConstant, findCopy, findDerived, isNear, type Trial } from "./leak_evidence.ts";
import { type JsonObject, sameJson } from "../wire/json.ts";
import { withOpenSight } from "../arena/replication/sight.ts";

/** Of one tick's draws, this many are changed, evenly spread. */
const DRAWS_MAX = 128;
/** Ticks run again in one check. The ticks after those go unexamined. */
const TRIALS_MAX = 3000;
/** Of the places in the state that a secret may have been taken from, this many are changed. */
const ORIGINS_MAX = 16;
const DRAW_CHANGES = [(draw: number) => (draw + 0.5) % 1, () => 0, () => 1 - 2 ** -32];

/** A tick that the viewer was there for. */
export interface PlayedTick {
  readonly before: Checkpoint;
  readonly frame: Frame;
}

/** What became of one run of a tick. */
interface Run {
  readonly world: Data;
  /** By the viewer, and by a spectator who sees every entity. */
  readonly seen: Data;
  readonly published: Data;
  readonly draws: number;
  readonly refusals: string;
}

export class FreshSecretSearch {
  readonly #game: Game;
  #trialsLeft = TRIALS_MAX;

  constructor(
    game: Game,
    private readonly viewer: number | null,
    private readonly changeSecrets: (world: AnyWorld) => void,
  ) {
    this.#game = viewer === null ? game : withOpenSight(game);
  }

  /** Says what gives away which secret, if anything in this tick does. */
  findLeak({ before, frame }: PlayedTick): string | undefined {
    if (this.#trialsLeft <= 0) return undefined;
    let found;
    try {
      found = this.#freshSecrets(before, frame);
    } catch {
      // `changeSecrets` may rely on its own earlier changes, which this world has not had.
      return undefined;
    }
    const { fresh, disguised } = found;
    if (fresh.size === 0) return undefined;
    const truth = this.#run(before, frame);
    const known = this.#run(before);
    // A card that was taken from the table is no secret for going into a hand.
    const shown = [...differences(known.seen, truth.seen).values()].map(([was]) => was);
    const written = differences(known.world, truth.world);
    const values = new Set([...fresh].map((path) => written.get(path)?.[1]));
    const origins = [...written].filter(([path, [was]]) =>
      path.startsWith("state.") && was !== undefined && values.has(was)
    );
    const trials = this.#trials(before, frame, truth, known, origins.map(([path]) => path));
    for (const path of fresh) {
      const drawn = trials.some(({ ofDraw, world }) => ofDraw && world.has(path));
      if (!drawn && shown.some((it) => isNear(it, written.get(path)?.[1]))) fresh.delete(path);
    }
    const leak = findCopy(trials, fresh, this.viewer) ?? findDerived(trials, fresh) ??
      findConstant(trials, fresh, truth.world, truth.seen, disguised);
    return leak && `${leak.seen} gives away ${leak.secret}, on tick ${frame.tick}, which made it`;
  }

  /**
   * The places that `changeSecrets` changes and that this tick wrote anew. One that it only updated,
   * as damage does a hidden health, is still hidden by its earlier value.
   */
  #freshSecrets(before: Checkpoint, frame: Frame): { fresh: Set<string>; disguised: Data } {
    const [start, end, disguised] = this.#using(before, (simulation) => {
      const start = contentsOf(simulation.worldState);
      simulation.step(frame);
      const end = contentsOf(simulation.worldState);
      this.changeSecrets(simulation.world);
      return [start, end, contentsOf(simulation.worldState)];
    });
    const written = differences(start, end);
    const secrets = [...differences(end, disguised)]
      .filter(([path, [value]]) => value !== undefined && written.has(path));
    if (secrets.length === 0) return { fresh: new Set(), disguised };
    const inherited = frame.tick === 1 ? new Map() : this.#using(before, (simulation) => {
      this.changeSecrets(simulation.world);
      simulation.step(frame);
      return differences(end, contentsOf(simulation.worldState));
    });
    const isFresh = (path: string): boolean =>
      written.get(path)![0] === undefined || !inherited.has(path);
    return { fresh: new Set(secrets.map(([path]) => path).filter(isFresh)), disguised };
  }

  #trials(before: Checkpoint, frame: Frame, truth: Run, known: Run, origins: string[]): Trial[] {
    const trials: Trial[] = [];
    const attempt = (
      frame: Frame,
      draw?: (value: number, index: number) => number,
      from = before,
    ): void => {
      this.#trialsLeft--;
      let run;
      try {
        if (from !== before && differences(known.seen, this.#run(from).seen).size > 0) return;
        run = this.#run(from, frame, draw);
      } catch {
        return; // The rules need not cope with what could not have happened.
      }
      // More or fewer draws would shift all the later ones, and change everything.
      if (run.draws !== truth.draws || run.refusals !== truth.refusals) return;
      const [world, seen, published] = (["world", "seen", "published"] as const)
        .map((part) => differences(truth[part], run[part]));
      trials.push({ ofDraw: draw !== undefined, world, seen, published });
    };
    for (let at = 0; at < truth.draws; at += Math.ceil(truth.draws / DRAWS_MAX)) {
      for (const change of DRAW_CHANGES) {
        attempt(frame, (it, index) => index === at ? change(it) : it);
      }
    }
    for (const path of origins.slice(-ORIGINS_MAX)) {
      for (const state of swapsOf(before.state, path.split(".").slice(1))) {
        attempt(frame, undefined, { ...before, state });
      }
    }
    const { actions, commands } = this.#game.schema["~layout"];
    frame.entries.forEach((entry, at) => {
      if (entry.type !== "command" && (entry.type !== "action" || entry.player === this.viewer)) {
        return;
      }
      const codec = entry.type === "action"
        ? actions.require(entry.name).codec
        : commands.require(entry.name);
      for (const data of variantsOf(codec, entry.data)) {
        attempt({ ...frame, entries: frame.entries.with(at, { ...entry, data }) });
      }
    });
    return trials;
  }

  /** With no frame, the world as it stands. */
  #run(before: Checkpoint, frame?: Frame, draw = (value: number, _index: number) => value): Run {
    return this.#using(before, (simulation) => {
      const { worldState, worldState: { random, layout } } = simulation;
      const next = random.next.bind(random);
      let draws = 0;
      random.next = () => draw(next(), draws++);
      const broadcaster = new Broadcaster(simulation, { host: "server" }, BACKLOG_LIMITS);
      const inboxes = [this.viewer, null].map((player) => listen(broadcaster, player));
      const outcome = frame ? simulation.step(frame) : new Outcome();
      broadcaster.pending.add(worldState.tick, outcome);
      // Before its first tick, a world is not one that a view was written for.
      if (worldState.tick > 0) broadcaster.broadcast(0);
      const listing = worldState.tick > 0 ? listingOf(simulation) : undefined;
      const [seen, published] = inboxes.map((it) => ({
        ...observe(layout, "plain", it, 0, Infinity),
        listing,
      }));
      const refusals = outcome.results.map(({ code }) => code).join();
      return { world: contentsOf(worldState), seen, published, draws, refusals };
    });
  }

  #using<T>(checkpoint: Checkpoint, use: (simulation: Simulation) => T): T {
    const simulation = Simulation.restore(this.#game, checkpoint);
    try {
      return use(simulation);
    } finally {
      simulation.worldState.free();
    }
  }
}

function listen(broadcaster: Broadcaster, player: number | null): Message[] {
  const inbox: Message[] = [];
  const connection = {
    send: (data: Message) => void inbox.push(data.slice()),
    close() {},
    backlog: 0,
  };
  const who = player === null
    ? { you: null, why: "watch" } as const
    : { you: { player, name: "", token: "" } };
  broadcaster.add(new Viewer(connection, { format: "plain", ...who }));
  return inbox;
}

/** The state with the list item that holds `path` exchanged for each end and the middle of its list. */
function* swapsOf(state: JsonObject, path: readonly string[]): Generator<JsonObject> {
  for (const share of [0, 0.5, 1]) {
    const copy = structuredClone(state);
    let list: unknown[] | undefined, index = 0, node: unknown = copy;
    for (const key of path) {
      if (Array.isArray(node)) [list, index] = [node, Number(key)];
      node = (node as Data | undefined)?.[key];
    }
    const other = Math.round(share * ((list?.length ?? 0) - 1));
    if (!list || other === index) continue;
    [list[index], list[other]] = [list[other], list[index]];
    yield copy;
  }
}

/** The same data with one field a little different, in each way that still fits. */
function* variantsOf(codec: RecordCodec, data: Data): Generator<Data> {
  const nearby = (value: unknown): unknown[] => {
    if (typeof value === "number") return [value + 1, value - 1];
    if (typeof value === "string") return [`${value}x`, value.slice(0, -1)];
    if (typeof value !== "object" || value === null) return [!value];
    return Object.entries(value).slice(0, 8).flatMap(([key, item]) =>
      nearby(item).map((it) => Object.assign(structuredClone(value), { [key]: it }))
    );
  };
  for (const { name, codec: field } of codec.fields) {
    const choices = field instanceof Scalar ? field.choices?.slice(0, 4) : undefined;
    for (const value of choices ?? nearby(data[name])) {
      try {
        const variant = codec.round(codec.accept({ ...data, [name]: value }, name));
        if (!sameJson(data, variant)) yield variant;
      } catch {
        continue;
      }
    }
  }
}
