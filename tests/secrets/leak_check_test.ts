/** Secrets that leak in the tick that makes them, and games that look as if they might. */
import { defineGame, defineSchema, t } from "tickwire";
import { assertNoLeak, forSeeds } from "tickwire/testing";
import { assertRejects } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";

const roll = (world: Loose, sides = 52) => Math.floor(world.random() * sides);
const cards = (world: Loose, sides?: number) => [1, 2, 3].map(() => roll(world, sides));

function shuffled(world: Loose) {
  const deck = Array.from({ length: 12 }, (_, card) => card);
  for (let at = deck.length - 1; at > 0; at--) {
    const other = roll(world, at + 1);
    [deck[at], deck[other]] = [deck[other], deck[at]];
  }
  return deck;
}

/** Player 1 takes one action, which runs `deal`. Player 0 is not to know player 1's part. */
function check(
  deal: Loose,
  { tickRate = 0, replicated = false, seed = 1, format, rules, change }: Loose = {},
) {
  const schema = defineSchema({
    name: "cards",
    tickRate,
    entities: { pawn: { shown: t.u8(), hidden: t.u8().secret() } },
    actions: { deal: { pick: t.u8() } },
    replicated: replicated ? ["deal"] : [],
    events: { dealt: { hand: t.list(t.u8(), 4) }, said: { word: t.string(9) } },
  });
  const game: Loose = defineGame(schema as Loose, {
    seats: 2,
    state: () => ({ hands: [[], []], table: [], health: 200 }),
    view: ({ hands, table }: Loose, viewer: Loose) => ({ table, hand: viewer && hands[viewer.id] }),
    actions: {
      deal: (world: Loose, _: Loose, { pick }: Loose) => void deal(world, world.state, pick),
    },
    ...rules,
  });
  return assertNoLeak(game, {
    seed,
    viewer: 0,
    play(match: Loose) {
      match.join({ format });
      match.join().act("deal", { pick: 7 });
      match.step(10);
    },
    changeSecrets: change ?? ((world: Loose) => {
      Object.assign(world.state, { health: 99 }).hands[1] = [9, 9, 9];
      for (const pawn of world.all("pawn")) pawn.hidden = 99;
    }),
  });
}

const LEAKS: Record<string, [deal: Loose, named: string, options?: Loose]> = {
  "to everyone": [
    (world: Loose, { hands }: Loose) => world.emit("dealt", { hand: hands[1] = cards(world) }),
    "event dealt.hand.",
  ],
  "to the wrong player": [
    (world: Loose, { hands }: Loose) =>
      world.emit("dealt", { hand: hands[1] = cards(world) }, { to: 0 }),
    "gives away state.hands.1.",
  ],
  "a card at a time": [(world: Loose, { hands }: Loose) => {
    for (const card of cards(world)) {
      world.emit("dealt", { hand: [hands[1][hands[1].push(card) - 1]] });
    }
  }, "event dealt"],
  "from a shuffle": [(world: Loose, { hands }: Loose) => {
    const deck = shuffled(world);
    hands[0] = deck.slice(0, 3);
    world.emit("dealt", { hand: hands[1] = deck.slice(3, 6) });
  }, "event dealt.hand."],
  "as a sum": [(world: Loose, { hands }: Loose) => {
    hands[1] = cards(world);
    world.emit("dealt", { hand: [hands[1][0] + hands[1][1] + hands[1][2] + 1] });
  }, "event dealt.hand.0"],
  "in a public key": [
    (world: Loose, state: Loose) => state.table = [...state.hands[1] = cards(world)],
    "state.table.",
  ],
  "in a public field": [(world: Loose) => {
    const card = roll(world);
    world.spawn("pawn", { shown: card, hidden: card });
  }, "pawn 1.shown gives away pawn 1.hidden"],
  "from an action": [
    (world: Loose, { hands }: Loose, pick: number) =>
      world.emit("dealt", { hand: hands[1] = [pick] }),
    "event dealt.hand.0",
  ],
  "as a replicated action": [
    (_: Loose, { hands }: Loose, pick: number) => hands[1] = [pick],
    "action deal.pick",
    { replicated: true },
  ],
  "from a deck that was shuffled earlier": [
    (world: Loose, { hands, deck }: Loose) =>
      world.emit("dealt", { hand: hands[1] = [deck.pop()] }),
    "event dealt.hand.0",
    { rules: { create: (world: Loose) => void (world.state.deck = shuffled(world)) } },
  ],
  "to all the players, with the deck kept": [(world: Loose, state: Loose) => {
    state.deck = shuffled(world);
    world.emit("dealt", { hand: state.hands[1] = state.deck.slice(0, 2) }, { to: world.players });
  }, "event dealt.hand."],
  "with no chance in it": [
    (world: Loose, { hands }: Loose) => world.emit("said", { word: (hands[1] = ["traitor"])[0] }),
    "event said.word",
  ],
};

for (const [how, [deal, named, options]] of Object.entries(LEAKS)) {
  Deno.test(`a secret that leaks as it is made is named: ${how}`, async () => {
    for (const [seed, tickRate] of [[1, 0], [2, 20], [3, 0]]) {
      await assertRejects(() => check(deal, { ...options, seed, tickRate }), Error, named);
    }
  });
}

const SOUND: Record<string, Loose> = {
  "each hand goes to its own player": (world: Loose, { hands }: Loose) => {
    for (const to of [0, 1]) world.emit("dealt", { hand: hands[to] = cards(world, 2) }, { to });
  },
  "one shuffle gives sorted hands, a table and a card that is only shown": (
    world: Loose,
    state: Loose,
  ) => {
    const deck = shuffled(world);
    for (const to of [0, 1]) {
      world.emit("dealt", { hand: state.hands[to] = deck.splice(0, 3).sort() }, { to });
    }
    state.table = deck.splice(0, 3);
    world.emit("dealt", { hand: deck.splice(0, 1) });
  },
  "partners share a secret": (world: Loose, { hands }: Loose) => {
    hands[0] = [...hands[1] = cards(world)];
    world.emit("dealt", { hand: hands[0] }, { to: [0, 1] });
  },
  "public damage lowers a hidden health": (world: Loose, state: Loose) => {
    const damage = 1 + roll(world, 20);
    state.health -= damage;
    world.emit("dealt", { hand: [damage] });
  },
  "the size of a hand is public": (world: Loose, { hands }: Loose) =>
    world.emit("dealt", { hand: [(hands[1] = cards(world, 4)).length] }),
  "two players have one role": (world: Loose, { hands }: Loose) => {
    for (const to of [0, 1]) world.emit("said", { word: (hands[to] = ["villager"])[0] }, { to });
  },
};

for (const [how, deal] of Object.entries(SOUND)) {
  Deno.test(`no leak is reported where ${how}`, () =>
    forSeeds(25, (seed) => check(deal, { seed })));
}

Deno.test("no leak is reported where a card on the table goes into a hand", () => {
  const rules = { create: (world: Loose) => void (world.state.table = [6, 7, 8]) };
  const take = (world: Loose, state: Loose, pick: number) => {
    state.table = state.table.filter((card: number) => card !== pick);
    world.emit("dealt", { hand: state.hands[1] = [pick] });
  };
  return check(take, { rules });
});

Deno.test("a leak in a later tick names its key, field or event, in either format", async () => {
  const deal = (world: Loose) => world.spawn("pawn");
  const cases: [Loose, string][] = [
    [
      { view: ({ health }: Loose) => ({ health }) },
      "state.health is 200 in one match and 99 in the other",
    ],
    [{
      step: (world: Loose) =>
        world.all("pawn").forEach((it: Loose) => it.shown = world.state.health),
    }, "pawn 1.shown is 200"],
    [
      { step: (world: Loose) => world.emit("dealt", { hand: [world.state.health] }) },
      "event dealt.hand.0 is 200",
    ],
  ];
  for (const format of ["compact", "plain"]) {
    for (const [rules, named] of cases) {
      await assertRejects(() => check(deal, { format, rules, tickRate: 20 }), Error, named);
    }
  }
});

Deno.test("a secret in a room's listing is a leak, and a public value there is not", async () => {
  const listed = (listing: Loose) => check(() => {}, { rules: { listing }, tickRate: 20 });
  await assertRejects(() => listed(({ health }: Loose) => ({ health })), Error, "listing.health");
  await listed(({ hands }: Loose) => ({ seats: hands.length }));
  const deal = (world: Loose, state: Loose) => state.hint = (state.hands[1] = cards(world))[0];
  const rules = { listing: ({ hint = null }: Loose) => ({ hint }) };
  await assertRejects(() => check(deal, { rules }), Error, "listing.hint gives away");
});

Deno.test("a change that undoes itself finds a leak on whichever tick it comes", async () => {
  const schema = defineSchema({
    name: "draw",
    tickRate: 10,
    commands: { draw: {} },
    events: { drew: { card: t.u8() } },
  });
  const game = (to: "server" | "everyone") =>
    defineGame(schema, {
      seats: 1,
      state: () => ({ deck: [1, 2, 3, 4] }),
      commands: { draw: (world) => world.emit("drew", { card: world.state.deck.pop()! }, { to }) },
    });
  for (let ticks = 1; ticks <= 4; ticks++) {
    const check = (to: "server" | "everyone") =>
      assertNoLeak(game(to), {
        viewer: 0,
        play(match) {
          match.join();
          match.step(ticks);
          match.command("draw");
          match.step(2);
        },
        changeSecrets: ({ state }) => void state.deck.reverse(),
      });
    await check("server");
    await assertRejects(() => check("everyone"), Error, "event drew.card");
  }
});
