/** An evening in one queue, with the real policy on a virtual clock. */
import { seededRandom } from "tickwire";
import { formMatches, type MatchRules, type Party } from "../../server/queues/form_matches.ts";

export const RULES = { teams: 2, size: 3, botsAfterMs: 120_000 };

/** Ratings are normal, about 1,500 by 300. One party in five has two, and one in ten has three. There are two regions. */
export function partiesOf(
  seed: number,
  people: number,
  sinceMs: (random: number) => number,
): Party[] {
  const random = seededRandom(seed), parties: Party[] = [];
  for (let left = people; left > 0; left -= parties.at(-1)!.size) {
    const rating = 1500 +
      300 * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    const roll = random(), size = Math.min(left, roll < 0.7 ? 1 : roll < 0.9 ? 2 : 3);
    parties.push({
      size,
      rating,
      sinceMs: sinceMs(random()),
      pool: random() < 0.7 ? "eu" : "us",
      addresses: [],
    });
  }
  return parties;
}

/** 5,000 people over three hours, most of them in the middle one. */
export function evening(seed: number, rules: MatchRules = RULES) {
  const coming = partiesOf(
    seed,
    5000,
    (random) => 3 * 3600_000 * Math.acos(1 - 2 * random) / Math.PI,
  ).sort((a, b) => b.sinceMs - a.sinceMs);
  const waiting = new Set<Party>(), matches: { teams: Party[][]; atMs: number }[] = [];
  for (let atMs = 0; coming.length + waiting.size > 0; atMs += 400) {
    while (coming.at(-1)?.sinceMs! <= atMs) waiting.add(coming.pop()!);
    for (const teams of formMatches([...waiting], rules, atMs)) {
      matches.push({ teams, atMs });
      for (const party of teams.flat()) waiting.delete(party);
    }
  }
  const full = matches.filter(({ teams }) => teams.every((team) => headsOf(team) === rules.size));
  const spread = (list: number[]) => Math.max(...list) - Math.min(...list);
  const report = {
    waitSeconds: quantiles(
      matches.flatMap(({ teams, atMs }) =>
        teams.flat().flatMap((it) => Array(it.size).fill((atMs - it.sinceMs) / 1000))
      ),
    ),
    ratingSpread: quantiles(
      matches.map(({ teams }) => spread(teams.flat().map(({ rating }) => rating))),
    ),
    teamGap: quantiles(
      full.map(({ teams }) =>
        spread(
          teams.map((team) => team.reduce((sum, it) => sum + it.size * it.rating, 0) / rules.size),
        )
      ),
    ),
    matches: matches.length,
    withBots: matches.length - full.length,
  };
  return { matches, report };
}

export const headsOf = (parties: readonly Party[]) =>
  parties.reduce((sum, { size }) => sum + size, 0);

export function quantiles(values: number[]) {
  const at = (share: number) =>
    Math.round(values.sort((a, b) => a - b)[Math.floor(share * (values.length - 1))]);
  return { median: at(0.5), p95: at(0.95), max: at(1) };
}
