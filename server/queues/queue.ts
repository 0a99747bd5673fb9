import type { Game } from "../../arena/game/game.ts";
import type { JsonObject } from "../../wire/json.ts";
import { formMatches, type MatchRules, type Party } from "./form_matches.ts";
import {
  type QueueAnswer,
  type QueueCall,
  type QueueMember,
  queueOf,
  type QueueResult,
} from "./queue_types.ts";
import type { QueueDefinition } from "../../arena/game/travel_types.ts";
import type { Registry } from "../rooms/registry.ts";
import { type RoomContext, type RoomOrder, SERVER_HOLD_MS } from "../rooms/room_types.ts";
import { keyOf } from "../rooms/listing.ts";
import { randomId } from "../base/secrets.ts";
import { refusalFor } from "../base/refusals.ts";
import { tooMany } from "../base/limits.ts";

/** The least time between two passes. */
const PASS_GAP_MS = 400;
/** Rooms that may be in the making at once, so that a crowd does not stall the server. */
const PLACING_MAX = 64;
/** A node that has not called for this long has gone, and its people with it. */
const CALLER_SILENCE_MS = 3000;
/** How long a party waits for members who are connected to other nodes, or are reconnecting. */
const STRAGGLER_MS = 10_000;
/** Results in one answer. */
const RESULTS_MAX = 1000;

interface Caller {
  heardAtMs: number;
  readonly results: [string, QueueResult][];
}

interface Entry {
  readonly member: QueueMember;
  caller: Caller;
  readonly addedAtMs: number;
}

/** One queue of one game, on the node that holds it. It does nothing unless it is called, and holds no timer. */
export class Queue {
  /** By member id. */
  readonly #entries = new Map<string, Entry>();
  readonly #byAccount = new Map<string, string>();
  readonly #callers = new Map<string, Caller>();
  /** The members of matches whose rooms are being made. */
  readonly #placing = new Set<string>();
  /** Oldest first: what members were given, for one who dropped before hearing it. */
  readonly #given = new Map<string, { readonly result: QueueResult; readonly untilMs: number }>();
  readonly #rules: QueueDefinition & MatchRules;
  #roomsInMaking = 0;
  #passAtMs = -Infinity;

  constructor(
    private readonly game: Game,
    private readonly name: string,
    private readonly context: RoomContext,
    private readonly order: (order: RoomOrder) => Promise<string[]>,
  ) {
    this.#rules = {
      ...queueOf(game, name),
      seatsPerAddress: context.seatsPerAddress ?? game["~rules"].seatsPerAddress,
    };
  }

  answer({ caller: name, first, add, remove }: QueueCall): QueueAnswer {
    const nowMs = this.context.clock.now();
    this.#expire(nowMs);
    if (first) this.#callers.set(name, { heardAtMs: nowMs, results: [] });
    const caller = this.#callers.get(name);
    if (!caller) return null;
    caller.heardAtMs = nowMs;
    for (const id of remove) if (this.#entries.get(id)?.caller === caller) this.#remove(id);
    for (const member of add) this.#add(member, caller, nowMs);
    if (nowMs >= this.#passAtMs) this.#pass(nowMs);
    return { waiting: this.#entries.size, results: caller.results.splice(0, RESULTS_MAX) };
  }

  #expire(nowMs: number): void {
    for (const [id, { untilMs }] of this.#given) {
      if (untilMs > nowMs) break;
      this.#given.delete(id);
    }
    for (const [name, caller] of this.#callers) {
      if (nowMs - caller.heardAtMs < CALLER_SILENCE_MS) continue;
      this.#callers.delete(name);
      for (const [id, entry] of this.#entries) if (entry.caller === caller) this.#remove(id);
    }
  }

  #add(member: QueueMember, caller: Caller, addedAtMs: number): void {
    const { id, seat: { account } } = member, { limits } = this.context;
    const given = this.#given.get(id), known = this.#entries.get(id);
    if (given) return void caller.results.push([id, given.result]);
    if (known) return void (known.caller = caller);
    if (this.#entries.size >= limits.queuedPlayers) {
      const { code, message } = tooMany("people in this queue", "queuedPlayers", limits);
      return void caller.results.push([id, { code, message }]);
    }
    const earlier = account === undefined ? undefined : this.#byAccount.get(account);
    if (earlier !== undefined) {
      this.#finish(earlier, {
        code: "replaced",
        message: "Your account has entered this queue again",
      });
    }
    this.#entries.set(id, { member, caller, addedAtMs });
    if (account !== undefined) this.#byAccount.set(account, id);
  }

  #remove(id: string): void {
    const account = this.#entries.get(id)?.member.seat.account;
    this.#entries.delete(id);
    if (account !== undefined) this.#byAccount.delete(account);
  }

  #finish(id: string, result: QueueResult): void {
    if (this.#given.has(id)) return;
    this.#entries.get(id)?.caller.results.push([id, result]);
    this.#remove(id);
    this.#given.set(id, { result, untilMs: this.context.clock.now() + SERVER_HOLD_MS });
  }

  #pass(nowMs: number): void {
    this.#passAtMs = nowMs + PASS_GAP_MS;
    const waiting = this.#entries.values().filter(({ member }) => !this.#placing.has(member.id));
    const parties = Map.groupBy(waiting, ({ member }) => member.party).values()
      .filter((entries) =>
        entries.length >= entries[0].member.partySize ||
        entries.every(({ addedAtMs }) => nowMs - addedAtMs >= STRAGGLER_MS)
      )
      .map((entries) => partyOf(entries.map(({ member }) => member))).toArray();
    for (
      const teams of formMatches(
        parties,
        this.#rules,
        this.context.dateMs(),
        PLACING_MAX - this.#roomsInMaking,
      )
    ) {
      void this.#place(teams.map((team) => team.flatMap(({ members }) => members)));
    }
  }

  async #place(teams: readonly QueueMember[][]): Promise<void> {
    const members = teams.flat(), game = this.game.schema.name, id = randomId();
    const reserve = teams.flatMap((team, number) =>
      team.map(({ id: _, game: __, queue: ___, seat, ...queued }, at) => ({
        ...seat,
        queued,
        player: at * teams.length + number,
      }))
    );
    const options = { ...this.#rules.options, ...members[0].options } as JsonObject;
    this.#roomsInMaking++;
    for (const { id } of members) this.#placing.add(id);
    try {
      const tokens = await this.order({
        game,
        id,
        create: { id, variation: 0, options, private: true, host: "server" },
        reserve,
      });
      for (const [at, member] of members.entries()) {
        this.#finish(member.id, { game, room: id, token: tokens[at] });
      }
    } catch (error) {
      // After a passing fault they are still in the queue, for the next pass.
      const { code, message, extra } = refusalFor(error, this.context.log);
      this.context.log.debug("A queue's match could not be given a room", {
        game,
        queue: this.name,
        why: message,
      });
      if (!extra.retry) {
        for (const member of members) this.#finish(member.id, { code, message });
      }
    } finally {
      this.#roomsInMaking--;
      for (const { id } of members) this.#placing.delete(id);
    }
  }
}

function partyOf(
  members: readonly QueueMember[],
): Party & { readonly members: readonly QueueMember[] } {
  const [{ sinceMs, options }] = members;
  return {
    members,
    size: members.length,
    rating: members.reduce((sum, { rating }) => sum + rating, 0) / members.length,
    sinceMs,
    pool: JSON.stringify(options),
    addresses: members.flatMap(({ address }) => address ?? []),
  };
}

/** Answers for every queue that is asked for on this node. Throws a `Refusal` for one that no game has. */
export function queueHost(
  registry: Registry,
  order: (order: RoomOrder) => Promise<string[]>,
): (call: QueueCall) => QueueAnswer {
  const queues = new Map<string, Queue>();
  return (call) => {
    const key = keyOf(call.game, call.queue);
    if (!queues.has(key)) {
      queues.set(key, new Queue(registry.game(call.game), call.queue, registry.context, order));
    }
    return queues.get(key)!.answer(call);
  };
}
