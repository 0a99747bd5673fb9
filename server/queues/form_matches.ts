/**
 * Who plays whom: a pure function of parties and time.
 *
 * Parties take their turn by how long they have waited. Each looks among its nearest neighbours in
 * rating for a set that fills every team exactly, with no two ratings further apart than its own window.
 * That set is then dealt into the teams whose totals are closest.
 *
 * @module
 */
import type { QueueDefinition } from "../../arena/game/travel_types.ts";

/** Neighbours that a party considers, beyond the number of seats. */
const SPARE_NEIGHBOURS = 12;
/** Steps that the two searches may take beyond one for each seat. Past that, they settle for what they have. */
const FILL_STEPS = 24;
const BALANCE_STEPS = 400;

/** People who are to be on one team. */
export interface Party {
  readonly size: number;
  /** The mean of its members'. */
  readonly rating: number;
  readonly sinceMs: number;
  /** Parties meet only if these are equal. */
  readonly pool: string;
  /** One for each member who counts against an address. */
  readonly addresses: readonly string[];
}

export interface MatchRules
  extends Pick<QueueDefinition, "teams" | "size" | "window" | "botsAfterMs"> {
  /** Applies between parties. Friends who share an address may always play together. */
  readonly seatsPerAddress?: number;
}

/** How far apart the ratings of a match may be, for a party that has waited this long. */
export function windowAfter(
  waitedMs: number,
  { start = 100, perSecond = 10, max = Infinity }: MatchRules["window"] = {},
): number {
  return Math.min(max, start + (waitedMs > 0 ? perSecond * waitedMs / 1000 : 0));
}

/** Gives up to `limit` matches, each a list of teams. No party is in two, and the same input gives the same result. */
export function formMatches<P extends Party>(
  parties: readonly P[],
  rules: MatchRules,
  nowMs: number,
  limit = Infinity,
): P[][][] {
  const seats = rules.teams * rules.size;
  const matches: P[][][] = [];
  for (const anchor of linkByRating(parties).sort((a, b) => a.party.sinceMs - b.party.sinceMs)) {
    if (matches.length >= limit) break;
    if (anchor.taken) continue;
    const waitedMs = nowMs - anchor.party.sinceMs;
    const window = windowAfter(waitedMs, rules.window);
    const withBots = waitedMs >= (rules.botsAfterMs ?? Infinity);
    const candidates = nearest(anchor, window, seats + SPARE_NEIGHBOURS);
    const picks = fill(candidates, window, rules, withBots);
    if (!picks) continue;
    for (const { link } of picks) unlink(link);
    matches.push(balance(picks.map(({ link, team }) => ({ party: link.party, team })), rules));
  }
  return matches;
}

/** A party in its pool's list, which is in order of rating and has only those who are not yet taken. */
interface Link<P> {
  readonly party: P;
  lower: Link<P> | undefined;
  higher: Link<P> | undefined;
  taken: boolean;
}

function linkByRating<P extends Party>(parties: readonly P[]): Link<P>[] {
  const highest = new Map<string, Link<P>>();
  return parties.toSorted((a, b) => a.rating - b.rating || a.sinceMs - b.sinceMs).map((party) => {
    const link = { party, lower: highest.get(party.pool), higher: undefined, taken: false };
    if (link.lower) link.lower.higher = link;
    highest.set(party.pool, link);
    return link;
  });
}

function unlink<P>(link: Link<P>): void {
  link.taken = true;
  if (link.lower) link.lower.higher = link.higher;
  if (link.higher) link.higher.lower = link.lower;
}

/** The anchor, and then its neighbours within `window`, the nearest first. */
function nearest<P extends Party>(anchor: Link<P>, window: number, count: number): Link<P>[] {
  const { rating } = anchor.party;
  const found = [anchor];
  let { lower, higher } = anchor;
  while (found.length < count && (lower || higher)) {
    const below = lower ? rating - lower.party.rating : Infinity;
    const above = higher ? higher.party.rating - rating : Infinity;
    if (Math.min(below, above) > window) break;
    found.push(below <= above ? lower! : higher!);
    if (below <= above) lower = lower!.lower;
    else higher = higher!.higher;
  }
  return found;
}

/**
 * Picks the first candidate and others to fill every team, or `withBots` as many seats as it can. It has to
 * backtrack: two against two, three who came alone leave no space for the pair that two of them could play.
 */
function fill<P extends Party>(
  candidates: readonly Link<P>[],
  window: number,
  rules: MatchRules,
  withBots: boolean,
): { link: Link<P>; team: number }[] | undefined {
  const { teams, size, seatsPerAddress } = rules, seats = teams * size;
  if (!withBots && !addsUpTo(candidates, seats)) return undefined;
  const free = new Array<number>(teams).fill(size);
  const picks: { link: Link<P>; team: number }[] = [];
  let best: typeof picks | undefined,
    bestSeated = withBots ? 0 : seats - 1,
    steps = seats + FILL_STEPS;

  function extend(from: number, seated: number, lowest: number, highest: number): void {
    if (seated > bestSeated) [best, bestSeated] = [picks.slice(), seated];
    // The anchor is always in.
    for (let at = from; at < (from === 0 ? 1 : candidates.length); at++) {
      const link = candidates[at], { size, rating } = link.party;
      const low = Math.min(lowest, rating), high = Math.max(highest, rating);
      if (
        high - low > window || seatsPerAddress && isCrowding(link.party, picks, seatsPerAddress)
      ) continue;
      for (let team = 0; team < teams; team++) {
        // Teams with the same space are alike.
        if (free[team] < size || free.indexOf(free[team]) < team) continue;
        if (bestSeated === seats || steps-- <= 0) return;
        free[team] -= size;
        picks.push({ link, team });
        extend(at + 1, seated + size, low, high);
        picks.pop();
        free[team] += size;
      }
      // Another party of this size would fit no better, unless ratings or addresses were in the way.
      while (
        at + 1 < candidates.length && from > 0 && steps < FILL_STEPS &&
        candidates[at + 1].party.size === size
      ) at++;
    }
  }
  extend(0, 0, Infinity, -Infinity);
  return best;
}

function addsUpTo(candidates: readonly Link<Party>[], seats: number): boolean {
  return candidates.reduce((sum, { party }) => sum + party.size, 0) >= seats;
}

function isCrowding(
  { addresses }: Party,
  picks: readonly { link: Link<Party> }[],
  max: number,
): boolean {
  return addresses.some((address) => {
    const count = (list: readonly string[]): number => list.filter((it) => it === address).length;
    const others = picks.reduce((sum, { link }) => sum + count(link.party.addresses), 0);
    return others > 0 && others + count(addresses) > max;
  });
}

/** Deals parties, which fit as they are `placed`, into teams: first as even in people, and then in rating, as it can find. */
function balance<P extends Party>(
  placed: { party: P; team: number }[],
  { teams, size }: MatchRules,
): P[][] {
  const people = placed.reduce((sum, { party }) => sum + party.size, 0);
  const mean = placed.reduce((sum, { party }) => sum + party.size * party.rating, 0) / people;
  // Relative to the mean, so that a bot's seat counts as an average player's.
  const weightOf = ({ size, rating }: Party): number => size * (rating - mean);
  placed.sort(({ party: a }, { party: b }) =>
    b.size - a.size || Math.abs(weightOf(b)) - Math.abs(weightOf(a))
  );
  const heads = new Float64Array(teams), weights = new Float64Array(teams), dealt: number[] = [];
  let best = placed.map(({ team }) => team), bestHeads = Infinity, bestGap = Infinity;
  let steps = placed.length + BALANCE_STEPS;

  function deal(at: number): void {
    if (at === placed.length) {
      const headGap = spread(heads), gap = spread(weights);
      if (headGap < bestHeads || headGap === bestHeads && gap < bestGap) {
        [best, bestHeads, bestGap] = [dealt.slice(), headGap, gap];
      }
      return;
    }
    const { party } = placed[at], weight = weightOf(party);
    // The likeliest team first: the emptiest, and of those the one that this party would even out.
    let first = 0;
    for (let team = 1; team < teams; team++) {
      if ((heads[team] - heads[first] || weight * (weights[team] - weights[first])) < 0) {
        first = team;
      }
    }
    for (let turn = 0; turn < teams; turn++) {
      const team = (first + turn) % teams;
      if (heads[team] + party.size > size || turn > 0 && heads[team] === 0) continue;
      if (steps-- <= 0 || bestGap === 0 && bestHeads <= 1) return;
      heads[team] += party.size;
      weights[team] += weight;
      dealt[at] = team;
      deal(at + 1);
      heads[team] -= party.size;
      weights[team] -= weight;
    }
  }
  deal(0);
  const result = Array.from(heads, (): P[] => []);
  for (const [at, { party }] of placed.entries()) result[best[at]].push(party);
  return result;
}

function spread(values: Float64Array): number {
  let lowest = Infinity, highest = -Infinity;
  for (const value of values) {
    lowest = Math.min(lowest, value);
    highest = Math.max(highest, value);
  }
  return highest - lowest;
}
