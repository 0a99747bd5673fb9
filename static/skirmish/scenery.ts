import {
  BoxGeometry,
  DataTexture,
  DirectionalLight,
  FloatType,
  Group,
  HemisphereLight,
  InstancedMesh,
  LinearFilter,
  Matrix4,
  RedFormat,
  ShaderMaterial,
  Vector2,
} from "three";
import { reach, SIGHT_M } from "../../games/skirmish/geometry.ts";
import {
  CELL_M,
  centreOf,
  COLUMNS,
  type Level,
  type Point,
  ROWS,
} from "../../games/skirmish/level.ts";

const WALL_M = 1.5;
/** Rays cast round the viewer on each frame: 9 cm apart at the limit of sight. */
const RAYS = 1024;

const VERTEX = `
  varying vec3 place, facing;
  void main() {
    place = (instanceMatrix * vec4(position, 1.)).xyz;
    facing = normal;
    gl_Position = projectionMatrix * viewMatrix * vec4(place, 1.);
  }`;

const FRAGMENT = `
  uniform sampler2D depths, walls;
  uniform vec2 eye;
  uniform bool fogged;
  varying vec3 place, facing;
  const float CELL = float(${CELL_M}), SIGHT = float(${SIGHT_M}), TOP = float(${WALL_M});
  const vec2 HALF = vec2(${COLUMNS}, ${ROWS}) * CELL / 2.;

  float wallNear(vec2 p) { return texture(walls, (p + HALF) / HALF / 2.).r; }
  float wallAt(vec2 p) {
    if (any(greaterThan(abs(p), HALF))) return 0.;
    return texelFetch(walls, ivec2((p + HALF) / CELL), 0).r;
  }

  float inSight(vec2 p) {
    vec2 to = p - eye;
    float ray = (atan(to.y, to.x) / 6.2831853 + 1.) * float(${RAYS});
    float a = texelFetch(depths, ivec2(int(ray) % ${RAYS}, 0), 0).r;
    float b = texelFetch(depths, ivec2((int(ray) + 1) % ${RAYS}, 0), 0).r;
    vec2 lit = smoothstep(-.08, .0, vec2(a, b) - length(to));
    return mix(lit.x, lit.y, fract(ray));
  }

  void main() {
    vec2 p = place.xz;
    vec3 side = mix(vec3(.22, .71, 1.), vec3(1., .54, .24), smoothstep(-7., 7., p.x));
    float away = fogged ? distance(p, eye) / SIGHT : .6;
    float lamp = 1. - .55 * min(away, 1.);
    vec3 colour;
    // Faces buried between two cells are shaded as tops, or antialiasing shows them as seams.
    if (place.y > TOP - .1 && wallAt(p + .2 * facing.xz) > .5) {
      vec2 d = vec2(.09, -.09);
      float inner = wallAt(p + d.xx) * wallAt(p + d.xy) * wallAt(p + d.yx) * wallAt(p + d.yy);
      float near = 1. - .65 * smoothstep(.7, 1.2, away);
      colour = mix(side, vec3(.085, .1, .17) + .05 * side, inner) * near;
    } else if (facing.y > .5) {
      float lit = fogged ? inSight(p) : 1.;
      vec2 seam = abs(fract(p / CELL + .5) - .5) * CELL;
      float line = 1. - smoothstep(.0, .03 + fwidth(p.y), min(seam.x, seam.y));
      float tile = mod(floor(p.x / CELL) + floor(p.y / CELL), 2.);
      float base = step(HALF.x - 3. * CELL, abs(p.x));
      float ring = 1. - smoothstep(.04, .1, abs(length(p) - 3.));
      colour = vec3(.27, .32, .44) + .014 * tile + side * (.05 + .1 * line + .2 * base + .2 * ring);
      float corner = wallNear(p);
      colour *= (1. - 1.6 * corner * corner) * mix(vec3(.19, .21, .29), vec3(1.15 * lamp), lit);
    } else {
      float lit = fogged ? inSight(p + .2 * facing.xz) : 1.;
      colour = (vec3(.2, .24, .36) + .3 * side * place.y / TOP) * mix(.25, lamp * 1.1, lit);
    }
    gl_FragColor = vec4(colour, 1.);
  }`;

/** The floor and walls, lit just where the server would let the viewer see an enemy. */
export class Scenery {
  readonly group: Group = new Group();
  readonly level: Level;
  readonly #depthsM = new Float32Array(RAYS);
  readonly #uniforms;
  readonly #mesh: InstancedMesh<BoxGeometry, ShaderMaterial>;

  constructor(level: Level) {
    this.level = level;
    const cells = Uint8Array.from(level.solid, (solid) => solid ? 255 : 0);
    const walls = new DataTexture(cells, COLUMNS, ROWS, RedFormat);
    walls.magFilter = walls.minFilter = LinearFilter;
    walls.needsUpdate = true;
    this.#uniforms = {
      walls: { value: walls },
      depths: { value: new DataTexture(this.#depthsM, RAYS, 1, RedFormat, FloatType) },
      eye: { value: new Vector2() },
      fogged: { value: false },
    };

    const boxes = level.solid.flatMap((solid, cell) => {
      const { x, z } = centreOf(cell);
      return solid ? new Matrix4().makeScale(CELL_M, WALL_M, CELL_M).setPosition(x, 0, z) : [];
    });
    boxes.push(new Matrix4().makeScale(COLUMNS * CELL_M, 1, ROWS * CELL_M).setPosition(0, -1, 0));
    const mesh = this.#mesh = new InstancedMesh(
      new BoxGeometry().translate(0, 0.5, 0),
      new ShaderMaterial({
        uniforms: this.#uniforms,
        vertexShader: VERTEX,
        fragmentShader: FRAGMENT,
      }),
      boxes.length,
    );
    boxes.forEach((box, index) => mesh.setMatrixAt(index, box));

    const sun = new DirectionalLight(0xffffff, 2.2);
    sun.position.set(-1, 3, 2);
    this.group.add(mesh, sun, new HemisphereLight(0xcfdcff, 0x1a2038, 1.3));
  }

  /** Casts the fog from `eye`. With no eye, the whole arena is lit. */
  lookFrom(eye: Point | undefined): void {
    this.#uniforms.fogged.value = eye !== undefined;
    if (!eye) return;
    for (let ray = 0; ray < RAYS; ray++) {
      const angle = ray / RAYS * 2 * Math.PI;
      this.#depthsM[ray] = reach(this.level, eye, Math.cos(angle), Math.sin(angle), SIGHT_M);
    }
    this.#uniforms.eye.value.set(eye.x, eye.z);
    this.#uniforms.depths.value.needsUpdate = true;
  }

  /** Leaves the scene, and frees what it holds on the graphics card. */
  dispose(): void {
    const { walls, depths } = this.#uniforms;
    const mesh = this.#mesh;
    for (const part of [mesh, mesh.geometry, mesh.material, walls.value, depths.value]) {
      part.dispose();
    }
    this.group.removeFromParent();
  }
}
