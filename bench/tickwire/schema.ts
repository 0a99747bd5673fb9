import { defineSchema, shape, t } from "tickwire";
import type { Play } from "../games/card_table.ts";
import { drive, PRECISION_M } from "../games/simulation.ts";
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
      ...(givenWorkload().tumbling ? { turn: t.quat() } : {}) as {
        turn: ReturnType<typeof t.quat>;
      },
    },
  },
  input: { moveX: t.axis(), moveY: t.axis(), moveZ: t.axis(), aim: t.angle(16) },
  move: { player: (body, input, { dt }) => drive(body, input, dt) },
});

export const cardSchema = defineSchema({
  name: "bench",
  tickRate: 0,
  actions: { play: { place: t.u8() } },
  view: shape<{ turn: number; log: Play[]; trick: number[]; scores: number[]; hand: number[] }>(),
});
