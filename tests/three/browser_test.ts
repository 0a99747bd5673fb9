import { assertEquals } from "../support/assert.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { testWith, until } from "../support/needs.ts";
import { startServer } from "../support/server.ts";
import { folderOf } from "../server/fixtures.ts";

const ROOT = new URL("../../", import.meta.url);

/** Draws rows of tiles, of which only the last is in view, and reads the pixel in the middle. */
const SCRIPT = `
import * as THREE from "three";
import { bindScene } from "${ROOT}client/three/mod.ts";

let tiles = [];
const session = { schema: { entities: { tile: {} } }, sample: () => ({ all: () => tiles }) };
const [scene, renderer] = [new THREE.Scene(), new THREE.WebGLRenderer()];
const binding = bindScene(THREE, session, scene, {
  tile: {
    geometry: new THREE.PlaneGeometry(),
    material: new THREE.MeshBasicMaterial(),
    style: (tile, look) => look.color.set(tile.colour),
  },
});
function draw(length, colour) {
  tiles = Array.from({ length }, (_, at) => ({ x: 5 * (length - 1 - at), z: -1, colour }));
  binding.update();
  renderer.render(scene, new THREE.OrthographicCamera());
  const [gl, pixel] = [renderer.getContext(), new Uint8Array(4)];
  gl.readPixels(150, 75, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
  return pixel.slice(0, 3).toHex();
}
const pixels = [draw(0), draw(3, "red"), draw(500, "lime"), draw(5000, "blue"), draw(0)];
binding.dispose();
globalThis.result = { pixels, geometries: renderer.info.memory.geometries };
`;

testWith("chromium", "a renderer follows a mesh as it grows, empties and is freed", async () => {
  const { imports } = JSON.parse(await Deno.readTextFile(new URL("deno.json", ROOT)));
  await using folder = await folderOf({
    "deno.json": JSON.stringify({ imports: { three: imports.three } }),
    "index.html": '<link rel="icon" href="data:,"><script type="module" src="main.js"></script>',
    "main.ts": SCRIPT,
  });
  await using server = await startServer({ games: [], page: folder.path });
  await using browser = await launchBrowser();
  const { page, errors } = await openPage(browser, server.url);
  const result = await until(() => errors[0] ?? page.evaluate("globalThis.result"));
  const pixels = ["000000", "ff0000", "00ff00", "0000ff", "000000"];
  assertEquals<unknown>(result, { pixels, geometries: 0 });
});
