/** Ways to look into the viewer's page. */
import type { Page } from "playwright-core";
import { until } from "../support/needs.ts";
import type { Loose } from "../support/server.ts";

/** Waits until an expression of the page's `session` is truthy, and gives its value. */
export function untilSession(page: Page, expression: string): Promise<Loose> {
  const probe = `((session) => session && (${expression}))(globalThis.tickwire?.session)`;
  return until(() => page.evaluate(probe), expression);
}

export async function press(page: Page, name: string): Promise<void> {
  await page.getByRole("button", { name, exact: true }).click();
}

/** The brightest channel of each pixel of the next frame that the stage draws. */
export async function brightness(page: Page): Promise<Uint8Array> {
  const encoded = await page.locator("canvas.stage").evaluate(async (stage: HTMLCanvasElement) => {
    // A WebGL canvas can be read only in the frame that drew it.
    await new Promise(requestAnimationFrame);
    const context = new OffscreenCanvas(stage.width, stage.height).getContext("2d")!;
    context.drawImage(stage, 0, 0);
    const { data } = context.getImageData(0, 0, stage.width, stage.height);
    const levels = new Uint8Array(data.length / 4);
    return levels.map((_, at) => Math.max(data[4 * at], data[4 * at + 1], data[4 * at + 2]))
      .toBase64();
  });
  return Uint8Array.fromBase64(encoded);
}

/** How many pixels are bright. */
export function countLit(levels: Uint8Array): number {
  return levels.filter((level) => level > 180).length;
}
