import { show } from "../../wire/errors.ts";
import type { Kind, Schema, UntypedEntity } from "../../wire/schema/schema_types.ts";
import type { GameSession } from "../session.ts";
import { type AnyDrawing, type Classes, Instances } from "./instances.ts";
import type { Drawing, SceneBinding, Three } from "./three_types.ts";

/**
 * Adds an instanced mesh to `scene` for each kind in `drawings`. `three` is your own import of
 * three.js. Throws a `TypeError` for a kind that the game does not have.
 *
 * ```ts no-run
 * // @ts-types="@types/three"
 * import * as THREE from "three";
 * import { GameSession } from "tickwire/client";
 * import { bindScene } from "tickwire/three";
 * import { schema } from "./shared.ts";
 *
 * const session = await GameSession.connect(schema, { url: location.origin });
 * const binding = bindScene(THREE, session, new THREE.Scene(), {
 *   ship: {
 *     geometry: new THREE.SphereGeometry(0.5),
 *     material: new THREE.MeshBasicMaterial(),
 *     style: (ship, look) => look.color.set(ship.gems > 9 ? "gold" : "silver"),
 *   },
 * });
 * binding.update(); // On each display frame, before rendering.
 * ```
 */
export function bindScene<T extends Three, S extends Schema, K extends Kind<S>>(
  three: T,
  session: GameSession<S>,
  scene: { add(object: InstanceType<T["InstancedMesh"]>): unknown },
  drawings: { readonly [Name in K]: Drawing<T, S, Name> },
): SceneBinding<T, S, K> {
  if (![three?.InstancedMesh, three?.Object3D, three?.Color].every(Boolean)) {
    throw new TypeError('Cannot bind a scene: give it `import * as THREE from "three"` first');
  }
  const kinds = new Map<K, Instances>();
  for (const [kind, drawing] of Object.entries(drawings as Record<string, AnyDrawing>)) {
    if (!Object.hasOwn(session.schema.entities, kind)) {
      const replica = Object.keys(session.schema.entities).join(", ");
      throw new TypeError(`Cannot draw ${show(kind)}: the game's kinds are ${replica}`);
    }
    if (!drawing?.geometry || !drawing.material) {
      throw new TypeError(`Cannot draw ${show(kind)}: it needs a geometry and a material`);
    }
    kinds.set(kind as K, new Instances(three as unknown as Classes, kind, drawing));
  }
  for (const { mesh } of kinds.values()) scene.add(mesh as never);

  return {
    meshes: Object.fromEntries([...kinds].map(([kind, { mesh }]) => [kind, mesh])) as never,
    update() {
      const seen = session.sample();
      for (const [kind, instances] of kinds) {
        instances.draw(seen.all(kind) as readonly UntypedEntity[]);
      }
      return seen;
    },
    dispose() {
      for (const instances of kinds.values()) instances.dispose();
      kinds.clear();
    },
  };
}
