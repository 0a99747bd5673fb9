import { Bots } from "../../arena/tick/bots.ts";
import type { EmittedEvent, Entry } from "../../arena/save/journal.ts";
import { keyFromSeed, seededRandom } from "../../arena/sim/random.ts";
import { Simulation } from "../../arena/sim/simulation.ts";
import { DAMAGE, HEAL_MS, SHIELD_TICKS } from "../../games/skirmish/combat.ts";
import game from "../../games/skirmish/game.ts";
import { bearing, BODY_M, canSee, distance, SIGHT_M } from "../../games/skirmish/geometry.ts";
import { buildLevel, cellAt, centreOf, COLUMNS, startOf } from "../../games/skirmish/level.ts";
import type { Level, Point } from "../../games/skirmish/level.ts";
import { BREAK_TICKS } from "../../games/skirmish/rounds.ts";
import { RELOAD_TICKS, RESPAWN_MS, skirmish } from "../../games/skirmish/shared.ts";
import type { Match, Skirmish } from "../../games/skirmish/shared.ts";
import type { Input, Json, Options, World } from "../../mod.ts";
import { assertNoLeak, simulate } from "../../testing/mod.ts";
import { assert, assertAlmostEquals, assertEquals, assertRejects } from "../support/assert.ts";

const TICK_MS = 1000 / 30;
/** Places that every level has: the lane along the north wall, and both sides of a base's cover. */
const LANE_Z = -15;
const [BEHIND_COVER, BEFORE_COVER] = [{ x: -19, z: 0 }, { x: -15, z: 0 }];

/** A room with no clients, whose world a test may arrange. Bots act only if asked to. */
function room({ seed = 1, bots = false, options = {} as Partial<Options<Skirmish>> } = {}) {
  const layout = skirmish["~layout"];
  const simulation = new Simulation(game, {
    id: "test",
    instance: "test",
    variation: 0,
    options: { ...layout.options.initial, ...options },
    levelSeed: seed,
    key: keyFromSeed(seed),
  });
  const world = simulation.world as unknown as World<Skirmish, Match>;
  const minds = new Bots(simulation);
  let entries: Entry[] = [];
  const it = {
    world,
    events: [] as EmittedEvent[],
    codes: [] as (string | undefined)[],
    result: undefined as Json | undefined,
    inputs: 0,
    fighter: (player: number) => world.owned(player, "fighter")[0],
    put: (player: number, at: Point) => Object.assign(it.fighter(player), at, { shield: 0 }),
    enter: (entry: Entry) => entries.push(entry),
    hold: (player: number, input: Partial<Input<Skirmish>>) =>
      it.enter({ type: "input", player, input: { ...layout.input.initial, ...input }, delayMs: 0 }),
    count: (name: string) => it.events.filter((event) => event.name === name).length,
    step(ticks = 1) {
      for (; ticks > 0; ticks--, entries = []) {
        if (bots) minds.decide(new Map(), entries);
        it.inputs += entries.length;
        const tick = world.tick + 1;
        const outcome = simulation.step({ tick, timeMs: tick * TICK_MS, entries });
        it.events.push(...outcome.events);
        it.codes.push(...outcome.results.map(({ code }) => code));
        it.result ??= outcome.closed?.result;
      }
    },
    /** Seat 0 shoots seat 1 down. */
    kill() {
      it.put(0, { x: 0, z: LANE_Z });
      it.put(1, { x: 5, z: LANE_Z });
      it.hold(0, { fire: true });
      for (let ticks = 0; ticks < 60 && it.fighter(1).health > 0; ticks++) it.step();
      it.hold(0, {});
    },
  };
  it.step();
  return it;
}

function clearanceM(level: Level, { x, z }: Point): number {
  return Math.min(...level.solid.map((solid, cell) => {
    if (!solid) return Infinity;
    const wall = centreOf(cell);
    return Math.hypot(Math.max(0, Math.abs(x - wall.x) - 1), Math.max(0, Math.abs(z - wall.z) - 1));
  }));
}

Deno.test("every level is the same for both teams, and all of its floor can be reached", () => {
  const layouts = new Set();
  for (let seed = 0; seed < 200; seed++) {
    const { solid } = buildLevel(seed);
    layouts.add(String(solid));
    assertEquals(solid.toReversed(), solid, `seed ${seed}`);
    const reached = new Set([cellAt(startOf(0))]);
    for (const cell of reached) {
      for (const stride of [1, -1, COLUMNS, -COLUMNS]) {
        if (!solid[cell + stride]) reached.add(cell + stride);
      }
    }
    assertEquals(reached.size, solid.filter((wall) => !wall).length, `seed ${seed}`);
    for (let player = 0; player < 8; player++) assert(reached.has(cellAt(startOf(player))));
  }
  assertEquals(layouts.size, 200);
});

Deno.test("the top speed is 6 m/s, straight or diagonal, and half a stick gives half", () => {
  for (const [moveX, moveZ, speed] of [[0, 1, 6], [-1, 1, 6], [-1, -1, 6], [0, 0.5, 3]]) {
    const it = room();
    const from = { x: -20, z: 0 };
    it.put(0, from);
    it.hold(0, { moveX, moveZ });
    it.step(15);
    assertAlmostEquals(distance(from, it.fighter(0)), speed / 2);
  }
});

Deno.test("no way of walking enters a wall, or gains speed from one", () => {
  const random = seededRandom(7);
  const it = room();
  let nearestM = Infinity;
  for (let tick = 0; tick < 4000; tick++) {
    const axis = () => Math.round(2 * random() - 1);
    if (tick % 20 === 0) it.hold(0, { moveX: axis(), moveZ: axis() });
    const { x, z } = it.fighter(0);
    it.step();
    assert(distance({ x, z }, it.fighter(0)) <= 0.2 + 1e-9, `tick ${tick}`);
    nearestM = Math.min(nearestM, clearanceM(it.world.level, it.fighter(0)));
  }
  assertAlmostEquals(nearestM, BODY_M, 0.005);
});

Deno.test("a fighter slides along a wall without catching on its seams", () => {
  const it = room();
  it.put(0, { x: -10, z: -15.5 });
  it.hold(0, { moveX: 1, moveZ: -1 });
  it.step(60);
  assertAlmostEquals(it.fighter(0).x, -10 + 12 * Math.SQRT1_2);
});

Deno.test("sight agrees with walking the line in small steps, from either end", () => {
  const random = seededRandom(3);
  const level = buildLevel(3);
  const place = () => ({ x: 48 * random() - 24, z: 32 * random() - 16 });
  const seen = Array.from({ length: 600 }, () => {
    const [a, b] = [place(), place()];
    let clear = distance(a, b) <= SIGHT_M;
    for (let part = 0; clear && part <= 1; part += 1 / 4096) {
      clear = !level.solid[cellAt({ x: a.x + (b.x - a.x) * part, z: a.z + (b.z - a.z) * part })];
    }
    assertEquals([canSee(level, a, b), canSee(level, b, a)], [clear, clear]);
    return clear;
  });
  assert(seen.includes(true) && seen.includes(false));
});

Deno.test("a shot passes an ally and stops at the first enemy", () => {
  const it = room();
  [0, 2, 1, 3].forEach((player, place) => it.put(player, { x: 3 * place, z: LANE_Z }));
  it.hold(0, { fire: true });
  it.step(RELOAD_TICKS);
  assertEquals([2, 1, 3].map((player) => it.fighter(player).health), [100, 100 - DAMAGE, 100]);
  assertEquals(it.count("shot"), 1);
});

Deno.test("a wall, a shield or too great a range stops a shot", () => {
  const lane = (x: number) => ({ x, z: LANE_Z });
  const cases = [
    [BEHIND_COVER, BEFORE_COVER, 0, 100],
    [lane(0), lane(5), SHIELD_TICKS, 100],
    [lane(0), lane(SIGHT_M + 1), 0, 100],
    [lane(0), lane(SIGHT_M), 0, 100 - DAMAGE],
  ] as const;
  for (const [from, to, shield, health] of cases) {
    const it = room();
    it.put(0, from).shield = SHIELD_TICKS;
    it.put(1, to).shield = shield;
    it.hold(0, { fire: true });
    it.step();
    assertEquals([it.fighter(1).health, it.fighter(0).shield], [health, 0]);
  }
});

Deno.test("a fallen fighter scores, lies still, and comes back at its base", () => {
  const it = room();
  it.kill();
  assertEquals([it.count("hit"), it.world.state.score], [4, [1, 0]]);
  assertEquals(it.events.at(-1)?.data, { killer: 0, victim: 1 });
  it.hold(1, { moveX: 1, fire: true });
  it.step(RESPAWN_MS / TICK_MS - 2);
  assertEquals([it.fighter(1).x, it.fighter(1).health, it.count("shot")], [5, 0, 4]);
  it.hold(1, {});
  it.step(4);
  assertEquals([distance(it.fighter(1), startOf(1)), it.fighter(1).health], [0, 100]);
  assert(it.fighter(1).shield > 0);
});

Deno.test("two who shoot each other on one tick both fall", () => {
  const it = room();
  it.hold(1, { aim: Math.PI, fire: true });
  it.kill();
  assertEquals(it.world.state.score, [1, 1]);
});

Deno.test("a fighter heals once it has gone unhurt for long enough", () => {
  const it = room();
  it.put(0, { x: 0, z: LANE_Z });
  it.put(1, { x: 5, z: LANE_Z });
  for (const health of [75, 50]) {
    it.hold(0, { fire: true });
    it.step();
    it.hold(0, {});
    it.step(Math.round(HEAL_MS / TICK_MS) - 3);
    assertEquals(it.fighter(1).health, health);
  }
  it.step(5);
  assertEquals(it.fighter(1).health, 100);
});

Deno.test("a match ends once it is decided, and closes the room if there is no rematch", () => {
  const it = room({ options: { scoreLimit: 1, rematch: false } });
  const { state } = it.world;
  it.kill();
  assertEquals([state.phase, state.wins], ["roundOver", [1, 0]]);
  it.step(BREAK_TICKS);
  assertEquals([state.phase, state.round, state.score], ["fighting", 2, [0, 0]]);
  assertEquals(distance(it.fighter(0), startOf(0)), 0);
  it.kill();
  assertEquals([state.phase, it.result], ["matchOver", undefined]);
  it.step(BREAK_TICKS);
  const { winner, wins, standings } = it.result as { standings: Json[] } & Record<string, Json>;
  assertEquals([winner, wins, standings.length], [0, [2, 0], 8]);
});

Deno.test("time runs out on a draw, nobody is hurt in the break, and a rematch follows", () => {
  const it = room({ options: { roundSeconds: 1, rounds: 1 } });
  const { state } = it.world;
  it.fighter(0).kills = 3;
  it.step(30);
  it.kill();
  assertEquals([state.phase, state.wins, it.fighter(1).health], ["matchOver", [0, 0], 100]);
  it.step(state.endsAtTick - it.world.tick);
  assertEquals([state.phase, state.round, it.fighter(0).kills], ["fighting", 1, 0]);
  assertEquals(it.result, undefined);
});

Deno.test("a person takes over a bot's body where it stands, and hands it back", () => {
  const it = room({ bots: true });
  it.step(60);
  const { id, x, z } = Object.assign(it.fighter(0), { kills: 2 });
  it.enter({ type: "seat", player: 0, name: "Ada", data: null });
  it.step(2);
  const body = it.fighter(0);
  assertEquals([body.id, body.x, body.z, body.kills], [id, x, z, 0]);
  it.enter({ type: "unseat", player: 0 });
  it.step(15);
  assertEquals(it.fighter(0).id, id);
  assert(distance(body, { x, z }) > 0);
});

Deno.test("chat is one tidy line, and is rationed", () => {
  const it = room();
  const say = (text: string) =>
    it.enter({ type: "action", player: 0, name: "chat", data: { text } });
  [" \n", " go\n\u001bleft ", "2", "3", "4"].forEach(say);
  it.step(61);
  ["5", "6"].forEach(say);
  it.step();
  assertEquals(it.codes, ["empty", ...Array(3), "too_fast", undefined, "too_fast"]);
  assertEquals(it.events.map(({ data }) => data.text), ["go left", "2", "3", "5"]);
});

Deno.test("on any level, every bot finds a fight, with few changes of input", () => {
  for (let seed = 0; seed < 20; seed++) {
    const it = room({ seed, bots: true, options: { scoreLimit: 500 } });
    it.step(60 * 30);
    assert(Math.min(...it.world.state.score) >= 5, `seed ${seed}: ${it.world.state.score}`);
    assert(
      it.world.all("fighter").every(({ kills, deaths }) => kills + deaths > 0),
      `seed ${seed}`,
    );
    assert(it.inputs < 8 * 60 * 2, `seed ${seed}: ${it.inputs} inputs`);
  }
});

Deno.test("a player who aims well beats the bots, even without dodging", () => {
  let [kills, deaths] = [0, 0];
  for (let seed = 0; seed < 5; seed++) {
    const it = room({ seed, bots: true, options: { scoreLimit: 500 } });
    it.enter({ type: "seat", player: 0, name: "Ada", data: null });
    const me = it.fighter(0);
    for (let tick = 0; tick < 60 * 30; tick++) {
      if (me.shield > 0) it.put(0, { x: 0, z: LANE_Z });
      const enemy = [1, 3, 5, 7].map(it.fighter)
        .find((other) => other.health > 0 && canSee(it.world.level, me, other));
      it.hold(0, enemy ? { aim: bearing(me, enemy), fire: true } : {});
      it.step();
    }
    kills += me.kills;
    deaths += me.deaths;
  }
  assert(deaths > 0 && kills > 2 * deaths, `${kills} kills, ${deaths} deaths`);
});

const FAR = { roundTripMs: 150, jitterMs: 15 };
const withRules = (rules: object) => ({ ...game, "~rules": { ...game["~rules"], ...rules } });
const quiet = withRules({ bot: () => {} });

Deno.test("on a slow link, walking and firing need no correction, and each shot shows once", () => {
  const match = simulate(quiet, { link: FAR });
  const session = match.join();
  const random = seededRandom(5);
  let shown = 0;
  session.onEvent("shot", () => shown++);
  match.wait(4000);
  const settled = session.stats.reconciles;
  for (let turn = 0; turn < 100; turn++) {
    const axis = () => 2 * random() - 1;
    session.setInput({ moveX: axis(), moveZ: axis(), aim: 3 * axis(), fire: random() < 0.7 });
    match.step(7);
  }
  session.setInput({});
  match.wait(1000);
  assertEquals(session.stats.reconciles, settled);
  assert(shown > 40);
  assertEquals(shown, match.events.filter(({ name }) => name === "shot").length);
});

Deno.test("on a slow link, a shot at a running enemy lands where the enemy was drawn", () => {
  const hitRate = (rules: typeof game) => {
    const match = simulate(rules, { link: FAR });
    const [shooter, runner] = [match.join(), match.join()];
    const [me, target] = match.world.all("fighter");
    match.world.teleport(me, { x: -18.5, z: 0 });
    match.world.teleport(target, { x: -23.5, z: 0 });
    match.wait(4000);
    for (let frame = 0; frame < 2400; frame++) {
      runner.setInput({ moveZ: Math.cos(frame / 30) > 0 ? 1 : -1 });
      shooter.setInput({ aim: bearing(me, shooter.sample().entities.get(target.id)!), fire: true });
      match.wait(1000 / 120);
      target.health = 100;
    }
    const count = (name: string) => match.events.filter((event) => event.name === name).length;
    return count("hit") / count("shot");
  };
  const compensated = hitRate(quiet);
  const not = hitRate(withRules({ bot: () => {}, lagCompensation: { maxMs: 0 } }));
  assert(compensated >= 0.98 && not < 0.5, `${compensated} hit, and ${not} with no rewind`);
});

Deno.test("where a hidden enemy stands and shoots changes no byte for anyone else", async () => {
  const check = (rules: typeof game, viewer: number | null, format: "plain" | "compact") =>
    assertNoLeak(rules, {
      viewer,
      play(match) {
        match.join({ format });
        match.join({ format, watch: true });
        match.join().setInput({ fire: true });
        match.step(90);
      },
      changeSecrets(world) {
        Object.assign(world.owned(1, "fighter")[0], { x: 23, z: world.tick % 7, aim: 1 });
      },
    });
  for (const format of ["plain", "compact"] as const) {
    await check(quiet, 0, format);
    await check(quiet, null, format);
  }
  const careless = withRules({ bot: () => {}, sight: {} });
  await assertRejects(() => check(careless, 0, "compact"), Error, "leaks");
});

Deno.test("a whole fight sends a player the enemies in sight and no others, and replays", () => {
  const match = simulate(game, { seed: 9, options: { scoreLimit: 8 } });
  const [player, spectator] = [match.join(), match.join({ watch: true })];
  const overheard = new Set<string>();
  spectator.on("event", ({ name }) => overheard.add(name));
  player.onEvent("shot", ({ by }) => assert(player.entities.has(by)));
  const everSeen = new Set<number>();
  for (let tick = 0; tick < 900; tick++) {
    player.setInput({ moveX: 1, moveZ: tick % 200 < 100 ? 1 : -1 });
    match.until(((after) => () => player.tick > after)(player.tick));
    const [me, ...others] = match.world.all("fighter");
    for (const other of others) {
      const seen = other.owner! % 2 === 0 || canSee(match.world.level, me, other);
      assertEquals(player.entities.has(other.id), seen, `tick ${tick}`);
      if (seen) everSeen.add(other.id);
    }
  }
  assert(everSeen.size > 3);
  assertEquals([spectator.entities.size, [...overheard]], [0, ["killed"]]);
  match.assertInSync();
  match.assertDeterministic();
});
