import { Plane, Raycaster, Vector2, Vector3 } from "three";
import { SIGHT_M } from "../../games/skirmish/geometry.ts";
import { CELL_M, COLUMNS, type Point, ROWS } from "../../games/skirmish/level.ts";
import type { Viewport } from "../viewport.ts";

/** The height at which guns are held, and so at which the pointer aims. */
export const GUN_M = 0.8;

const FIELD_DEGREES = 36;
const BACKWARD = new Vector3(0, 1, 0.48).normalize();
const GUN_PLANE = new Plane(new Vector3(0, 1, 0), -GUN_M);

/** Looks down on the viewer's fighter, or on the whole arena. Screen right is +x and down is +z. */
export class Camera {
  readonly #viewport: Viewport;
  readonly #raycaster = new Raycaster();
  readonly #scratch = new Vector3();
  readonly #focus = new Vector3();
  #placed = false;

  constructor(viewport: Viewport) {
    this.#viewport = viewport;
    viewport.camera.fov = FIELD_DEGREES;
    viewport.camera.near = 5;
    viewport.camera.updateProjectionMatrix();
  }

  /** Glides after `subject`. */
  follow(subject: Point | undefined, elapsedMs: number): void {
    const { camera, width, height } = this.#viewport;
    const pull = this.#placed ? 1 - Math.exp(-elapsedMs / 90) : 1;
    this.#placed = true;

    // A phone gives up the edge of sight, to keep fighters large enough to aim at.
    const nearM = SIGHT_M * (Math.min(width, height) < 500 ? 0.72 : 0.88);
    // Stopping short of the outer wall spends the screen on the arena rather than the void.
    const inside = (at: number, cells: number): number =>
      Math.sign(at) * Math.min(Math.abs(at), cells * CELL_M / 2 - nearM * 0.65);
    const { x, z } = subject ?? { x: 0, z: 0 };
    this.#focus.lerp(this.#scratch.set(inside(x, COLUMNS), 0, inside(z, ROWS) + 1), pull);
    const [wideM, deepM] = subject ? [nearM, nearM] : [COLUMNS * CELL_M * 0.6, ROWS * CELL_M * 0.6];
    const backM = Math.max(deepM, wideM / camera.aspect) / Math.tan(FIELD_DEGREES * Math.PI / 360);
    camera.position.copy(this.#focus).addScaledVector(BACKWARD, backM);
    camera.lookAt(this.#focus);
    camera.updateMatrixWorld();
  }

  /** The place under a pixel of the canvas. */
  placeAt(pixel: { x: number; y: number }): Point | null {
    const { camera, width, height } = this.#viewport;
    const at = new Vector2(2 * pixel.x / width - 1, 1 - 2 * pixel.y / height);
    this.#raycaster.setFromCamera(at, camera);
    return this.#raycaster.ray.intersectPlane(GUN_PLANE, new Vector3());
  }

  /** Moves an element to the pixel that shows a point `upM` above `place`. */
  pin(element: HTMLElement, place: Point, upM: number): void {
    const { camera, width, height } = this.#viewport;
    const { x, y } = this.#scratch.set(place.x, upM, place.z).project(camera);
    element.style.translate = `${(1 + x) * width / 2}px ${(1 - y) * height / 2}px`;
  }
}
