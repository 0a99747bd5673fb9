import {
  BoxGeometry,
  CircleGeometry,
  Color,
  ConeGeometry,
  CylinderGeometry,
  DirectionalLight,
  EdgesGeometry,
  Fog,
  Group,
  HemisphereLight,
  IcosahedronGeometry,
  LineBasicMaterial,
  LineSegments,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  type Object3D,
  PlaneGeometry,
  RingGeometry,
  Vector3,
} from "three";
import type { GameSession } from "tickwire/client";
import { BALL_RADIUS, CAR, GOAL, HALF_LENGTH, HALF_WIDTH } from "../../games/football/pitch.ts";
import { type Football, forwardOf, teamOf } from "../../games/football/shared.ts";
import type { Viewport } from "../viewport.ts";

export const TEAMS = [{ name: "Blue", colour: "#5cc8ff" }, { name: "Orange", colour: "#ffb454" }];

const STRIPES = 10;
const WALL_HEIGHT = 1.2;
/** How far the corners' walls cut into each side. */
const CORNER = 3.5 * Math.SQRT2;
const FLASH_MS = 120, CAMERA_MS = 180;

const flat = (
  geometry: PlaneGeometry | RingGeometry | CircleGeometry,
  color: string,
  opacity = 1,
): Mesh =>
  new Mesh(
    geometry.rotateX(-Math.PI / 2),
    new MeshBasicMaterial({ color, opacity, transparent: opacity < 1, depthWrite: false }),
  );
const solid = (color: string): MeshLambertMaterial =>
  new MeshLambertMaterial({ color, flatShading: true });

function at<T extends Object3D>(object: T, x: number, y: number, z: number): T {
  object.position.set(x, y, z);
  return object;
}

/** Draws the pitch, the cars and the ball, from behind the player's car or else from the stand. */
export class Stadium {
  readonly #bodies = new Map<number, { body: Object3D; shadow: Object3D }>();
  readonly #ballPaint = solid("#f4f6ff");
  readonly #heading = new Vector3();
  #flash = 0;

  constructor(
    private readonly viewport: Viewport,
    private readonly session: GameSession<Football>,
    signal: AbortSignal,
  ) {
    const { scene } = viewport;
    scene.background = new Color("#070b18");
    scene.fog = new Fog("#070b18", 50, 140);
    scene.add(
      at(new DirectionalLight("white", 2), 1, 3, 2),
      new HemisphereLight("white", "#304060", 1.5),
      ...pitch(),
    );
    signal.addEventListener("abort", session.onEvent("hit", () => this.#flash = 1));
  }

  update(elapsedMs: number): void {
    const { scene, camera } = this.viewport, seen = this.session.sample();
    for (const [id, { body, shadow }] of this.#bodies) {
      if (!seen.entities.has(id) && this.#bodies.delete(id)) scene.remove(body, shadow);
    }
    for (const entity of seen.entities.values()) {
      const { id, x, y, z, turn } = entity;
      if (!this.#bodies.has(id)) {
        const body = entity.kind === "car"
          ? car(TEAMS[teamOf(entity.owner)].colour)
          : new Mesh(new IcosahedronGeometry(BALL_RADIUS, 1), this.#ballPaint);
        const shadow = flat(new CircleGeometry(BALL_RADIUS, 20), "black", 0.35);
        this.#bodies.set(id, { body, shadow });
        scene.add(body, shadow);
      }
      const { body, shadow } = this.#bodies.get(id)!;
      at(body, x, y, z).quaternion.set(turn.x, turn.y, turn.z, turn.w);
      at(shadow, x, 0.03, z);
      if (entity.kind === "car") body.getObjectByName("flame")!.visible = entity.boosting;
    }
    this.#ballPaint.emissive.setScalar(0.6 * (this.#flash *= Math.exp(-elapsedMs / FLASH_MS)));

    const [me] = seen.owned("car"), [ball] = seen.all("ball");
    // An upright screen needs a wider lens to show as much of the pitch.
    camera.fov = camera.aspect < 1 ? 85 : 60;
    camera.updateProjectionMatrix();
    if (!me) {
      return at(camera, (ball?.x ?? 0) / 2, 24, 2 * HALF_WIDTH).lookAt((ball?.x ?? 0) / 1.5, 0, 2);
    }
    const { x, z } = forwardOf(me.turn), heading = this.#heading;
    heading.lerp(
      new Vector3(x, 0, z),
      heading.lengthSq() === 0 ? 1 : 1 - Math.exp(-elapsedMs / CAMERA_MS),
    );
    at(camera, me.x - 9 * heading.x, 5.5 + me.y / 2, me.z - 9 * heading.z).lookAt(
      me.x + 6 * heading.x,
      1,
      me.z + 6 * heading.z,
    );
  }
}

function car(colour: string): Object3D {
  const wheel = new CylinderGeometry(0.33, 0.33, 0.25, 10).rotateX(Math.PI / 2),
    rubber = solid("#14161f");
  const flame = new Mesh(
    new ConeGeometry(0.3, 1.4, 8).rotateZ(Math.PI / 2),
    new MeshBasicMaterial({ color: "#ffe9a8" }),
  );
  flame.name = "flame";
  return new Group().add(
    new Mesh(new BoxGeometry(2 * CAR.x, 0.42, 2 * CAR.z - 0.2), solid(colour)),
    at(new Mesh(new BoxGeometry(1.1, 0.34, 1.05), solid("#1c2440")), -0.15, 0.36, 0),
    at(flame, -CAR.x - 0.7, 0, 0),
    ...[-1, 1].flatMap((end) =>
      [-1, 1].map((side) =>
        at(new Mesh(wheel, rubber), 0.75 * end, 0.33 - CAR.y, side * (CAR.z - 0.1))
      )
    ),
  );
}

function pitch(): Object3D[] {
  const stripe = 2 * HALF_LENGTH / STRIPES;
  const ground = Array.from(
    { length: STRIPES },
    (_, index) =>
      at(
        flat(new PlaneGeometry(stripe, 2 * HALF_WIDTH), index % 2 ? "#17493c" : "#1b5545"),
        (index + 0.5) * stripe - HALF_LENGTH,
        0,
        0,
      ),
  );
  const lines = [new PlaneGeometry(0.25, 2 * HALF_WIDTH), new RingGeometry(5.9, 6.15, 48)].map((
    it,
  ) => at(flat(it, "white", 0.4), 0, 0.01, 0));
  return [
    ...ground,
    ...lines,
    ...TEAMS.flatMap(({ colour }, team) => {
      const side = 2 * team - 1,
        glass = new MeshBasicMaterial({ color: colour, transparent: true, opacity: 0.3 });
      const wall = ([x0, z0]: number[], [x1, z1]: number[]): Object3D =>
        at(
          new Mesh(new BoxGeometry(Math.hypot(x1 - x0, z1 - z0), WALL_HEIGHT, 0.1), glass),
          (x0 + x1) / 2,
          WALL_HEIGHT / 2,
          (z0 + z1) / 2,
        ).rotateY(-Math.atan2(z1 - z0, x1 - x0));
      const walls = [-1, 1].flatMap((flank) => {
        const corners = [[0, HALF_WIDTH], [HALF_LENGTH - CORNER, HALF_WIDTH], [
          HALF_LENGTH,
          HALF_WIDTH - CORNER,
        ], [HALF_LENGTH, GOAL.halfWidth]].map(([x, z]) => [side * x, flank * z]);
        return corners.slice(1).map((to, index) => wall(corners[index], to));
      });
      const net = new BoxGeometry(GOAL.depth, GOAL.height, 2 * GOAL.halfWidth),
        x = side * (HALF_LENGTH + GOAL.depth / 2);
      return [
        ...walls,
        at(
          new LineSegments(new EdgesGeometry(net), new LineBasicMaterial({ color: colour })),
          x,
          GOAL.height / 2,
          0,
        ),
        at(flat(new PlaneGeometry(GOAL.depth, 2 * GOAL.halfWidth), colour, 0.5), x, 0, 0),
      ];
    }),
  ];
}
