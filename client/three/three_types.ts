/**
 * What `bindScene` is given and gives. three.js is described by its shape and never imported, so
 * that both the classes and their types come from the author's own copy, whatever its version.
 *
 * @module
 */
import type { Kind, Schema, SeenEntities, SeenEntity } from "../../wire/schema/schema_types.ts";

/** The classes that are needed of three.js: the whole module, or an object of just these. */
export interface Three {
  /** three.js's `InstancedMesh`. */
  readonly InstancedMesh: new (geometry: never, material: never, count: number) => object;
  /** three.js's `Object3D`. */
  readonly Object3D: new () => object;
  /** three.js's `Color`. */
  readonly Color: new () => object;
}

/**
 * How one entity is drawn in this frame: an `Object3D` with a `color`. It starts visible, at the
 * entity's position, unturned, at scale 1 and white. The colour multiplies the material's.
 */
export type Look<T extends Three> =
  & Pick<
    InstanceType<T["Object3D"]>,
    & keyof InstanceType<T["Object3D"]>
    & ("position" | "rotation" | "quaternion" | "scale" | "lookAt" | "visible")
  >
  & { readonly color: InstanceType<T["Color"]> };

/** How to draw one kind. */
export interface Drawing<T extends Three, S extends Schema, K extends Kind<S>> {
  /** The shape of each entity. */
  readonly geometry: NonNullable<ConstructorParameters<T["InstancedMesh"]>[0]>;
  /** Its material. */
  readonly material: NonNullable<ConstructorParameters<T["InstancedMesh"]>[1]>;
  /** Called for each entity in each frame, to change `look`. That object is reused: keep no part. */
  style?(entity: SeenEntity<S, K>, look: Look<T>): void;
}

/** A session's meshes in a scene. */
export interface SceneBinding<T extends Three, S extends Schema, K extends string = string> {
  /** Each kind's mesh, for settings such as `castShadow`. It stays the same object as it grows. */
  readonly meshes: { readonly [Name in K]: InstanceType<T["InstancedMesh"]> };
  /** Call once a display frame. It calls `session.sample()`, and gives what that gave. */
  update(): SeenEntities<S>;
  /** Takes the meshes out of the scene, and frees them with their geometries and materials. */
  dispose(): void;
}
