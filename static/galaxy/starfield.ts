import {
  BufferAttribute,
  BufferGeometry,
  DynamicDrawUsage,
  Group,
  InstancedBufferAttribute,
  InstancedBufferGeometry,
  LineSegments,
  MathUtils,
  Mesh,
  PlaneGeometry,
  Points,
  Vector3,
} from "three";
import type { SeenEntity } from "tickwire";
import { ENGRAMS_MAX, type galaxy } from "../../games/galaxy/shared.ts";
import type { Viewport } from "../viewport.ts";
import {
  backdropMaterial,
  cloudMaterial,
  hazeMaterial,
  starMaterial,
  synapseMaterial,
  type Uniforms,
} from "./materials.ts";
import { COLOURS } from "./palette.ts";
import { wisps } from "./wisps.ts";

/** An engram as the page has it. */
export type Engram = SeenEntity<typeof galaxy, "engram">;
type Synapse = SeenEntity<typeof galaxy, "synapse">;

/** Only the oldest engrams carry clouds, so their cost in fill rate does not grow. */
const CLOUDS = 440;
const BACKDROP_STARS = 9_000;
const HAZE_RADIUS = 135;
const FLARE_SECONDS = 8;
const LONG_AGO_SECONDS = -100;
/** A synapse longer than this is drawn fainter. */
const SYNAPSE_BRIGHT_LENGTH = 7;

/** Spreads ids evenly from 0 to 1, the same in every tab. */
function seedOf(id: number): number {
  return id * 0.6180339887 % 1;
}

function upload(attribute: BufferAttribute, count: number): void {
  attribute.addUpdateRange(0, count * attribute.itemSize);
  attribute.needsUpdate = true;
}

function perEngram(): InstancedBufferAttribute {
  return new InstancedBufferAttribute(new Float32Array(3 * ENGRAMS_MAX), 3);
}

function perEnd(size: number): BufferAttribute {
  return new BufferAttribute(new Float32Array(2 * size * ENGRAMS_MAX), size);
}

/** Draws engrams and synapses in five calls. A frame uploads positions and nothing else. */
export class Starfield extends Group {
  readonly #uniforms: Uniforms = {
    seconds: { value: 0 },
    pixel: { value: 0 },
    exposure: { value: 1 },
    wisps: { value: wisps() },
  };
  readonly #sprite = {
    centre: perEngram().setUsage(DynamicDrawUsage),
    tint: perEngram(),
    traits: perEngram(),
  };
  readonly #line = {
    position: perEnd(3).setUsage(DynamicDrawUsage),
    tint: perEnd(3),
    pulse: perEnd(2),
  };
  readonly #stars = this.#squares();
  readonly #clouds = this.#squares();
  readonly #lines = new BufferGeometry();
  /** For each end of each line, its engram's index. */
  readonly #ends: number[] = [];
  /** When each recent engram appeared, by id. */
  readonly #births = new Map<number, number>();
  #newestId = Infinity;
  #engrams: readonly Engram[] | undefined;
  #synapses: readonly Synapse[] | undefined;

  constructor() {
    super();
    for (const [name, it] of Object.entries(this.#line)) this.#lines.setAttribute(name, it);
    const far = Array.from({ length: BACKDROP_STARS }, () => new Vector3().randomDirection());
    const haze = new Mesh(new PlaneGeometry(2, 2), hazeMaterial(this.#uniforms));
    haze.rotateX(Math.PI / 2).scale.setScalar(HAZE_RADIUS);
    this.add(
      haze,
      new Points(new BufferGeometry().setFromPoints(far), backdropMaterial(this.#uniforms)),
      new Mesh(this.#clouds, cloudMaterial(this.#uniforms)),
      new LineSegments(this.#lines, synapseMaterial(this.#uniforms)),
      new Mesh(this.#stars, starMaterial(this.#uniforms)),
    );
    for (const child of this.children) child.frustumCulled = false;
  }

  /** Call once a display frame. */
  update(
    engrams: readonly Engram[],
    synapses: readonly Synapse[],
    viewport: Viewport,
    elapsedMs: number,
  ): void {
    this.#uniforms.seconds.value += elapsedMs / 1000;
    this.#uniforms.pixel.value = 2 * Math.tan(MathUtils.degToRad(viewport.camera.fov / 2)) /
      viewport.height;
    if (engrams !== this.#engrams || synapses !== this.#synapses) {
      this.#engrams = engrams;
      this.#synapses = synapses;
      this.#describeEngrams(engrams.slice(0, ENGRAMS_MAX));
      this.#describeSynapses(engrams.slice(0, ENGRAMS_MAX), synapses.slice(0, ENGRAMS_MAX));
    }

    const { centre } = this.#sprite;
    const count = this.#stars.instanceCount;
    for (let at = 0; at < count; at++) {
      centre.setXYZ(at, engrams[at].x, engrams[at].y, engrams[at].z);
    }
    for (let at = 0; at < this.#ends.length; at++) {
      this.#line.position.copyAt(at, centre, this.#ends[at]);
    }
    upload(centre, count);
    upload(this.#line.position, this.#ends.length);
  }

  #squares(): InstancedBufferGeometry {
    const corners = new Float32Array([-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0]);
    const geometry = new InstancedBufferGeometry();
    geometry.setIndex([0, 1, 2, 0, 2, 3]);
    geometry.setAttribute("position", new BufferAttribute(corners, 3));
    for (const [name, it] of Object.entries(this.#sprite)) geometry.setAttribute(name, it);
    return geometry;
  }

  #describeEngrams(engrams: readonly Engram[]): void {
    const { tint, traits } = this.#sprite;
    const now = this.#uniforms.seconds.value;
    for (const [id, born] of this.#births) if (now - born > FLARE_SECONDS) this.#births.delete(id);
    let newestId = 0;
    engrams.forEach(({ id, topic, strength }, at) => {
      if (id > this.#newestId) this.#births.set(id, now);
      newestId = Math.max(newestId, id);
      tint.setXYZ(at, ...COLOURS[topic]);
      traits.setXYZ(at, strength, seedOf(id), this.#births.get(id) ?? LONG_AGO_SECONDS);
    });
    // The first engrams to arrive were not just born.
    this.#newestId = newestId || Infinity;
    this.#stars.instanceCount = engrams.length;
    this.#clouds.instanceCount = Math.min(engrams.length, CLOUDS);
    this.#uniforms.exposure.value = 1 - 0.42 * Math.max(0, engrams.length / ENGRAMS_MAX - 0.2);
    upload(tint, engrams.length);
    upload(traits, engrams.length);
  }

  #describeSynapses(engrams: readonly Engram[], synapses: readonly Synapse[]): void {
    const { tint, pulse } = this.#line;
    const indexOf = new Map<number, number>();
    engrams.forEach(({ id }, at) => indexOf.set(id, at));
    this.#ends.length = 0;
    for (const synapse of synapses) {
      const from = indexOf.get(synapse.from);
      const to = indexOf.get(synapse.to);
      if (from === undefined || to === undefined) continue;
      const length = Math.hypot(engrams[from].x - engrams[to].x, engrams[from].z - engrams[to].z);
      const fade = Math.min(1, SYNAPSE_BRIGHT_LENGTH / length) ** 1.5;
      const [red, green, blue] = COLOURS[engrams[from].topic];
      for (let end = 0; end < 2; end++) {
        tint.setXYZ(this.#ends.length, red * fade, green * fade, blue * fade);
        pulse.setXY(this.#ends.length, end, seedOf(synapse.id));
        this.#ends.push(end === 0 ? from : to);
      }
    }
    this.#lines.setDrawRange(0, this.#ends.length);
    upload(tint, this.#ends.length);
    upload(pulse, this.#ends.length);
  }
}
