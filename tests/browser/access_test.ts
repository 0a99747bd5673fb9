import { folderOf, pawns } from "../server/fixtures.ts";
import { assertEquals } from "../support/assert.ts";
import { launchBrowser } from "../support/browser.ts";
import { LONG_WAIT_MS, testWith, until } from "../support/needs.ts";
import { startServer } from "../support/server.ts";

const PAGE = `<!DOCTYPE html>\r\n<style>\r\nbody { color: rgb(1, 2, 3) }</style><body>
<!-- <script>globalThis.ran.push("injected")</script> -->
<script type="module">\r
  globalThis.ran = [getComputedStyle(document.body).color];
  const script = document.createElement("script");
  script.textContent = 'globalThis.ran.push("injected")';
  document.body.append(script);
  try { eval('ran.push("eval")'); } catch {}
  await WebAssembly.compile(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0));
  new Worker(URL.createObjectURL(new Blob(["postMessage('worker')"]))).onmessage =
    ({ data }) => document.title = [...ran, "wasm", data].join(" ");
</script>`;

testWith("chromium", "a browser is held to the policy and to the origin rules", async (t) => {
  await using folder = await folderOf({ "index.html": PAGE });
  await using browser = await launchBrowser({ webgl: false });
  const page = await browser.newPage();
  page.setDefaultTimeout(LONG_WAIT_MS);
  const games = [pawns({ requireCookie: true }).game];

  await t.step("a page's own code runs, and what is put into it does not", async () => {
    await using server = await startServer({ games, page: folder.path });
    for (const _ of ["fresh", "cached"]) {
      await page.goto(server.url);
      assertEquals(await until(() => page.title()), "rgb(1, 2, 3) wasm worker");
    }
  });

  await t.step("another origin is told why not, until it is allowed", async () => {
    await using site = await startServer({ games, page: folder.path, csp: false });
    await page.goto(site.url);
    for (const allowOrigin of [[], [site.url]]) {
      await using server = await startServer({ games, allowOrigin });
      const outcome = await page.evaluate(async (url) => {
        const headers = { "content-type": "application/json" };
        const init = { method: "POST", credentials: "include", headers } as const;
        const posted = await fetch(`${url}/api/session`, init).then(({ ok }) => ok, () => false);
        const socket = new WebSocket(`${url.replace("http", "ws")}/play/pawns/r`);
        socket.onopen = () => socket.send('{"type":"join"}');
        const { data } = await new Promise<MessageEvent>((resolve) => socket.onmessage = resolve);
        const { code, you } = JSON.parse(data);
        return [posted, code ?? you.player];
      }, server.url);
      assertEquals(outcome, allowOrigin.length > 0 ? [true, 0] : [false, "bad_origin"]);
    }
  });
});
