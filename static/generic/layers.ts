/**
 * Draws a game's entities, knowing only their fields.
 *
 * @module
 */
import {
  BufferAttribute,
  BufferGeometry,
  Color,
  IcosahedronGeometry,
  InstancedMesh,
  LineBasicMaterial,
  LineSegments,
  MeshLambertMaterial,
  Object3D,
} from "three";
import type { GameSession } from "tickwire/client";
import { bindScene, type Drawing } from "tickwire/three";
import type { Schema } from "tickwire";

type Seen = ReturnType<GameSession["sample"]>;

const CAPACITY_MIN = 64;
const THREE = { Color, InstancedMesh, Object3D };

/**
 * Adds balls for each kind with a position, and lines for each with two entity fields. Call what it
 * gives once a display frame, with the radius for entities that have no size of their own.
 */
export function addLayers(
  session: GameSession,
  scene: Object3D,
  colourOf: (kindIndex: number) => string,
): (radius: number) => void {
  const balls: Record<string, Drawing<typeof THREE, Schema, string>> = {};
  const links: ((seen: Seen) => void)[] = [];
  let usualRadius = 1;
  Object.entries(session.schema.entities).forEach(([kind, fields], at) => {
    const ends = Object.keys(fields).filter((name) => fields[name].type === "entity");
    if (fields.x?.type === "position") {
      const colour = new Color(colourOf(at));
      balls[kind] = {
        geometry: new IcosahedronGeometry(1, 2),
        material: new MeshLambertMaterial(),
        style({ owner, radius }, look) {
          look.scale.setScalar(typeof radius === "number" && radius > 0 ? radius : usualRadius);
          if (owner === null || owner !== session.player) look.color.copy(colour);
        },
      };
    } else if (ends.length >= 2) links.push(addLines(scene, kind, ends, colourOf(at)));
  });
  const binding = bindScene(THREE, session, scene, balls);
  return (radius) => {
    usualRadius = radius;
    const seen = binding.update();
    for (const update of links) update(seen);
  };
}

function addLines(
  scene: Object3D,
  kind: string,
  [fromField, toField]: string[],
  color: string,
): (seen: Seen) => void {
  const material = new LineBasicMaterial({ color, transparent: true, opacity: 0.5 });
  const object = new LineSegments(new BufferGeometry(), material);
  object.frustumCulled = false;
  let points: BufferAttribute | undefined;
  scene.add(object);
  return (seen) => {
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
      points.setXYZ(count++, from.x, from.y!, from.z ?? 0);
      points.setXYZ(count++, to.x, to.y!, to.z ?? 0);
    }
    object.geometry.setDrawRange(0, count);
    points.needsUpdate = true;
  };
}
