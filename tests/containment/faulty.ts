/** A game whose rooms go wrong on request. A room's `variation` is its thousands of entities. */
import { defineGame, defineSchema, t } from "tickwire";
import type { Loose } from "../support/server.ts";

export function burn(durationMs: number) {
  for (const endMs = performance.now() + durationMs; performance.now() < endMs;);
}

const FAULTS: Record<string, () => void> = {
  loop: () => burn(Infinity),
  throw() {
    throw new RangeError("past the end of the bag");
  },
  die: () => Deno.kill(Deno.pid, "SIGKILL"),
  freeze() {
    // On a busy machine, the watchdog's thread may not yet have started to count.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150);
    Deno.kill(Deno.pid, "SIGSTOP");
    // The stop can land after `kill` returns, and one long burn would then be over on waking.
    for (let slice = 0; slice < 20; slice++) burn(10);
  },
  block: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
};

export function faulty({ tickRate = 20, fields = {}, ...rules }: Loose = {}): Loose {
  const text = t.string(9);
  const schema = defineSchema({
    name: "faulty",
    tickRate,
    entities: { rock: { ...t.position(), ...fields } },
    actions: {
      earn: {},
      win: {},
      fail: { how: text },
      arm: { how: text, hook: text, inTicks: t.u16() },
      weigh: { ms: t.u8() },
      flood: { events: t.u16() },
      finish: {},
    },
    events: { won: {}, noise: {} },
    commands: { grant: { gold: t.u8() } },
  });
  const at = (hook: string) => ({ state: { armed }, tick }: Loose) => {
    if (armed?.hook === hook && tick >= armed.tick) FAULTS[armed.how]();
  };
  return defineGame(schema as Loose, {
    seats: 4,
    state: () => ({ gold: 0, wins: 0, weightMs: 0 }),
    view: ({ gold, wins }: Loose, _: Loose, world: Loose) => (at("view")(world), { gold, wins }),
    create(world: Loose) {
      for (let n = 0; n < 1000 * world.variation; n++) {
        world.spawn("rock", { x: n % 300, z: n / 300 });
      }
    },
    step: (world: Loose) => (burn(world.state.weightMs), at("step")(world)),
    leave: at("leave"),
    commands: { grant: ({ state }: Loose, { gold }: Loose) => void (state.gold += gold) },
    actions: {
      earn: ({ state }: Loose) => void state.gold++,
      win: (world: Loose) => (world.state.wins++, world.emit("won", {}, { to: "server" })),
      fail(world: Loose, player: Loose, { how }: Loose) {
        world.state.gold += 100;
        world.spawn("rock", { x: world.random() }, { owner: player });
        world.emit("won");
        world.kick(player);
        FAULTS[how]();
      },
      arm: ({ state, tick }: Loose, _: Loose, { inTicks, ...armed }: Loose) =>
        void (state.armed = { ...armed, tick: tick + inTicks }),
      weigh: ({ state }: Loose, _: Loose, { ms }: Loose) => void (state.weightMs = ms),
      flood(world: Loose, _: Loose, { events }: Loose) {
        for (let n = 0; n < events; n++) world.emit("noise", {}, { to: "server" });
      },
      finish: (world: Loose) => world.close(world.state.gold),
    },
    ...rules,
  });
}
