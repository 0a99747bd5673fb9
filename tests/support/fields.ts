import { t } from "tickwire";

/** A field of each sort that the codecs tell apart. */
export const FIELDS = {
  on: t.bool(),
  small: t.u8(),
  wide: t.i32(),
  free: t.number(0.1),
  single: t.f32(),
  double: t.f64(),
  health: t.range(-50, 50, 0.05),
  facing: t.angle(),
  turn: t.quat(),
  mood: t.enum("calm", "cross", "asleep"),
  label: t.string(8),
  target: t.entity(),
  bag: t.list(t.u8(), 4),
  pair: t.object({ a: t.axis(), b: t.optional(t.u16()) }),
};
