/** Real Chromium, for tests declared with `testWith("chromium", ...)`. */
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { findProgram, LONG_WAIT_MS } from "./needs.ts";

const SOFTWARE_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"];
const NO_BACKGROUND_NETWORKING = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
];

/**
 * Software WebGL would take every core to draw as fast as it can. So a page that uses it rests between
 * frames, and unless its test looks at pixels, draws a quarter of them.
 */
function spareTheProcessor(halfSize: boolean) {
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (this: HTMLCanvasElement, ...args: [string]) {
    const context = getContext.apply(this, args as never);
    if (!context || !args[0].startsWith("webgl")) return context;
    HTMLCanvasElement.prototype.getContext = getContext;
    if (halfSize) Object.assign(globalThis, { devicePixelRatio: 0.5 });
    const request = requestAnimationFrame, waiting = new Map<number, FrameRequestCallback>();
    let lastId = 2 ** 30;
    globalThis.requestAnimationFrame = (callback) => (waiting.set(++lastId, callback), lastId);
    globalThis.cancelAnimationFrame = (id) => void waiting.delete(id);
    const gl = context as unknown as WebGL2RenderingContext;
    const rest = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
    request(async function frame(nowMs) {
      try {
        for (const [id, callback] of [...waiting]) if (waiting.delete(id)) callback(nowMs);
      } finally {
        // Frames are drawn in another process, where they would pile up.
        const fence = gl.fenceSync?.(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
        await rest(120);
        while (fence && gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.UNSIGNALED) {
          await rest(60);
        }
        if (fence) gl.deleteSync(fence);
        request(frame);
      }
    });
    return context;
  } as never;
}

/** Starts headless Chromium. Close it, or declare it with `await using`. */
export async function launchBrowser({ webgl = true } = {}): Promise<Browser> {
  // Importing Playwright reads the environment, which a bare `deno test` may not.
  const { chromium } = await import("playwright-core");
  return await chromium.launch({
    executablePath: findProgram("chromium"),
    args: [...NO_BACKGROUND_NETWORKING, ...webgl ? SOFTWARE_WEBGL : ["--disable-3d-apis"]],
  });
}

/**
 * Opens a page with cookies and storage of its own. `errors` gathers what goes wrong in it. A
 * breach of its content security policy fails the test, whether or not that looks at them. A test
 * that counts pixels gives a `deviceScaleFactor`.
 */
export async function openPage(
  browser: Browser,
  url: string,
  options: BrowserContextOptions = {},
): Promise<{ page: Page; errors: string[] }> {
  const page = await browser.newPage({ viewport: { width: 800, height: 500 }, ...options });
  page.setDefaultTimeout(LONG_WAIT_MS);
  if (!Deno.env.get("SHOTS")) {
    await page.addInitScript(spareTheProcessor, !options.deviceScaleFactor);
  }
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("console", (message) => {
    const breach = message.type() === "error" && /Content.Security.Policy/i.test(message.text());
    if (breach) reportError(new Error(message.text()));
  });
  await page.goto(url);
  return { page, errors };
}
