import { show } from "../../wire/errors.ts";
import { isRecord } from "../../wire/json.ts";
import { defining, expect, expectFunction, expectList } from "../../wire/schema/checks.ts";
import { refuseUnknownKeys } from "../../wire/schema/codec.ts";
import { Layout } from "../../wire/schema/layout.ts";
import type { Kind, Schema } from "../../wire/schema/schema_types.ts";
import type { SharedDefinition } from "../../wire/simulation/shared_types.ts";
import type { SharedCode } from "../../wire/simulation/shared_world.ts";
import { SharedPrediction } from "./shared_prediction.ts";

/**
 * Gives a schema whose clients predict a part of the world besides their own bodies.
 *
 * ```ts
 * import { defineSchema, t, withSharedPrediction } from "tickwire";
 *
 * const plain = defineSchema({ name: "lifts", tickRate: 30, entities: { lift: t.position() } });
 *
 * export const lifts = withSharedPrediction(plain, {
 *   kinds: ["lift"],
 *   step(world) {
 *     for (const lift of world.all("lift")) lift.y = Math.abs(world.tick % 200 - 100) / 10;
 *   },
 * });
 * ```
 */
export function withSharedPrediction<
  S extends Schema,
  const Shared extends Kind<S> = never,
  Resource = undefined,
>(
  schema: S,
  definition: SharedDefinition<S, Shared, Resource>,
): S & { readonly "~shared": true } {
  const layout = defining(`shared prediction for ${show(schema?.name)}`, () => {
    const base = schema?.["~layout"], given: unknown = definition;
    expect(!!base && !base.shared, "the first argument", "what defineSchema returned", schema);
    expect(base.tickRate > 0, "tickRate", "above 0, since a turn-based game predicts nothing", 0);
    expect(isRecord(given), "the definition", "an object", given);
    refuseUnknownKeys(given, ["kinds", "resource", "step", "actions"], "shared prediction");
    expectList(given.kinds ?? null, "kinds", "a kind", (kind) => base.kinds.has(kind));
    expectFunction(given.step, "step");
    refuseUnknownKeys(given.actions, [...base.actions.keys()], "the schema's list of actions");
    for (const [name, action] of Object.entries(given.actions ?? {})) {
      expectFunction(action, `actions.${name}`);
    }
    for (const hook of definition.resource ? ["create", "save", "load"] as const : []) {
      expectFunction(definition.resource![hook] ?? null, `resource.${hook}`);
    }
    const shared = { ...given, Prediction: SharedPrediction } as SharedCode;
    return new Layout({ ...base.full, shared: [...definition.kinds] }, { ...base.code, shared });
  });
  return Object.freeze({ ...schema, "~layout": layout }) as never;
}
