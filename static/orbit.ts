import { MathUtils, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import type { GameSession } from "tickwire/client";
import type { Viewport } from "./viewport.ts";

/** The time in which the camera closes most of the gap to a new framing. */
const SETTLE_MS = 1_500;

/** How a camera frames its subject. */
export interface Framing {
  /** The direction from the subject to the camera. */
  readonly from: Vector3;
  /** How much wider than the subject the picture is. */
  readonly margin: number;
  /** The least radius to frame, so that one entity does not fill the window. */
  readonly radiusMin: number;
}

/** Where a visitor left the camera, to carry over to the next session of the same room. */
const poses = new Map<string, { position: Vector3; target: Vector3; steered: boolean }>();

/** Orbit controls that keep the session's bounding box in frame. Once the visitor has zoomed or panned, they only follow it. */
export class Orbit {
  readonly controls: OrbitControls;
  /** Half the longest side of what is framed. */
  radius: number;
  readonly #viewport: Viewport;
  readonly #framing: Framing;
  readonly #room: string;
  readonly #centre = new Vector3();
  readonly #offset = new Vector3();
  #framed = false;
  #steered = false;
  #held = false;
  /** Where the subject is, smoothed. */
  #followed: Vector3 | undefined;

  constructor(viewport: Viewport, room: GameSession["room"], framing: Framing) {
    this.#viewport = viewport;
    this.#framing = framing;
    this.#room = `${room.game}/${room.id}`;
    this.radius = framing.radiusMin;
    this.controls = new OrbitControls(viewport.camera, viewport.canvas);
    this.controls.enableDamping = true;
    // A click, or a turn round the subject, is no wish to frame it otherwise.
    let before = { distance: 0, target: new Vector3() };
    this.controls.addEventListener("start", () => {
      this.#held = true;
      before = { distance: this.controls.getDistance(), target: this.controls.target.clone() };
    });
    this.controls.addEventListener("end", () => {
      this.#held = false;
      const moved = Math.abs(this.controls.getDistance() - before.distance) +
        before.target.distanceTo(this.controls.target);
      this.#steered ||= moved > before.distance / 1000;
    });
    const pose = poses.get(this.#room);
    viewport.camera.position.copy(
      pose?.position ?? framing.from.clone().setLength(4 * this.radius),
    );
    if (!pose) return;
    this.controls.target.copy(pose.target);
    this.#steered = pose.steered;
    this.#framed = true;
  }

  /** Call once a display frame. */
  update(bounds: GameSession["bounds"], elapsedMs: number): void {
    if (bounds) this.#frame(bounds, elapsedMs);
    this.controls.update(elapsedMs / 1000);
  }

  /** Stops listening, and remembers the camera's place. */
  dispose(): void {
    const { position } = this.#viewport.camera;
    poses.clear();
    poses.set(this.#room, { position, target: this.controls.target, steered: this.#steered });
    this.controls.dispose();
  }

  #frame({ min, max }: NonNullable<GameSession["bounds"]>, elapsedMs: number): void {
    const { camera } = this.#viewport;
    const { target } = this.controls;
    const side = Math.max(max.x - min.x, max.y - min.y, max.z - min.z);
    this.radius = Math.max(side / 2, this.#framing.radiusMin);
    const halfView = Math.tan(MathUtils.degToRad(camera.fov / 2)) * Math.min(1, camera.aspect);
    const distance = this.#framing.margin * this.radius / halfView;
    this.controls.minDistance = this.#framing.radiusMin / 2;
    this.controls.maxDistance = 6 * distance;
    camera.near = distance / 500;
    camera.far = 20 * distance;
    camera.updateProjectionMatrix();
    if (this.#held) return;

    const share = this.#framed ? 1 - Math.exp(-elapsedMs / SETTLE_MS) : 1;
    const centre = this.#centre.copy(min).add(max).multiplyScalar(0.5);
    const step = this.#offset.subVectors(centre, this.#followed ??= centre.clone()).multiplyScalar(
      share,
    );
    this.#followed.add(step);
    if (this.#steered) {
      target.add(step);
      camera.position.add(step);
      return;
    }
    this.#framed ||= side > 0;
    this.#offset.subVectors(camera.position, target);
    this.#offset.setLength(MathUtils.lerp(this.#offset.length(), distance, share));
    target.lerp(centre, share);
    camera.position.addVectors(target, this.#offset);
  }
}
