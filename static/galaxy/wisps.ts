import { DataTexture, LinearFilter, RedFormat, RepeatWrapping } from "three";
import { seededRandom } from "tickwire";

const SIZE = 128;
const WAVES = 40;

/** Cloudy noise that tiles, because each of its waves fits the square a whole number of times. */
export function wisps(): DataTexture {
  const random = seededRandom(1);
  const sums = new Float32Array(SIZE * SIZE).fill(128);
  for (let wave = 0; wave < WAVES; wave++) {
    const frequency = 1.5 * 1.07 ** wave;
    const heading = 2 * Math.PI * random();
    const phase = random();
    const across = Math.round(frequency * Math.cos(heading));
    const down = Math.round(frequency * Math.sin(heading));
    const height = 40 / frequency ** 0.8;
    for (let at = 0; at < sums.length; at++) {
      const turns = (across * (at % SIZE) + down * Math.floor(at / SIZE)) / SIZE + phase;
      sums[at] += height * Math.sin(2 * Math.PI * turns);
    }
  }
  const bytes = new Uint8Array(Uint8ClampedArray.from(sums).buffer);
  const texture = new DataTexture(bytes, SIZE, SIZE, RedFormat);
  texture.wrapS = texture.wrapT = RepeatWrapping;
  texture.minFilter = texture.magFilter = LinearFilter;
  texture.needsUpdate = true;
  return texture;
}
