import { defineGame, defineSchema, t } from "tickwire";
import { simulate } from "tickwire/testing";
import { assert, assertEquals } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { costOf } from "./quarry.ts";

const line = (turn: number) => ({ turn, seat: turn % 4, card: turn % 52 });

/** A turn-based room, in which `change` runs any function as a command. */
function table(state: Loose, rules: Loose = {}) {
  let pending: Loose;
  const schema = defineSchema({
    name: "table",
    tickRate: 0,
    entities: { map: { cells: t.list(t.u8(), 16_384) } },
    commands: { run: {} },
  });
  const match: Loose = simulate(
    defineGame(schema as Loose, {
      seats: 2,
      state: () => state,
      view: (it: Loose) => it,
      commands: { run: (world: Loose) => void pending(world.state, world) },
      ...rules,
    }),
  );
  const session = match.join();
  const change = (run: (state: Loose, world: Loose) => unknown) =>
    costOf(match, session, () => (pending = run, match.command("run")));
  return { match, session, change };
}

Deno.test("a change costs what changed, at any depth, however long the log", () => {
  const { change } = table({
    table: {
      log: Array.from({ length: 500 }, (_, turn) => line(turn)),
      left: 60,
      chat: "word ".repeat(900),
    },
  });
  const costs = [
    change(({ table }) => table.log.push(line(500))),
    change(({ table }) => (table.log.shift(), table.log.push(line(501)))),
    change(({ table }) => table.log.splice(200, 30)),
    change(({ table }) => table.log.unshift(line(1))),
    change(({ table }) => table.log[250].card = 1000),
    change(({ table }) => table.left--),
    change(({ table }) => table.chat += "more"),
    change(({ table }) => delete table.left),
  ];
  assert(costs.every((bytes) => bytes < 45), `${costs}`);
});

Deno.test("a list sends the elements that changed", () => {
  const { change } = table({});
  change((_, world) =>
    world.spawn("map", { cells: Array.from({ length: 16_000 }, (_, at) => at * 7 % 251) })
  );
  const edit = (how: (cells: number[]) => number[]) =>
    change((_, world) => world.all("map")[0].cells = how(world.all("map")[0].cells));
  const costs = [
    edit((it) => it.with(9000, 255)),
    edit((it) => [...it, 3]),
    edit((it) => it.slice(5)),
    edit((it) => it.toSpliced(40, 0, 1, 2)),
  ];
  assert(costs.every((bytes) => bytes < 25), `${costs}`);
});

Deno.test("parts of the state that did not change keep their identity, and a page's own changes do no harm", () => {
  const { session, change } = table({
    table: { log: [line(0), line(1)], rules: { trumps: true } },
    seats: [1, 2],
  });
  const before = session.state, keys: string[] = [];
  session.on("update", ({ full, changedKeys }: Loose) => full || keys.push(...changedKeys));
  before.table.log.reverse();
  change(({ table }) => table.log.push(line(2)));
  const { table: after, seats } = session.state;
  assertEquals([
    seats === before.seats,
    after.rules === before.table.rules,
    after.log[0] === before.table.log[1],
    after === before.table,
  ], [true, true, true, false]);
  assertEquals([keys, before.table.log.length], [["table"], 2]);
});

Deno.test("spectators share one view, and players who are given one refilled object still get their own", () => {
  let views = 0;
  const reused: Loose = { hand: [] };
  const { match, session, change } = table({ hands: [[1], [2]] }, {
    view({ hands }: Loose, viewer: Loose) {
      views += Number(!viewer);
      reused.hand.splice(0, 9, ...hands[viewer?.id] ?? []);
      return reused;
    },
  });
  const other = match.join();
  for (let count = 0; count < 5; count++) match.join({ watch: true });
  change(({ hands }) => hands[1].push(9));
  assertEquals([session.state.hand, other.state.hand], [[1], [2, 9]]);
  views = 0;
  match.command("run");
  match.step();
  assertEquals(views, 1);
});

Deno.test("rows that stay keep their identity when every other one goes", () => {
  const { session, change } = table({ rows: Array.from({ length: 50 }, (_, turn) => line(turn)) }),
    { rows } = session.state;
  change((state) => state.rows = state.rows.filter(({ turn }: Loose) => turn % 2 === 1));
  assertEquals(session.state.rows.filter((row: Loose) => rows.includes(row)).length, 25);
});
