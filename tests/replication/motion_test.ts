import { defineGame, defineSchema, t } from "tickwire";
import { simulate } from "tickwire/testing";
import { assert, assertEquals } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";
import { quarry } from "./quarry.ts";

/** kB/s for 250 bodies that curve and spin. Each is knocked about `knocks` times a second. */
function tumble(knocks: number): number {
  const pace = t.f64().secret();
  const schema = defineSchema({
    name: "rocks",
    tickRate: 30,
    entities: {
      rock: {
        ...t.position(),
        turn: t.quat(),
        orbit: pace,
        spin: pace,
        orbitRate: pace,
        spinRate: pace,
      },
    },
  });
  const match = simulate(defineGame(schema, {
    seats: 1,
    step(world) {
      while (world.all("rock").length < 250) world.spawn("rock");
      for (const rock of world.all("rock")) {
        const k = rock.id, r = 10 + k % 20;
        if (world.tick === 1 || world.random() < knocks / 30) {
          [rock.orbitRate, rock.spinRate] = [
            (2 + 4 * world.random()) / r,
            3 * world.random() - 1.5,
          ];
        }
        const a = k + (rock.orbit += rock.orbitRate / 30),
          half = (k + (rock.spin += rock.spinRate / 30)) / 2,
          sin = Math.sin(half);
        Object.assign(rock, {
          x: r * Math.cos(a),
          y: r * Math.sin(a) * Math.cos(k),
          z: r * Math.sin(a) * Math.sin(k),
        });
        rock.turn = {
          x: 0.6 * sin * Math.cos(k),
          y: 0.8 * sin,
          z: 0.6 * sin * Math.sin(k),
          w: Math.cos(half),
        };
      }
    },
  }));
  const session = match.join();
  match.wait(2000);
  const before = session.stats.bytesReceived;
  match.wait(5000);
  const bytes = session.stats.bytesReceived - before;
  match.join({ watch: true });
  match.wait(1000);
  match.assertInSync();
  return bytes / 5000;
}

Deno.test("250 tumbling bodies cost under 5 kB/s, and under 12 if each is knocked twice a second", () => {
  const [steady, knocked] = [tumble(0), tumble(2)];
  assert(steady < 5 && knocked < 12, `${steady} and ${knocked}`);
});

Deno.test("the rate follows the room, and drawing stays smooth across each change", () => {
  const match: Loose = simulate(quarry({ stones: 0 }), { link: { roundTripMs: 60 } });
  const [watcher, runner] = [match.join(), match.join()];
  runner.setInput({ moveX: 1 });
  watcher.sample();
  match.wait(3000);
  const observe = () => {
    let updates = 0, last = NaN, worst = 0;
    const stop = watcher.on("update", () => updates++);
    for (let frame = 0; frame < 300; frame++, match.wait(10)) {
      const { x } = watcher.sample().all("digger")[1];
      worst = Math.max(worst, Math.abs(x - last - 0.2) || 0);
      last = x;
    }
    stop();
    assert(worst < 0.1, `a frame was ${worst} m off a steady step`);
    return [Math.round(updates / 15) * 5, watcher.stats.interpolationMs];
  };
  const [duelRate, duelMs] = observe(), third = match.join(), [fullRate, fullMs] = observe();
  third.disconnect();
  assertEquals([duelRate, fullRate, observe()[0], fullMs > duelMs + 20], [30, 15, 30, true]);
});
