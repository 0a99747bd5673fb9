import { defineGame, defineSchema, t } from "tickwire";
import { assert, assertEquals } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { settled } from "./scrum.ts";

/** A runner who is stopped by walls and crates, and whose shots come out of a separate gun. */
function yard(): Loose {
  const schema = defineSchema({
    name: "yard",
    tickRate: 30,
    entities: {
      runner: t.position(),
      crate: t.position(),
      gun: { ...t.position(), ammo: t.u8().default(30), heat: t.number() },
    },
    grids: { walls: t.grid(t.bool(), 16, 16) },
    input: { moveX: t.axis(), fire: t.bool() },
    move: {
      runner(body, { moveX, fire }, { dt, grid, near, owned }) {
        const x = body.x + 6 * moveX * dt, [gun] = owned("gun");
        if (!grid("walls").get(x, 0) && near("crate", { x, y: 0 }, 1).length === 0) body.x = x;
        if (fire) [gun.ammo, gun.heat] = [gun.ammo - 1, gun.heat + 0.0123];
      },
    },
  });
  return defineGame(schema, {
    seats: 1,
    create(world) {
      world.grid("walls").set(5, 0, true);
      world.spawn("crate", { x: -4.123 });
    },
    join: (
      world,
      owner,
    ) => [world.spawn("runner", {}, { owner }), world.spawn("gun", {}, { owner })],
    step: (world) => world.all("gun").forEach((gun) => gun.y += 0.1),
  });
}

Deno.test("move reads grids and others' entities alike on both sides", () => {
  const { match, session, notices } = settled(yard());
  const stops = [1, -1].map((
    moveX,
  ) => (session.setInput({ moveX }),
    match.wait(2500),
    Number(session.sample().owned("runner")[0].x.toFixed(1)))
  );
  assert(stops[0] >= 4.8 && stops[0] <= 5 && stops[1] >= -3.1 && stops[1] <= -2.9, `${stops}`);
  assertEquals(notices, []);
  assert(session.predictedTick >= session.tick + 5);
});

Deno.test("what move writes to another of the player's entities is predicted, and the rest of that is interpolated", () => {
  const { match, session, notices } = settled(yard()), gun = () => session.sample().owned("gun")[0];
  session.setInput({ fire: true });
  match.step(4);
  assertEquals(
    [gun().ammo < 28, session.owned("gun")[0].ammo, gun().y < session.owned("gun")[0].y],
    [true, 30, true],
  );
  session.setInput({});
  match.wait(1000);
  assertEquals([gun().ammo, notices], [match.world.all("gun")[0].ammo, []]);
  match.world.all("gun")[0].ammo = 99;
  match.wait(300);
  assertEquals([gun().ammo, notices.map(({ corrections: [{ field }] }) => field)], [99, ["ammo"]]);
});

Deno.test("a correction names its field and size, is announced first, and can be waved through", () => {
  const { match, session, notices } = settled(yard(), 1, {
    closeEnough: ({ field, error }: Loose) => field === "z" && error < 1,
  });
  const [runner] = match.world.all("runner"), drawnBefore: number[] = [];
  session.on("rewind", () => drawnBefore.push(notices.length));
  runner.z = 0.5;
  match.wait(500);
  assertEquals([notices, session.sample().owned("runner")[0].z], [[], 0]);
  runner.y = 2;
  match.wait(500);
  assertEquals([drawnBefore, notices[0].corrections, notices[0].shifts], [[0], [{
    id: runner.id,
    kind: "runner",
    field: "y",
    predicted: 0,
    actual: 2,
    error: 2,
  }], [{ id: runner.id, distance: Math.sqrt(4.25) }]]);
});
