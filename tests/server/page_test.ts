import { assert, assertEquals, assertStringIncludes } from "../support/assert.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { testWith } from "../support/needs.ts";
import { folderOf, rawRequest, rig, testOnEach } from "./fixtures.ts";

const INDEX = '<!doctype html><script type="module" src="/main.js"></script>';

testOnEach("files are served with their type, an ETag and gzip", async (rig) => {
  const css = "p { color: red }\n".repeat(200);
  await using folder = await folderOf({ "index.html": INDEX, "a b/s.css": css, "i.png": "png" });
  await using it = await rig({ page: folder.path });
  const get = (path: string, headers = {}) => fetch(it.server.url + path, { headers });
  const files = [["/", "text/html", INDEX], ["/a b/s.css", "text/css", css], [
    "/i.png",
    "image/png",
    "png",
  ]];
  for (const [path, type, text] of files) {
    const response = await get(path);
    assertStringIncludes(response.headers.get("content-type")!, type);
    assertEquals([await response.text(), response.headers.has("set-cookie")], [text, path === "/"]);
    const again = await get(path, { "if-none-match": response.headers.get("etag") });
    assertEquals([again.status, again.headers.has("set-cookie")], [304, path === "/"]);
  }

  // fetch would undo the compression, and hide that there was any.
  const { get: httpGet } = await import("node:http");
  const encodingFor = (accepted: string) =>
    new Promise((resolve) => {
      const options = { headers: { "accept-encoding": accepted }, agent: false };
      httpGet(`${it.server.url}/a%20b/s.css`, options, (response) => {
        resolve(response.resume().headers["content-encoding"]);
      });
    });
  assertEquals([await encodingFor("gzip"), await encodingFor("gzip;q=0")], ["gzip", undefined]);

  await Deno.writeTextFile(`${folder.path}/a b/s.css`, "new");
  assertEquals(await (await get("/a b/s.css")).text(), "new");
});

testOnEach("dotfiles, sources and what lies outside are never served", async (rig) => {
  const names = ["secret.txt", "out.ts", "page/.env", "page/a/.git/config", "page/main.ts"];
  const more = ["page/B.TS", "page/c.tsx", "page/.hidden.ts", "page/ok.txt"];
  await using folder = await folderOf(
    Object.fromEntries([...names, ...more].map((it) => [it, ""])),
  );
  const links = { "out.txt": "../secret.txt", "env.txt": ".env", "src.txt": "main.ts", "up": ".." };
  for (const [name, target] of Object.entries(links)) {
    await Deno.symlink(target, `${folder.path}/page/${name}`);
  }
  await using it = await rig({ page: `${folder.path}/page` });
  const paths = `/.env /%2eenv /a/.git/config /a%2f.git%2fconfig /main.ts /main.ts/ /main.t%73 /B.TS
    /c.tsx /.hidden.js /../secret.txt /..%2fsecret.txt /%2e%2e%5csecret.txt /..%2fout.js /up/out.js
    /out.txt /env.txt /src.txt /up/secret.txt /ok.txt%00 /a / /${folder.path}/secret.txt /ok.txt`;
  for (const path of paths.split(/\s+/)) {
    using response = await rawRequest(it.server.url, path);
    assertEquals(response.status, path === "/ok.txt" ? 200 : 404, path);
  }
  assertEquals(it.logs, []);
});

testWith(
  "permissions",
  "X.js is the bundle of X.ts, and a failure is reported until mended",
  async () => {
    await using folder = await folderOf({
      "deno.json": '{ "imports": { "answer": "./lib/answer.ts" } }',
      "main.ts": 'import { answer } from "answer"; export const twice: number = 2 * answer;',
      "lib/answer.ts": "export const answer = ;",
    });
    await using it = await rig({ page: folder.path, trustProxy: ["127.0.0.1"] });
    const url = `${it.server.url}/main.js`;
    const broken = await fetch(url);
    assertEquals(broken.status, 500);
    assertStringIncludes(await broken.text(), "answer.ts:1");
    assertStringIncludes(String(it.logs[0].fields.error), "answer.ts:1");
    const remote = await fetch(url, { headers: { "x-forwarded-for": "192.0.2.1" } });
    assert(!(await remote.text()).includes("answer"));

    await Deno.writeTextFile(`${folder.path}/lib/answer.ts`, "export const answer: number = 21;");
    const script = await (await fetch(url)).text();
    assertEquals((await import(`data:text/javascript,${encodeURIComponent(script)}`)).twice, 42);
  },
);

testWith("chromium", "a page whose script cannot be bundled says why", async () => {
  await using folder = await folderOf({ "index.html": INDEX, "main.ts": "let <b>a</b> = ;" });
  await using it = await rig({ page: folder.path });
  await using browser = await launchBrowser();
  const { page } = await openPage(browser, it.server.url);
  assertStringIncludes(await page.innerText("pre"), "let <b>a</b> = ;");
});
