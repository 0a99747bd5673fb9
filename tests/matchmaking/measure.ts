/** The figures of docs/matchmaking.md. Run it on a quiet machine. */
import { GameSession } from "tickwire/client";
import { formMatches, type MatchRules, type Party } from "../../server/queues/form_matches.ts";
import { folderOf } from "../server/fixtures.ts";
import { type Loose, startServer } from "../support/server.ts";
import { evening, partiesOf, quantiles, RULES } from "./evening.ts";
import { authenticate, go, hall } from "./games.ts";

console.log(evening(1).report);
const crowd = partiesOf(1, 30_000, (random) => -60_000 * random).slice(0, 10_000);
const passes: Record<string, [Party[], MatchRules]> = {
  "1 against 1": [crowd.map((it) => ({ ...it, size: 1 })), { teams: 2, size: 1 }],
  "3 against 3": [crowd, RULES],
  "5 against 5": [crowd, { teams: 2, size: 5 }],
  "25 teams of 4": [crowd, { teams: 25, size: 4 }],
  "pairs that cannot make threes": [crowd.map((it) => ({ ...it, size: 2 })), {
    teams: 2,
    size: 3,
  }],
};
for (const [name, [parties, rules]] of Object.entries(passes)) {
  const timesMs = Array.from({ length: 21 }, () => {
    const startMs = performance.now();
    formMatches(parties, rules, 0);
    return performance.now() - startMs;
  });
  console.log(`A pass over 10,000 parties, ${name}, in ms:`, quantiles(timesMs));
}

await using folder = await folderOf({});
await using server = await startServer({
  games: [hall("inn", 0), hall("cave", 20)],
  authenticate,
  data: folder.path,
});
for (const game of ["inn", "cave"]) {
  let party: Loose[] = await Promise.all(
    [..."abcd"].map((auth) => GameSession.connect(game, { url: server.url, room: "start", auth })),
  );
  const timesMs = [];
  for (let trip = 0; trip < 40; trip++) {
    const startMs = performance.now();
    go(party[0], { private: true });
    party = await Promise.all(party.map((it) => it.follow(game)));
    timesMs.push(performance.now() - startMs);
  }
  console.log(
    `Four with profiles, from the action to the last one's first state, ${
      game === "inn" ? "turn-based" : "20 Hz"
    }, in ms:`,
    quantiles(timesMs),
  );
  for (const session of party) session.disconnect();
}
