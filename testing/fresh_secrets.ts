/**
 * Finds a secret that leaks in the very tick that makes it, as when a deal is broadcast. Changing
 * secrets between ticks cannot show that, so this runs the tick again with one of its sources
 * changed (a random draw, a command or another player's action), and looks for something that the
 * viewer is sent and that changes as the secret does.
 *
 * @module
 */
import type { AnyWorld } from "../arena/sim/world.ts";
import { BACKLOG_LIMITS, Viewer } from "../arena/replication/viewer.ts";
import { Broadcaster } from "../arena/replication/broadcaster.ts";
import type { Checkpoint } from "../arena/save/checkpoint.ts";
import type { Data, RecordCodec } from "../wire/schema/codec.ts";
import type { Frame } from "../arena/save/journal.ts";
import type { Game } from "../arena/game/game.ts";
import { contentsOf, differences, type Message, observe } from "./observation.ts";
import { Scalar } from "../wire/schema/scalar.ts";
import { Simulation } from "../arena/sim/simulation.ts";
import { findConstant, findCopy, findDerived, type Trial } from "./leak_evidence.ts";
import { sameJson } from "../wire/json.ts";
import { withOpenSight } from "../arena/replication/sight.ts";

/** Of one tick's draws, this many are changed, evenly spread. */
const DRAWS_MAX = 48;
/** Ticks run again in one check. The ticks after those go unexamined. */
const TRIALS_MAX = 3000;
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
    const trials = this.#trials(before, frame, truth);
    const leak = findCopy(trials, fresh) ?? findDerived(trials, fresh) ??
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

  #trials(before: Checkpoint, frame: Frame, truth: Run): Trial[] {
    const trials: Trial[] = [];
    const attempt = (frame: Frame, draw?: (value: number, index: number) => number): void => {
      this.#trialsLeft--;
      let run;
      try {
        run = this.#run(before, frame, draw);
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

  #run(before: Checkpoint, frame: Frame, draw = (value: number, _index: number) => value): Run {
    return this.#using(before, (simulation) => {
      const { worldState, worldState: { random, layout } } = simulation;
      const next = random.next.bind(random);
      let draws = 0;
      random.next = () => draw(next(), draws++);
      const broadcaster = new Broadcaster(simulation, { host: "server" }, BACKLOG_LIMITS);
      const inboxes = [this.viewer, null].map((player) => listen(broadcaster, player));
      const outcome = simulation.step(frame);
      broadcaster.pending.add(frame.tick, outcome);
      broadcaster.broadcast(0);
      const [seen, published] = inboxes.map((it) => observe(layout, "plain", it, 0, Infinity));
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
