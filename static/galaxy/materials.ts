/**
 * The galaxy's shaders. All of its light is drawn in one pass, with no post-processing.
 *
 * @module
 */
import {
  CustomBlending,
  DoubleSide,
  OneFactor,
  OneMinusSrcColorFactor,
  ShaderMaterial,
  type Texture,
} from "three";

/** The uniforms that every material shares. */
export type Uniforms = {
  /** Since the view was mounted. */
  seconds: { value: number };
  /** The height of a CSS pixel, at a distance of 1 from the camera. */
  pixel: { value: number };
  /** Shrinks each engram as their number grows, so that the core does not burn out. */
  exposure: { value: number };
  /** Noise that gives clouds their shape. */
  wisps: { value: Texture };
};

const COMMON = /* glsl */ `
  uniform float seconds, pixel, exposure;
  varying vec3 light;
  varying vec2 spot;
  varying float seed;
  float hash(vec2 p) {
    vec3 q = fract(p.xyx * 0.1031);
    q += dot(q, q.yzx + 33.33);
    return fract((q.x + q.y) * q.z);
  }
`;

/** A square that faces the camera, for each engram. traits: strength, seed, time of birth. */
const SPRITE = /* glsl */ `
  attribute vec3 centre, tint, traits;
  void place(vec4 eye, float radius) {
    spot = position.xy;
    seed = traits.y;
    gl_Position = projectionMatrix * (eye + vec4(spot * radius, 0.0, 0.0));
  }
`;

function glowing(uniforms: Uniforms, vertex: string, fragment: string): ShaderMaterial {
  return new ShaderMaterial({
    uniforms,
    vertexShader: COMMON + vertex,
    fragmentShader: COMMON + fragment,
    transparent: true,
    side: DoubleSide,
    forceSinglePass: true,
    depthTest: false,
    depthWrite: false,
    // "Screen" blending adds like light, but nears white smoothly where plain addition clips.
    blending: CustomBlending,
    blendSrc: OneFactor,
    blendDst: OneMinusSrcColorFactor,
  });
}

/** An engram: a hot point in a coloured halo, which twinkles, and flares when it is new. */
export function starMaterial(uniforms: Uniforms): ShaderMaterial {
  const vertex = /* glsl */ `
    varying float rays;
    void main() {
      vec4 eye = modelViewMatrix * vec4(centre, 1.0);
      float flare = exp(0.9 * (traits.z - seconds));
      float radius = exposure * (0.85 + 1.1 * traits.x + 3.4 * pow(traits.x, 14.0)) + 3.5 * flare;
      // Smaller than a few pixels it would shimmer, so it grows dimmer instead.
      float drawn = clamp(radius, -5.0 * eye.z * pixel, -70.0 * eye.z * pixel);
      float twinkle = 0.85 + 0.15 * sin(seconds * (1.0 + 2.0 * traits.y) + 90.0 * traits.y);
      light = tint * min(radius / drawn, 1.0) * (twinkle * (0.8 + 0.35 * traits.x) + flare);
      rays = max(smoothstep(0.9, 1.0, traits.x), flare);
      place(eye, drawn);
    }`;
  const fragment = /* glsl */ `
    varying float rays;
    void main() {
      float r2 = dot(spot, spot);
      float edge = max(1.0 - r2, 0.0);
      float core = exp(-r2 * (34.0 + 70.0 * rays));
      float halo = 0.5 * edge * edge / (1.0 + 34.0 * r2);
      float spikes = 0.4 * rays * edge * edge * exp(-34.0 * min(abs(spot.x), abs(spot.y)));
      float white = max(light.r, max(light.g, light.b));
      vec3 colour = light * (core + halo + spikes) + 0.62 * white * core;
      gl_FragColor = vec4(min(colour, 1.0), 1.0);
    }`;
  return glowing(uniforms, SPRITE + vertex, fragment);
}

/** A wide, faint glow round an engram. Hundreds of them overlap into nebulae. */
export function cloudMaterial(uniforms: Uniforms): ShaderMaterial {
  const vertex = /* glsl */ `
    void main() {
      vec4 eye = modelViewMatrix * vec4(centre, 1.0);
      float radius = 6.0 + 13.0 * traits.y * traits.y;
      // From close by a cloud would be fog across the whole window, so it fades and is dropped.
      float near = smoothstep(1.5 * radius, 5.0 * radius, -eye.z);
      light = pow(tint, vec3(1.35)) * near * (0.95 / radius);
      place(eye, near > 0.0 ? radius : 0.0);
    }`;
  const fragment = /* glsl */ `
    uniform sampler2D wisps;
    void main() {
      float edge = max(1.0 - dot(spot, spot), 0.0);
      float wisp = texture2D(wisps, 0.3 * spot + seed * vec2(37.0, 91.0)).r;
      // Each cloud adds only a few of the screen's 256 levels. Dither hides the steps.
      float dither = (hash(gl_FragCoord.xy + 517.0 * seed) - 0.5) / 255.0;
      gl_FragColor = vec4(light * edge * edge * 2.4 * wisp * wisp + dither * step(0.05, edge), 1.0);
    }`;
  return glowing(uniforms, SPRITE + vertex, fragment);
}

/** A synapse: a faint line that a spark now and then runs along. pulse: 0 or 1 by end, and seed. */
export function synapseMaterial(uniforms: Uniforms): ShaderMaterial {
  const vertex = /* glsl */ `
    attribute vec3 tint;
    attribute vec2 pulse;
    void main() {
      light = tint * exposure;
      spot = vec2(pulse.x, fract(seconds * 0.07 + pulse.y) * 14.0 - 1.0);
      gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
    }`;
  const fragment = /* glsl */ `
    void main() {
      float spark = max(1.0 - 4.0 * abs(spot.x - spot.y), 0.0);
      gl_FragColor = vec4(light * (0.3 + 0.6 * spark * spark), 1.0);
    }`;
  return glowing(uniforms, vertex, fragment);
}

/** The haze of the whole disc, warm at the core and indigo at the rim, on a square of side 2. */
export function hazeMaterial(uniforms: Uniforms): ShaderMaterial {
  const vertex = /* glsl */ `
    void main() {
      spot = position.xy;
      // Seen from its edge, a flat haze would be a hard line.
      light = vec3(smoothstep(0.0, 0.35, abs(normalize(cameraPosition).y)));
      gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
    }`;
  const fragment = /* glsl */ `
    void main() {
      float r = length(spot);
      float edge = max(1.0 - r * r, 0.0);
      vec3 haze = vec3(0.07, 0.07, 0.22) * edge * edge * edge +
        vec3(0.95, 0.58, 0.3) * edge * exp(-9.0 * r);
      gl_FragColor = vec4(light * haze + (hash(gl_FragCoord.xy) - 0.5) / 255.0, 1.0);
    }`;
  return glowing(uniforms, vertex, fragment);
}

/** The far stars, which are scenery: they sit at infinity and only turn with the camera. */
export function backdropMaterial(uniforms: Uniforms): ShaderMaterial {
  const vertex = /* glsl */ `
    void main() {
      float luck = hash(position.xy * 911.0);
      light = vec3(0.62, 0.7, 1.0) * (0.14 + 0.6 * pow(luck, 5.0));
      gl_Position = (projectionMatrix * vec4(mat3(viewMatrix) * position, 1.0)).xyww;
      gl_Position.z *= 0.999;
      gl_PointSize = 1.5;
    }`;
  return glowing(uniforms, vertex, "void main() { gl_FragColor = vec4(light, 1.0); }");
}
