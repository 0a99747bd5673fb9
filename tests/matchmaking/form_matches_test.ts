import * as fc from "fast-check";
import {
  formMatches,
  type MatchRules,
  type Party,
  windowAfter,
} from "../../server/queues/form_matches.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { evening, headsOf, RULES } from "./evening.ts";

const party = (size: number, rating = 0): Party => ({
  size,
  rating,
  sinceMs: 0,
  pool: "",
  addresses: [],
});

function checkMatch(teams: Party[][], rules: MatchRules, nowMs: number) {
  const all = teams.flat(), ratings = all.map(({ rating }) => rating);
  const waitedMs = nowMs - Math.min(...all.map(({ sinceMs }) => sinceMs));
  assertEquals([teams.length, new Set(all.map(({ pool }) => pool)).size], [rules.teams, 1]);
  assert(
    Math.max(...ratings) - Math.min(...ratings) <= windowAfter(waitedMs, rules.window),
    "Outside the window",
  );
  for (const team of teams) {
    assert(
      headsOf(team) === rules.size || headsOf(team) < rules.size && waitedMs >= rules.botsAfterMs!,
      "A team of the wrong size",
    );
  }
}

Deno.test("every match has whole teams of one pool within the window, and no party is in two", async () => {
  const parties = fc.array(
    fc.record({
      size: fc.integer({ min: 1, max: 4 }),
      rating: fc.integer({ min: 0, max: 600 }),
      sinceMs: fc.integer({ min: -40_000, max: 0 }),
      pool: fc.constantFrom("a", "a", "b"),
      addresses: fc.constant([]),
    }),
    { maxLength: 80, size: "max" },
  );
  const rules = fc.record({
    teams: fc.integer({ min: 1, max: 5 }),
    size: fc.integer({ min: 1, max: 5 }),
    botsAfterMs: fc.constantFrom(undefined, 30_000),
  });
  await fc.assert(
    fc.property(parties, rules, (parties, rules) => {
      const matches = formMatches(parties, rules, 0), placed = matches.flat(2);
      assertEquals(new Set(placed).size, placed.length);
      for (const teams of matches) checkMatch(teams, rules, 0);
    }),
    { numRuns: 300 },
  );
});

Deno.test("parties that could fill a match do, in whatever order they stand", async () => {
  // Each team's places are cut into parties, so a match exists.
  const cuts = (size: number) =>
    fc.array(fc.boolean(), { minLength: size - 1, maxLength: size - 1 })
      .map((list) =>
        list.reduce((sizes, cut) => cut ? [1, ...sizes] : [sizes[0] + 1, ...sizes.slice(1)], [1])
      );
  const cases = fc.integer({ min: 1, max: 5 }).chain((size) =>
    fc.tuple(cuts(size), cuts(size)).chain(([a, b]) =>
      fc.shuffledSubarray([...a, ...b], { minLength: a.length + b.length })
    ).map((sizes) => ({ size, sizes }))
  );
  await fc.assert(
    fc.property(cases, ({ size, sizes }) =>
      assertEquals(
        formMatches(sizes.map((it) => party(it)), { teams: 2, size }, 0).length,
        1,
      )),
    { numRuns: 1000 },
  );
  assertEquals(
    formMatches([1, 1, 1, 2].map((it) => party(it)), { teams: 2, size: 2 }, 0).length,
    1,
  );
});

Deno.test("two teams of four are as even as any deal of them", async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.integer({ min: 0, max: 100 }), { minLength: 8, maxLength: 8 }),
      (ratings) => {
        const sum = (list: number[]) => list.reduce((a, b) => a + b, 0);
        const gapOf = (team: number[]) => Math.abs(sum(ratings) - 2 * sum(team));
        const deals = Array.from(
          { length: 256 },
          (_, bits) => ratings.filter((_, at) => bits >> at & 1),
        ).filter((it) => it.length === 4);
        const [[team]] = formMatches(ratings.map((it) => party(1, it)), { teams: 2, size: 4 }, 0);
        assertEquals(gapOf(team.map(({ rating }) => rating)), Math.min(...deals.map(gapOf)));
      },
    ),
  );
});

Deno.test("an evening of 5,000 people seats each once, with their party, soon and evenly", () => {
  const { matches, report } = evening(1);
  const placed = matches.flatMap(({ teams }) => teams.flat());
  assertEquals([headsOf(placed), new Set(placed).size], [5000, placed.length]);
  for (const { teams, atMs } of matches) checkMatch(teams, RULES, atMs);
  assert(report.waitSeconds.p95 < 90 && report.teamGap.median < 80, JSON.stringify(report));
});
