/** The Pixi guide's own page, in place of the starter's, under the default content security policy. */
import { pathToFileURL } from "node:url";
import { projectFiles } from "../../cli/init/project.ts";
import { folderOf } from "../server/fixtures.ts";
import { assertEquals } from "../support/assert.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { testWith, until } from "../support/needs.ts";
import { startServer } from "../support/server.ts";
import { blocksOf } from "./blocks.ts";

const read = (path: string) => Deno.readTextFileSync(new URL(`../../${path}`, import.meta.url));

/** Runs in the page: where the white pixels of a screenshot are centred, as a share of its width. */
async function whiteAt(base64: string): Promise<number> {
  const blob = await (await fetch(`data:image/png;base64,${base64}`)).blob();
  const image = await createImageBitmap(blob), { width, height } = image;
  const context = new OffscreenCanvas(width, height).getContext("2d")!;
  context.drawImage(image, 0, 0);
  const pixels = new Uint32Array(context.getImageData(0, 0, width, height).data.buffer);
  const columns = [...pixels.keys()].filter((at) => pixels[at] === 0xffffffff);
  return columns.reduce((sum, at) => sum + at % width, 0) / columns.length / width;
}

testWith("chromium", "the Pixi guide's page draws the player's ship, and steers it", async () => {
  const blocks = blocksOf(read("docs/guides/pixi.md"));
  await using folder = await folderOf({
    "shared.ts": read("starter/shared.ts"),
    "page/icon.svg": read("starter/page/icon.svg"),
    "page/index.html": blocks.find(({ language }) => language === "html")!.code,
    "page/main.ts": blocks.find(({ name }) => name === "page/main.ts")!.code,
  });
  const config = JSON.parse(projectFiles(Deno.realPathSync(folder.path)).get("deno.json")!);
  config.imports["pixi.js"] = JSON.parse(read("deno.json")).imports["pixi.js"];
  await Deno.writeTextFile(`${folder.path}/deno.json`, JSON.stringify(config));

  const { default: game } = await import("../../starter/game.ts");
  await using server = await startServer({
    games: [game],
    page: pathToFileURL(`${folder.path}/page/`),
  });
  await using browser = await launchBrowser();
  const viewport = { width: 400, height: 400 };
  const { page, errors } = await openPage(browser, server.url, { viewport });
  const shipAt = async () => page.evaluate(whiteAt, (await page.screenshot()).toString("base64"));
  // The arena is round, so a ship that flies right ends at the middle of its right edge.
  await until(
    async () => {
      // Pressed each time, since the page may not be listening yet.
      await page.keyboard.down("KeyD");
      return await shipAt() > 0.9;
    },
    "the ship to reach the right edge",
  );
  await page.keyboard.up("KeyD");
  await page.keyboard.down("KeyA");
  await until(async () => await shipAt() < 0.7, "the ship to fly back");
  const shots = Deno.env.get("SHOTS");
  if (shots) await page.screenshot({ path: `${shots}/pixi.png` });
  assertEquals(errors, []);
});
