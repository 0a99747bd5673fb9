import type { UntypedEntity } from "../../wire/schema/schema_types.ts";

const CAPACITY_MIN = 64;

interface Triple {
  set(x: number, y: number, z: number): unknown;
}

interface Freeable {
  dispose(): void;
}

interface Attribute {
  readonly count: number;
  needsUpdate: boolean;
}

interface Mesh extends Freeable {
  name: string;
  count: number;
  frustumCulled: boolean;
  instanceMatrix: Attribute;
  instanceColor: Attribute;
  setMatrixAt(index: number, matrix: unknown): void;
  setColorAt(index: number, color: unknown): void;
  removeFromParent(): unknown;
}

interface Transform {
  visible: boolean;
  readonly position: Triple;
  readonly rotation: Triple;
  readonly scale: Triple;
  readonly matrix: unknown;
  updateMatrix(): void;
}

interface Colour {
  setRGB(red: number, green: number, blue: number): unknown;
}

/** three.js, as far as it is used here. */
export interface Classes {
  readonly InstancedMesh: new (geometry: unknown, material: unknown, count: number) => Mesh;
  readonly Object3D: new () => Transform;
  readonly Color: new () => Colour;
}

/** A `Drawing` with its types erased. */
export interface AnyDrawing {
  readonly geometry: Freeable;
  readonly material: Freeable | readonly Freeable[];
  style?(entity: UntypedEntity, look: Transform): void;
}

/** The mesh of one kind. It is filled afresh each frame, so nothing can be left behind in it. */
export class Instances {
  readonly mesh: Mesh;
  readonly #three: Classes;
  readonly #drawing: AnyDrawing;
  readonly #look: Transform & { readonly color: Colour };

  constructor(three: Classes, kind: string, drawing: AnyDrawing) {
    this.#three = three;
    this.#drawing = drawing;
    this.#look = Object.assign(new three.Object3D(), { color: new three.Color() });
    // three.js measures a mesh's bounds once, and would cull entities that have since left them.
    const settings = { name: kind, count: 0, frustumCulled: false };
    this.mesh = Object.assign(this.#allocate(CAPACITY_MIN), settings);
  }

  draw(entities: readonly UntypedEntity[]): void {
    const { mesh } = this;
    const look = this.#look;
    if (entities.length > mesh.instanceMatrix.count) this.#grow(2 * entities.length);
    let count = 0;
    for (const entity of entities) {
      look.visible = true;
      look.position.set(entity.x ?? 0, entity.y ?? 0, entity.z ?? 0);
      look.rotation.set(0, 0, 0);
      look.scale.set(1, 1, 1);
      look.color.setRGB(1, 1, 1);
      this.#drawing.style?.(entity, look);
      if (!look.visible) continue;
      look.updateMatrix();
      mesh.setMatrixAt(count, look.matrix);
      mesh.setColorAt(count++, look.color);
    }
    mesh.count = count;
    mesh.instanceMatrix.needsUpdate = mesh.instanceColor.needsUpdate = true;
  }

  dispose(): void {
    const { geometry, material } = this.#drawing;
    this.mesh.removeFromParent();
    for (const part of [this.mesh, geometry, material].flat()) part.dispose();
  }

  #allocate(capacity: number): Mesh {
    const { geometry, material } = this.#drawing;
    const mesh = new this.#three.InstancedMesh(geometry, material, capacity);
    // The first colour makes the buffer of colours, which must be there when the shader is built.
    mesh.setColorAt(0, this.#look.color);
    return mesh;
  }

  /** Buffers cannot be resized. The renderer frees the old ones, and takes up the new by itself. */
  #grow(capacity: number): void {
    const { instanceMatrix, instanceColor } = this.#allocate(capacity);
    this.mesh.dispose();
    Object.assign(this.mesh, { instanceMatrix, instanceColor });
  }
}
