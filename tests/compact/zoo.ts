/** A game with every field type, whose entities come, go, drift, curve and jump at random. */
import { defineGame, defineSchema, t } from "tickwire";
import { FIELDS } from "../support/fields.ts";

export interface Settings {
  tickRate: number;
  sendEvery: number;
  precision: number;
  /** Where everything happens, on each axis. */
  origin: number;
  sight: boolean;
}

export const DEFAULTS: Settings = {
  tickRate: 30,
  sendEvery: 1,
  precision: 0.01,
  origin: 0,
  sight: false,
};

const everything = {
  ...FIELDS,
  maybe: t.optional(t.string(3)),
  purse: t.number().owner(),
  notes: t.list(t.string(2), 2).owner(),
  hidden: t.u8().secret(),
};

type Fields = Record<string, unknown>;

function scramble(entity: Fields, random: () => number): void {
  const upTo = (limit: number) => Math.floor(random() * limit);
  const around = (value: unknown) =>
    random() < 0.7 ? Number(value) + 6 * random() - 3 : (random() - 0.5) * 10 ** upTo(10);
  const values = {
    on: random() < 0.5,
    small: upTo(256),
    wide: around(entity.wide),
    free: around(entity.free),
    single: around(entity.single),
    double: around(entity.double),
    health: around(entity.health),
    facing: around(entity.facing),
    turn: { x: random() - 0.5, y: random() - 0.5, z: random() - 0.5, w: random() + 0.1 },
    mood: ["calm", "cross", "asleep"][upTo(3)],
    label: "é🙂x".repeat(upTo(3)),
    target: upTo(50),
    bag: Array.from({ length: upTo(5) }, () => upTo(256)),
    pair: { a: 2 * random() - 1, b: random() < 0.5 ? null : upTo(65_536) },
    maybe: random() < 0.5 ? null : "yes",
    purse: around(entity.purse),
    notes: ["a", "bc"].slice(upTo(3)),
    hidden: upTo(256),
  };
  for (const [name, value] of Object.entries(values)) if (random() < 0.2) entity[name] = value;
}

export function zoo({ tickRate, sendEvery, precision, origin, sight }: Settings) {
  const pace = t.f64().secret();
  const moving = { ...t.position(precision), vx: pace, vy: pace, vz: pace };
  const schema = defineSchema({
    name: "zoo",
    tickRate,
    sendEvery,
    entities: {
      hero: { ...t.position(precision), ...everything },
      beast: { ...moving, ...everything },
      mote: moving,
      ledger: everything,
    },
    commands: { stir: {} },
    events: { roared: { volume: t.u8() } },
    ...tickRate > 0 && { move: { hero: (body: { x: number }) => void (body.x += 0.07) } },
  });
  return defineGame(schema, {
    seats: 2,
    state: () => ({ roars: 0 }),
    view: (state) => state,
    ...sight && { sight: { radius: 25, spectators: ["beast", "ledger"] as const } },
    join(world, owner) {
      world.spawn("hero", { x: origin, y: origin, z: origin }, { owner });
    },
    commands: { stir() {} },
    step(world) {
      const { random } = world;
      const spread = (size: number) => (random() - 0.5) * size;
      const place = (size = 60) => (
        { x: origin + spread(size), y: origin + spread(10), z: origin + spread(size) }
      );
      for (let births = world.tick === 1 ? 90 : 3 * random(); births >= 1; births--) {
        const owner = world.players[Math.floor(random() * 6)];
        const kind = random();
        if (kind < 0.2) world.spawn("ledger", {}, { owner });
        else world.spawn(kind < 0.5 ? "beast" : "mote", place(), { owner });
      }
      for (const it of [...world.all("beast"), ...world.all("mote")]) {
        const roll = random();
        if (roll < 0.01) world.remove(it);
        else if (roll < 0.02) world.teleport(it, place());
        else if (roll < 0.025) Object.assign(it, place(1e7));
        else if (roll < 0.04) it.vx = it.vy = it.vz = 0;
        else if (roll < 0.1) Object.assign(it, { vx: spread(2), vy: spread(0.1), vz: spread(2) });
        if (it.id % 3 === 0) it.vx += spread(8 * precision);
        Object.assign(it, { x: it.x + it.vx, y: it.y + it.vy, z: it.z + it.vz });
      }
      for (const it of [...world.all("hero"), ...world.all("beast"), ...world.all("ledger")]) {
        if (random() < 0.15) scramble(it as unknown as Fields, random);
        if (it.kind === "ledger" && random() < 0.01) world.remove(it);
      }
      if (random() < 0.3) world.emit("roared", { volume: ++world.state.roars });
    },
  });
}
