import {
  AdditiveBlending,
  BoxGeometry,
  Color,
  InstancedMesh,
  MeshBasicMaterial,
  Object3D,
} from "three";
import type { Point } from "../../games/skirmish/level.ts";
import { GUN_M } from "./camera.ts";

/** Beyond this many at once, the oldest gives way. */
const STREAKS_MAX = 256;
const MUZZLE_M = 1.1;
const WHITE_HOT = 0xfff4d6;

/** A glowing box that flies along its length and fades. */
interface Streak {
  readonly from: Point;
  readonly aim: number;
  /** Where its tail starts, along `aim`, and how far that flies in its life. */
  readonly startM: number;
  readonly flightM: number;
  readonly lengthM: number;
  readonly widthM: number;
  readonly colour: number;
  readonly lifeMs: number;
}

/** Tracers, muzzle flashes and sparks, in one draw call. */
export class Effects {
  readonly mesh: InstancedMesh = new InstancedMesh(
    new BoxGeometry().translate(0.5, 0, 0),
    new MeshBasicMaterial({ blending: AdditiveBlending, transparent: true, depthWrite: false }),
    STREAKS_MAX,
  );
  #live: { streak: Streak; ageMs: number }[] = [];
  readonly #pose = new Object3D();
  readonly #colour = new Color();

  constructor() {
    this.mesh.frustumCulled = false;
    this.mesh.setColorAt(0, this.#colour);
  }

  /** A shot that stopped after `rangeM`. */
  tracer({ x, z }: Point, aim: number, rangeM: number, colour: number): void {
    const startM = Math.min(MUZZLE_M, rangeM);
    const beam = { from: { x, z }, aim, startM, flightM: 0, lengthM: rangeM - startM };
    this.#add({ ...beam, widthM: 0.2, colour, lifeMs: 260 });
    this.#add({ ...beam, widthM: 0.07, colour: WHITE_HOT, lifeMs: 150 });
    this.#add({ ...beam, lengthM: 0.7, widthM: 0.45, colour: WHITE_HOT, lifeMs: 90 });
    this.sparks({ x: x + Math.cos(aim) * rangeM, z: z + Math.sin(aim) * rangeM }, 5, 0.9, colour);
  }

  /** A burst that spreads up to `spreadM`. */
  sparks({ x, z }: Point, count: number, spreadM: number, colour: number = WHITE_HOT): void {
    for (let spark = 0; spark < count; spark++) {
      this.#add({
        from: { x, z },
        aim: Math.random() * 2 * Math.PI,
        startM: 0,
        flightM: spreadM * (0.4 + 0.6 * Math.random()),
        lengthM: 0.3,
        widthM: 0.1,
        colour,
        lifeMs: 200 + 120 * spreadM,
      });
    }
  }

  /** Poses everything for one display frame. */
  update(elapsedMs: number): void {
    this.#live = this.#live.filter(({ streak, ageMs }) => ageMs < streak.lifeMs);
    this.#live.forEach((item, index) => {
      const { from, aim, startM, flightM, lengthM, widthM, colour, lifeMs } = item.streak;
      const left = 1 - item.ageMs / lifeMs;
      const outM = startM + flightM * (1 - left * left);
      this.#pose.position.set(from.x + Math.cos(aim) * outM, GUN_M, from.z + Math.sin(aim) * outM);
      this.#pose.rotation.y = -aim;
      this.#pose.scale.set(lengthM, widthM * left, widthM * left);
      this.#pose.updateMatrix();
      this.mesh.setMatrixAt(index, this.#pose.matrix);
      this.mesh.setColorAt(index, this.#colour.set(colour).multiplyScalar(left));
      item.ageMs += elapsedMs;
    });
    this.mesh.count = this.#live.length;
    this.mesh.instanceMatrix.needsUpdate = true;
    if (this.mesh.instanceColor) this.mesh.instanceColor.needsUpdate = true;
  }

  #add(streak: Streak): void {
    if (this.#live.push({ streak, ageMs: 0 }) > STREAKS_MAX) this.#live.shift();
  }
}
