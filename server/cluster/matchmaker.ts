import type { Game } from "../../arena/game.ts";
import type { Clock } from "../../wire/clock.ts";
import { Refusal } from "../../wire/connection.ts";
import { unavailable } from "../refusals.ts";
import { standingRooms } from "../rooms/hosted_room.ts";
import { checkMayOpen, dormantRooms } from "../rooms/match.ts";
import { keyOf } from "../rooms/listing.ts";
import type { Registry } from "../rooms/registry.ts";
import { type Calls, isPassing, type Placed, type Seeker } from "./calls.ts";
import type { Claims } from "./claims.ts";
import type { Placement } from "./placement.ts";

/** Seekers who may wait for one game and variation. */
const QUEUE_MAX = 1000;
/** How long the node in charge has for a match, its queue included. */
const MATCH_MS = 5000;
/** A seeker who has queued for longer will be gone before a seat is found, and would waste it. */
const QUEUED_MS = 3500;
/** A seat can go, or a node fail, between the offer and the reservation. */
const ATTEMPTS = 3;

export interface MatchmakerServices {
  readonly registry: Registry;
  readonly placement: Placement;
  readonly claims: Claims;
  readonly calls: Calls;
  readonly clock: Clock;
}

/**
 * Matches across nodes as rooms/match.ts does within one. Everyone who wants the same game and
 * variation goes through one node, one at a time, so that people who ask at the same moment on
 * different nodes meet, and one address cannot open a room on each.
 */
export class Matchmaker {
  readonly #services: MatchmakerServices;
  readonly #queues = new Map<string, { length: number; last: Promise<unknown> }>();

  constructor(services: MatchmakerServices) {
    this.#services = services;
  }

  /** Takes a seeker to the node in charge. Throws a `Refusal`. */
  seek(seeker: Seeker): Promise<Placed> {
    const { placement, calls } = this.#services;
    return persist(() => {
      const node = placement.inCharge(seeker.game, `match ${seeker.variation}`);
      return node && calls.ask(node, "match", seeker, MATCH_MS);
    });
  }

  /** Finds a seat, as the node in charge. Throws a `Refusal`. */
  serve(seeker: Seeker): Promise<Placed> {
    const game = this.#services.registry.game(seeker.game);
    const name = `${seeker.game} ${seeker.variation}`;
    const queue = this.#queues.get(name) ?? { length: 0, last: Promise.resolve() };
    if (queue.length >= QUEUE_MAX) {
      const message = `${QUEUE_MAX} people are already waiting for a match: try again`;
      throw new Refusal("rate_limited", message, { retry: true });
    }
    this.#queues.set(name, queue);
    queue.length++;
    const { clock } = this.#services;
    const deadlineMs = clock.now() + QUEUED_MS;
    const placed = queue.last.then(() => {
      if (clock.now() <= deadlineMs) return persist(() => this.#place(game, seeker));
      const message = "Too many people are waiting for a match: try again";
      throw new Refusal("rate_limited", message, { retry: true });
    });
    queue.last = placed.catch(() => {}).then(() => --queue.length || this.#queues.delete(name));
    return placed;
  }

  async #place(game: Game, seeker: Seeker): Promise<Placed | undefined> {
    const { registry, placement, claims, calls } = this.#services;
    if (seeker.variation === 0) await this.#wake(game, standingRooms(game));
    let survey = await this.#survey(seeker);
    if (!survey.node && !survey.rationed) {
      const dormant = await dormantRooms(registry, game, seeker.variation);
      if (await this.#wake(game, dormant, claims)) survey = await this.#survey(seeker);
    }
    if (!survey.node) checkMayOpen(game, survey.rationed);
    const node = survey.node ?? placement.choose(seeker.game);
    const seat = await calls.ask(node, "reserve", { ...seeker, create: !survey.node });
    return seat && { ...seat, node };
  }

  /** Has rooms opened, and says whether any was. Given `claims`, it skips those that have a node. */
  async #wake(game: Game, ids: readonly string[], claims?: Claims): Promise<boolean> {
    const woken = await Promise.allSettled(ids.map(async (id) => {
      if (await claims?.ownerOf(keyOf(game.schema.name, id))) return undefined;
      return await this.#services.placement.locate(game, id);
    }));
    return woken.some((it) => it.status === "fulfilled" && it.value !== undefined);
  }

  /** The node with the fullest room that will take the seeker. A silent node offers nothing. */
  async #survey(seeker: Seeker): Promise<{ node?: Placed["node"]; rationed: boolean }> {
    const { placement, calls } = this.#services;
    const { game, applicant: { address, cookie }, variation } = seeker;
    const brief = { game, variation, applicant: { address, cookie } };
    const asked = placement.serving(game).map((node) =>
      calls.ask(node, "offer", brief).then((offer) => [{ ...offer, node }], () => [])
    );
    const offers = (await Promise.all(asked)).flat();
    const [best] = offers.filter((it) => it.freeSeats > 0).sort((a, b) =>
      a.freeSeats - b.freeSeats
    );
    return { node: best?.node, rationed: offers.some((it) => it.rationed) };
  }
}

async function persist(attempt: () => Promise<Placed | undefined> | undefined): Promise<Placed> {
  for (let count = 0; count < ATTEMPTS; count++) {
    try {
      const placed = await attempt();
      if (placed) return placed;
    } catch (error) {
      if (!isPassing(error)) throw error;
    }
  }
  throw unavailable();
}
