import { defineSchema, t } from "tickwire";
import { drive, PRECISION_M } from "../simulation.ts";
import { givenWorkload } from "../workloads.ts";

const hidden = t.f64().secret();

export const schema = defineSchema({
  name: "bench",
  tickRate: givenWorkload().tickRate,
  entities: {
    player: t.position(PRECISION_M),
    other: {
      ...t.position(PRECISION_M),
      dx: hidden,
      dy: hidden,
      dz: hidden,
      bendX: hidden,
      bendY: hidden,
      bendZ: hidden,
      turnAt: t.u32().secret(),
    },
  },
  input: { moveX: t.axis(), moveY: t.axis(), moveZ: t.axis(), aim: t.angle(16) },
  move: { player: (body, input, { dt }) => drive(body, input, dt) },
});
