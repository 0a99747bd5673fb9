import { defineGame, defineSchema, seededRandom, shape, t } from "tickwire";
import { SessionError } from "tickwire/client";
import { simulate } from "tickwire/testing";
import { assert, assertEquals, assertThrows } from "../support/assert.ts";

const schema = (tickRate: number) =>
  defineSchema({
    name: "table",
    tickRate,
    entities: { pawn: t.position() },
    actions: { advance: { by: t.u8() }, whisper: { to: t.u8() } },
    events: { psst: {} },
    commands: { lock: { on: t.bool() }, kick: { player: t.u8() }, end: {} },
    options: { size: t.u8().default(5) },
    view: shape<{ log: string[] }>(),
    playerData: shape<{ rank: number }>(),
    level: (seed, { size }) => ({ size, wall: seededRandom(seed)() }),
  });

const table = (tickRate: number, bots = false) =>
  defineGame(schema(tickRate), {
    seats: 3,
    graceMs: 2000,
    state: () => ({ log: [] as string[] }),
    view: (state) => state,
    join(world, player) {
      world.spawn("pawn", {}, { owner: player });
      world.state.log.push(`join ${player.name} ${player.data?.rank}`);
    },
    takeover: (world, { name }) => void world.state.log.push(`takeover ${name}`),
    presence: (world, { connected }) => void world.state.log.push(`connected ${connected}`),
    leave: (world, { name }) => void world.state.log.push(`leave ${name}`),
    actions: {
      advance(world, player, { by }) {
        if (by > world.level.size) return "too_far";
        world.owned(player, "pawn")[0].x += by;
      },
      whisper: (world, _player, { to }) => world.emit("psst", {}, { to: world.player(to) }),
    },
    commands: {
      lock: (world, { on }) => on ? world.lock() : world.unlock(),
      kick: (world, { player }) => world.kick(player, "Cheating"),
      end: (world) => world.close({ winner: 1 }),
    },
    bots: bots ? 2 : 0,
    bot: bots
      ? (view) => void (view.owned("pawn")[0].x < 3 && view.act("advance", { by: 1 }))
      : undefined,
  });

for (const tickRate of [20, 0]) {
  for (const format of ["plain", "compact"] as const) {
    const test = (name: string, run: () => void | Promise<void>) =>
      Deno.test(`${name} (${tickRate} Hz, ${format})`, run);

    test("an action is refused with a code, or answered once its effect shows", async () => {
      const link = { bytesPerSecond: 5000 };
      const match = simulate(table(tickRate), { options: { size: 2 }, variation: 7, link });
      const ada = match.join({ format });
      assertEquals([ada.level, ada.variation], [match.world.level, 7]);
      const refusal = await match.resolve(ada.act("advance", { by: 3 }));
      assertEquals(refusal, { ok: false, code: "too_far" });
      const moved = ada.act("advance", { by: 2 }).then(({ ok }) => [ok, ada.owned("pawn")[0].x]);
      assertEquals(await match.resolve(moved), [true, 2]);
      const watcher = match.join({ format, watch: true });
      const answer = await match.resolve(watcher.act("advance", { by: 1 }));
      assertEquals(answer, { ok: false, code: "no_seat" });
    });

    test("an addressed event reaches its player, or nobody if the seat is empty", () => {
      const match = simulate(table(tickRate));
      const sessions = [false, false, true].map((watch) => match.join({ format, watch }));
      const heard: number[] = [];
      sessions.forEach((session, index) => session.onEvent("psst", () => heard.push(index)));
      for (const to of [1, 2]) sessions[0].act("whisper", { to });
      match.wait(1000);
      assertEquals([heard, match.events.length], [[1], 2]);
    });

    test("commands lock, kick and close, and no client can send one", () => {
      const match = simulate(table(tickRate));
      const [ada, bob] = [match.join({ format }), match.join({ format })];
      const endings: unknown[] = [];
      for (const session of [ada, bob]) {
        session.on("disconnected", (it) => endings.push([it.clean, it.reason?.code, it.result]));
      }
      match.link(ada).inject('{"type": "action", "name": "end"}');
      match.link(ada).inject('{"type": "command", "name": "end"}');
      match.command("lock", { on: true });
      match.command("kick", { player: 1 });
      match.wait(500);
      assertEquals([match.join({ format }).why, ada.all("pawn").length], ["full", 1]);
      assertEquals(
        assertThrows(() => match.join({ token: bob.token }), SessionError).code,
        "bad_token",
      );
      match.command("lock", { on: false });
      match.wait(500);
      assertEquals(match.join({ format }).player, 1);
      match.command("end");
      match.wait(500);
      assertEquals(endings, [[false, "kicked", undefined], [true, "room_closed", { winner: 1 }]]);
    });

    test("joining, dropping, resuming and leaving each reach the rules", () => {
      const match = simulate(table(tickRate));
      const watcher = match.join({ format, watch: true });
      const ada = match.join({ format, name: "Ada", data: { rank: 3 } });
      ada.disconnect({ keepSeat: true });
      match.wait(1000);
      match.join({ format, token: ada.token }).disconnect({ keepSeat: true });
      match.wait(3000);
      const presence = [false, true, false].map((it) => `connected ${it}`);
      assertEquals(watcher.state.log, ["join Ada 3", ...presence, "leave Ada"]);
      assertEquals(watcher.entities.size, 0);
    });

    test("a person takes over a bot's body where it stands, and hands it back", () => {
      const match = simulate(table(tickRate, true));
      const watcher = match.join({ format, watch: true });
      match.wait(5000);
      const { tick } = match.world;
      match.wait(5000);
      assert(tickRate > 0 || match.world.tick === tick, "a waiting turn-based room sleeps");
      const ada = match.join({ format, name: "Ada" });
      assertEquals(ada.owned("pawn").map(({ id, x }) => [id, x]), [[1, 3]]);
      ada.disconnect();
      match.wait(500);
      assertEquals(watcher.state.log.slice(2), ["takeover Ada", "takeover Bot 1"]);
      match.assertInSync();
      match.assertDeterministic();
    });
  }
}
