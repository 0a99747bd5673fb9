import { defineGame } from "tickwire";
import type { GameSession } from "tickwire/client";
import { assertNoLeak, forSeeds, type Match, simulate } from "tickwire/testing";
import { chanceOfAtLeast } from "../../games/dice/bot.ts";
import game from "../../games/dice/game.ts";
import type { State } from "../../games/dice/rounds.ts";
import { counts, type Dice, REVEAL_MS, TURN_MS, type View } from "../../games/dice/shared.ts";
import { assert, assertAlmostEquals, assertEquals, assertRejects } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";

type DiceMatch = Match<Dice, State, undefined>;
type Session = GameSession<Dice>;

const HOUR_MS = 3_600_000;
const rules: Loose = game["~rules"];

/** Takes an action, and gives "ok" or the code of its refusal. */
async function act(match: DiceMatch, session: Session, name: Loose, data?: Loose) {
  const result = await match.resolve(session.act(name, data));
  return result.ok ? "ok" : result.code;
}

/** Two people in a first round. `first` is to open, and holds `hands[0]` if that is given. */
async function duel({ variation = 0, hands = [] as number[][] } = {}) {
  const match = simulate(game, { variation });
  const people = [match.join({ name: "Ada" }), match.join({ name: "Bo" })];
  await act(match, people[0], "start");
  const [first, second] = match.world.state.table.turn === 0 ? people : people.toReversed();
  hands.forEach((hand, at) => match.world.state.hands[[first, second][at].player!] = [...hand]);
  return { match, first, second };
}

const diceOf = (session: Session) => session.state.seats[session.player!].dice;

Deno.test("the lobby adds and removes bots, and starts with two to six", async () => {
  const match = simulate(game);
  const ada = match.join({ name: "Ada" });
  assertEquals(await act(match, ada, "start"), "too_few");
  assertEquals(await act(match, ada, "challenge"), "not_your_turn");
  for (let bots = 0; bots < 5; bots++) assertEquals(await act(match, ada, "addBot"), "ok");
  assertEquals(await act(match, ada, "addBot"), "table_full");
  assertEquals(await act(match, ada, "removeBot", { player: 0 }), "not_a_bot");
  assertEquals(await act(match, ada, "removeBot", { player: 2 }), "ok");
  assertEquals(await act(match, ada, "start"), "ok");
  assertEquals(
    ada.state.seats.map((it) => [it.player, it.dice]),
    [0, 1, 3, 4, 5].map((id) => [id, 5]),
  );
  assertEquals(ada.state.hand, match.world.state.hands[0]);
  assertEquals(await act(match, ada, "start"), "match_running");
  assertEquals(await act(match, ada, "addBot"), "match_running");
  assertEquals(await act(match, ada, "removeBot", { player: 1 }), "match_running");
});

Deno.test("a bot removed in the very tick of a start is not dealt in", async () => {
  for (const [bots, outcome, dealt] of [[1, "too_few", 0], [2, "ok", 10]] as const) {
    const match = simulate(game);
    const ada = match.join();
    for (let count = 0; count < bots; count++) await act(match, ada, "addBot");
    const { tick } = match.world;
    ada.act("removeBot", { player: 1 });
    assertEquals(await act(match, ada, "start"), outcome);
    assertEquals([match.world.tick, match.world.state.hands.flat().length], [tick + 1, dealt]);
  }
});

Deno.test("whoever leaves the lobby leaves no bot behind", () => {
  const match = simulate(game);
  const [ada, bo] = [match.join({ name: "Ada" }), match.join({ name: "Bo" })];
  bo.disconnect();
  match.wait(100);
  assertEquals(ada.state.seats.map((it) => it.name), ["Ada"]);
});

Deno.test("an illegal move is refused with its reason, and changes nothing", async () => {
  const { match, first, second } = await duel();
  assertEquals(await act(match, first, "challenge"), "no_bid");
  assertEquals(await act(match, first, "bid", { count: 3, face: 4 }), "ok");
  const before = structuredClone(match.world.state);
  assertEquals(await act(match, first, "bid", { count: 4, face: 4 }), "not_your_turn");
  assertEquals(await act(match, first, "challenge"), "not_your_turn");
  assertEquals(await act(match, second, "ready"), "nothing_revealed");
  for (const [count, face] of [[3, 4], [3, 3], [2, 6]]) {
    assertEquals(await act(match, second, "bid", { count, face }), "too_low");
  }
  assertEquals(await act(match, second, "bid", { count: 11, face: 2 }), "too_many");
  assertEquals(await act(match, second, "bid", { count: 4, face: 1 }), "ones_are_wild");
  assertEquals(match.world.state, before);
  assertEquals(await act(match, second, "bid", { count: 3, face: 5 }), "ok");
  assertEquals(await act(match, first, "bid", { count: 4, face: 2 }), "ok");
});

Deno.test("the variation decides whether ones count, and so who loses a die", async () => {
  const hands = [[1, 2, 4, 4, 6], [1, 3, 3, 4, 5]];
  for (const [variation, found] of [[0, 5], [1, 3]]) {
    const { match, first, second } = await duel({ variation, hands });
    const opening = await act(match, first, "bid", { count: 1, face: 1 });
    assertEquals(opening, variation === 0 ? "ones_are_wild" : "ok");
    if (opening === "ok") await act(match, second, "bid", { count: 1, face: 2 });
    await act(match, first, "bid", { count: 5, face: 4 });
    await act(match, second, "challenge");
    const [loser, other] = variation === 0 ? [second, first] : [first, second];
    assertEquals(second.state.reveal?.found, found);
    assertEquals(second.state.reveal?.hands[first.player!], hands[0]);
    match.wait(REVEAL_MS + 100);
    assertEquals([diceOf(loser), diceOf(other)], [4, 5]);
    const { round, turn, reveal, bids } = other.state;
    assertEquals([round, turn, reveal, bids], [2, loser.player, null, []]);
  }
});

Deno.test("the clock opens low or challenges, and each move winds it again", async () => {
  const { match, first, second } = await duel();
  assertEquals(first.state.deadlineMs, match.world.timeMs + TURN_MS);
  match.wait(TURN_MS + 100);
  assertEquals(first.state.bids, [{ player: first.player!, count: 1, face: 2 }]);
  match.wait(TURN_MS - 1000);
  await act(match, second, "bid", { count: 2, face: 2 });
  match.wait(TURN_MS - 1000);
  assertEquals(first.state.phase, "bidding");
  match.wait(1100);
  assertEquals(first.state.reveal?.challenger, first.player);
  assertEquals(match.events.map((it) => [it.name, it.data.player]), [
    ["timedOut", first.player],
    ["timedOut", first.player],
  ]);
});

Deno.test("the last with dice wins, and a rematch deals everyone in again", async () => {
  const { match, first, second } = await duel({ hands: [[2], [3]] });
  const heard: unknown[] = [];
  first.onEvent("won", (data) => heard.push({ ...data }));
  await act(match, first, "bid", { count: 1, face: 6 });
  await act(match, second, "challenge");
  await act(match, first, "ready");
  await act(match, first, "ready");
  assertEquals(first.state.phase, "reveal");
  await act(match, second, "ready");
  match.wait(HOUR_MS);
  assertEquals(heard, [{ player: second.player, name: second.name, rounds: 1 }]);
  assertEquals([first.state.phase, first.state.seats[second.player!].wins], ["over", 1]);

  const late = match.join();
  await act(match, late, "start");
  assertEquals(late.state.seats.map((it) => it.dice), [5, 5, 5]);
  assertEquals([late.state.round, late.state.winner], [1, null]);
});

Deno.test("mid-match, a newcomer watches, a dropper resumes and a leaver's bot plays on", async () => {
  const { match, first, second } = await duel();
  const late = match.join();
  assertEquals([late.player, late.state.hand, late.state.phase], [null, [], "bidding"]);

  const { token, state: { hand } } = first;
  first.disconnect({ keepSeat: true });
  match.wait(5000);
  assertEquals(second.state.seats[first.player!].connected, false);
  const back = match.join({ token });
  assertEquals([back.state.hand, back.state.turn], [hand, first.player]);

  back.disconnect();
  match.until(() => second.state.bids.length === 1, 3000);
  assert(second.state.seats[first.player!].bot);
  assertEquals(match.world.state.hands[first.player!], hand);
});

Deno.test("six play to a winner over a bad link, in sync and repeatably", () =>
  forSeeds(4, async (seed) => {
    const link = { roundTripMs: 150, stallsPerMinute: 2, dropsPerMinute: 0.5 };
    const match = simulate(game, { seed, variation: seed % 2 });
    const ada = match.join();
    for (let bots = 0; bots < 5; bots++) await act(match, ada, "addBot");
    await act(match, ada, "start");
    match.link(ada).set(link);
    match.until(() => match.world.state.table.phase === "over", HOUR_MS);
    match.heal();
    match.wait(20_000);
    match.assertInSync();
    match.assertDeterministic();
    // A bot whose move was refused would have sat there until its time ran out.
    assert(match.events.every((it) => it.name === "won" || it.data.player === 0));
    assert(ada.state.round >= 25 && ada.state.round <= 29);
  }));

Deno.test("the odds are binomial", () => {
  assertAlmostEquals(chanceOfAtLeast(1, 2, 1 / 6), 11 / 36);
  assertAlmostEquals(chanceOfAtLeast(2, 3, 1 / 3), 7 / 27);
  assertAlmostEquals(chanceOfAtLeast(-1, 4, 1 / 3), 1);
  assertEquals(chanceOfAtLeast(5, 4, 1 / 3), 0);
});

Deno.test("bots beat a player who ignores the odds, and sometimes bluff", async () => {
  let [wins, bids, bluffs] = [0, 0, 0];
  await forSeeds(20, async (seed) => {
    const match = simulate(game, { seed, variation: 1 });
    const ada = match.join();
    ada.on("update", ({ state, changedKeys }) => {
      const last = state.bids.at(-1);
      if (changedKeys.includes("bids") && state.bids.length === 1 && last?.player === 1) {
        bids++;
        if (!match.world.state.hands[1].some((die) => counts(die, last.face, false))) bluffs++;
      }
      if (state.turn !== 0) return;
      const count = (last?.count ?? 0) + 1;
      const total = state.seats[0].dice + state.seats[1].dice;
      if (last && count > total / 2) ada.act("challenge");
      else ada.act("bid", { count, face: 1 + state.round % 6 });
    });
    await act(match, ada, "addBot");
    await act(match, ada, "start");
    match.until(() => ada.state.phase === "over", HOUR_MS);
    if (ada.state.winner?.player === 1) wins++;
  });
  assert(wins >= 16, `The bot won ${wins} of 20`);
  assert(bluffs > 0 && bluffs < bids / 4, `${bluffs} of ${bids} opening bids were bluffs`);
});

/** Bids go round two people and a bot, while every hand but the viewer's is changed. */
function checkSecrecy(candidate: typeof game, viewer: number | null): Promise<void> {
  return assertNoLeak(candidate, {
    viewer,
    variation: 0,
    async play(match) {
      const people = [match.join(), match.join({ format: "plain" })];
      match.join({ watch: true });
      await act(match, people[0], "addBot");
      await act(match, people[0], "start");
      const { state } = match.world;
      while (state.table.bids.length < 3) {
        const mover = people[state.table.turn!];
        const count = (state.table.bids.at(-1)?.count ?? 0) + 1;
        if (mover) await act(match, mover, "bid", { count, face: 3 });
        match.wait(500);
      }
      assertEquals(state.table.phase, "bidding");
    },
    changeSecrets({ state }) {
      state.hands = state.hands.map((hand, seat) => seat === viewer ? hand : hand.map(() => 6));
    },
  });
}

Deno.test("no player or spectator is sent anything that depends on another's dice", async () => {
  for (const viewer of [0, 1, null]) await checkSecrecy(game, viewer);
});

Deno.test("the check catches a view that gives away so much as a sum", async () => {
  const leaky: Loose = defineGame(game.schema, {
    ...rules,
    view: (state: State, ...rest: unknown[]): View => ({
      ...rules.view(state, ...rest),
      pips: state.hands.flat().reduce((sum, die) => sum + die, 0),
    }),
  });
  await assertRejects(() => checkSecrecy(leaky, 0), Error, "A secret leaks to player 0");
  await assertRejects(() => checkSecrecy(leaky, null), Error, "A secret leaks to a spectator");
});

Deno.test("a bid and a win stay with whoever made them, and not with their seat", async () => {
  const { match, first, second } = await duel({ hands: [[2], [3]] });
  await act(match, first, "bid", { count: 2, face: 6 });
  first.disconnect();
  match.wait(100);
  assertEquals(second.state.bids.map(({ inherited }) => inherited), [true]);
  await act(match, second, "challenge");
  await act(match, second, "ready");
  const name = second.name!, { table } = match.world.state;
  assertEquals(table.winner, { player: second.player, name });
  match.join({ name: "Cy" });
  second.disconnect();
  match.wait(100);
  assertEquals(match.world.state.table.winner, { player: null, name });
});
