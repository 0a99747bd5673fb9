import { defineSchema } from "tickwire";

export const [town, cave] = ["town", "cave"].map((name) =>
  defineSchema({ name, tickRate: 0, actions: { go: {} } })
);
