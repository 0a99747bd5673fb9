import type { Forward } from "../persistence/forwards.ts";
import type { Game } from "../../arena/game/game.ts";
import {
  type QueueAnswer,
  type QueueCall,
  type QueueMember,
  queueOf,
  type QueueResult,
} from "./queue_types.ts";
import type { QueueMetrics } from "../../wire/protocol/api_types.ts";
import type { QueueStatus } from "../../wire/protocol/sim_events.ts";
import { RPC_BYTES_MAX } from "../store/directory.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { RoomContext } from "../rooms/room_types.ts";
import type { Waiter } from "../rooms/room_transfers.ts";
import { keyOf } from "../rooms/listing.ts";
import { queueTimeoutOf } from "../../arena/game/matchmaking_checks.ts";
import { randomId } from "../base/secrets.ts";
import { sleep } from "../base/time.ts";
import { windowAfter } from "./form_matches.ts";

const POLL_MS = 200;
const PROGRESS_MS = 1000;
/** Of the members in one call. Even at three bytes each, it fits. */
const CALL_CHARACTERS_MAX = RPC_BYTES_MAX / 4;
const REMOVALS_MAX = 1000;

interface Wait extends PromiseWithResolvers<Forward> {
  readonly member: QueueMember;
  readonly waiter: Waiter;
  reportAtMs: number;
}

/** Those on this node who wait in one queue. */
interface Line {
  readonly game: Game;
  readonly queue: string;
  /** By member id. */
  readonly waits: Map<string, Wait>;
}

/** Keeps this node's people in their queues, wherever those are held, and tells them how it goes. */
export class QueueClient {
  readonly #lines = new Map<string, Line>();

  constructor(
    private readonly context: RoomContext,
    private readonly call: (call: QueueCall) => Promise<QueueAnswer>,
  ) {}

  /** Gives a member's seat. Rejects with a `Refusal`, also once they are not `wanted`. */
  wait(game: Game, member: QueueMember, waiter: Waiter): Promise<Forward> {
    const key = keyOf(member.game, member.queue);
    if (!this.#lines.has(key)) {
      const line = { game, queue: member.queue, waits: new Map() };
      this.#lines.set(key, line);
      // After the rest of a party has been added.
      queueMicrotask(() => this.#poll(key, line));
    }
    const { waits } = this.#lines.get(key)!;
    waits.get(member.id)?.reject(
      new Refusal("replaced", "That place in the queue was resumed elsewhere"),
    );
    const wait = { ...Promise.withResolvers<Forward>(), member, waiter, reportAtMs: -Infinity };
    waits.set(member.id, wait);
    return wait.promise;
  }

  statusOf(
    game: Game,
    { queue, sinceMs }: Pick<QueueMember, "queue" | "sinceMs">,
    waiting: number,
  ): QueueStatus {
    const { rating, window: widening } = queueOf(game, queue);
    const waitedMs = Math.max(0, Math.round(this.context.dateMs() - sinceMs));
    const window = rating ? Math.round(windowAfter(waitedMs, widening)) : Infinity;
    return {
      game: game.schema.name,
      queue,
      phase: "searching",
      waitedMs,
      waiting,
      window: window < Infinity ? window : null,
    };
  }

  metrics(game: Game): QueueMetrics[] {
    const { name } = game.schema, { meters, dateMs } = this.context;
    return Object.keys(game["~rules"].queues ?? {}).map((queue) => {
      const waits = [...this.#lines.get(keyOf(name, queue))?.waits.values() ?? []];
      const oldestMs = waits.reduce(
        (most, { member }) => Math.max(most, dateMs() - member.sinceMs),
        0,
      );
      return { queue, waiting: waits.length, oldestMs, ...meters.game(name).queue(queue) };
    });
  }

  async #poll(key: string, line: Line): Promise<void> {
    const { game: { schema: { name: game } }, queue, waits } = line, { clock, log } = this.context;
    /** The members that the queue has heard of from this caller, and has not finished with. */
    const told = new Set<string>();
    let caller = randomId(), first = true, waiting = 0;
    while (waits.size + told.size > 0) {
      this.#dropEnded(line);
      const untold = waits.values().filter(({ member, waiter }) =>
        !told.has(member.id) && waiter.present()
      ).toArray();
      const add = oneCallOf(untold);
      const remove = told.values().filter((id) => !waits.get(id)?.waiter.present()).take(
        REMOVALS_MAX,
      ).toArray();
      const answer: QueueAnswer = await this.call({ game, queue, caller, first, add, remove })
        .catch((error) => {
          log.debug("A queue did not answer", { game, queue, why: error.message });
          return null;
        });
      first = !answer;
      if (answer) {
        for (const id of remove) told.delete(id);
        for (const { id } of add) told.add(id);
        for (const [id, result] of answer.results) {
          told.delete(id);
          this.#settle(line, id, result);
        }
        waiting = answer.waiting;
      } else {
        caller = randomId();
        told.clear();
      }
      this.#report(line, waiting);
      if (!answer || add.length === untold.length) await sleep(clock, POLL_MS);
    }
    this.#lines.delete(key);
  }

  #dropEnded(line: Line): void {
    const timeoutMs = queueTimeoutOf(queueOf(line.game, line.queue)), nowMs = this.context.dateMs();
    for (const [id, { member, waiter }] of line.waits) {
      if (!waiter.wanted()) {
        this.#settle(line, id, { code: "cancelled", message: "The wait was given up" });
      } else if (nowMs - member.sinceMs >= timeoutMs) {
        this.#settle(line, id, {
          code: "queue_timeout",
          message: `No match was found in ${Math.round(timeoutMs / 1000)} s`,
        });
      }
    }
  }

  #settle({ game, queue, waits }: Line, id: string, result: QueueResult): void {
    const wait = waits.get(id);
    if (!wait) return;
    waits.delete(id);
    const totals = this.context.meters.game(game.schema.name).queue(queue);
    if ("code" in result) {
      if (result.code === "queue_timeout") totals.timeouts++;
      return wait.reject(new Refusal(result.code, result.message));
    }
    totals.matched++;
    totals.waitedMs += this.context.dateMs() - wait.member.sinceMs;
    wait.resolve(result);
  }

  #report({ game, waits }: Line, waiting: number): void {
    const nowMs = this.context.clock.now();
    for (const wait of waits.values()) {
      if (nowMs < wait.reportAtMs) continue;
      wait.reportAtMs = nowMs + PROGRESS_MS;
      wait.waiter.progress(this.statusOf(game, wait.member, waiting));
    }
  }
}

/** The first members, and as many more as a call has room for. */
function oneCallOf(waits: readonly Wait[]): QueueMember[] {
  const members: QueueMember[] = [];
  for (let characters = 0; members.length < waits.length && characters < CALL_CHARACTERS_MAX;) {
    members.push(waits[members.length].member);
    characters += JSON.stringify(members.at(-1)).length;
  }
  return members;
}
