/**
 * Draws one kind of entity, knowing only its fields.
 *
 * @module
 */
import {
  BufferAttribute,
  BufferGeometry,
  Color,
  Group,
  IcosahedronGeometry,
  InstancedMesh,
  LineBasicMaterial,
  LineSegments,
  Matrix4,
  MeshLambertMaterial,
  type Object3D,
} from "three";
import type { GameSession } from "tickwire/client";

type Seen = ReturnType<GameSession["sample"]>;

/** The drawing of one kind. */
export interface Layer {
  readonly object: Object3D;
  /** Call once a display frame. `radius` is for entities with no size of their own. */
  update(seen: Seen, player: number | null, radius: number): void;
}

const CAPACITY_MIN = 64;
const OWN_COLOUR = new Color("white");

/** Balls for a kind with a position, lines for one with two entity fields, or else nothing. */
export function layerFor(
  kind: string,
  fields: GameSession["schema"]["entities"][string],
  colour: string,
): Layer | undefined {
  if (fields.x?.type === "position") return balls(kind, new Color(colour));
  const ends = Object.keys(fields).filter((name) => fields[name].type === "entity");
  return ends.length >= 2 ? lines(kind, ends[0], ends[1], colour) : undefined;
}

function balls(kind: string, colour: Color): Layer {
  const object = new Group();
  const geometry = new IcosahedronGeometry(1, 2);
  const material = new MeshLambertMaterial();
  const matrix = new Matrix4();
  let mesh: InstancedMesh | undefined;
  return {
    object,
    update(seen, player, radius) {
      const entities = seen.all(kind);
      if (!mesh || entities.length > mesh.instanceMatrix.count) {
        mesh?.dispose();
        mesh = new InstancedMesh(geometry, material, Math.max(CAPACITY_MIN, 2 * entities.length));
        mesh.frustumCulled = false;
        mesh.setColorAt(0, colour);
        object.clear().add(mesh);
      }
      for (let at = 0; at < entities.length; at++) {
        const { x = 0, y = 0, z = 0, owner, radius: own } = entities[at];
        const size = typeof own === "number" && own > 0 ? own : radius;
        mesh.setMatrixAt(at, matrix.makeScale(size, size, size).setPosition(x, y, z));
        mesh.setColorAt(at, player !== null && owner === player ? OWN_COLOUR : colour);
      }
      mesh.count = entities.length;
      mesh.instanceMatrix.needsUpdate = mesh.instanceColor!.needsUpdate = true;
    },
  };
}

function lines(kind: string, fromField: string, toField: string, color: string): Layer {
  const material = new LineBasicMaterial({ color, transparent: true, opacity: 0.5 });
  const object = new LineSegments(new BufferGeometry(), material);
  object.frustumCulled = false;
  let points: BufferAttribute | undefined;
  return {
    object,
    update(seen) {
      const links = seen.all(kind);
      if (!points || 2 * links.length > points.count) {
        points = new BufferAttribute(
          new Float32Array(12 * Math.max(CAPACITY_MIN, links.length)),
          3,
        );
        object.geometry.dispose();
        object.geometry = new BufferGeometry().setAttribute("position", points);
      }
      let count = 0;
      for (const link of links) {
        const from = seen.entities.get(link[fromField] as number);
        const to = seen.entities.get(link[toField] as number);
        if (from?.x === undefined || to?.x === undefined) continue;
        points.setXYZ(count++, from.x, from.y!, from.z!);
        points.setXYZ(count++, to.x, to.y!, to.z!);
      }
      object.geometry.setDrawRange(0, count);
      points.needsUpdate = true;
    },
  };
}
