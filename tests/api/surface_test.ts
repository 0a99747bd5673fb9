import { pathToFileURL } from "node:url";
import { folderOf } from "../server/fixtures.ts";
import { assertEquals } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";
import { readList, readSurface, readTypes } from "./surface.ts";

const without = (lines: string[], others: string[]) => lines.filter((it) => !others.includes(it));

testWith(
  "permissions",
  "the public surface is the listed one, and all of it has JSDoc",
  async () => {
    const [{ lines, undocumented }, listed] = await Promise.all([readSurface(), readList()]);
    assertEquals(
      without(listed, lines),
      [],
      "Released programs may rely on these, so they must stay",
    );
    assertEquals(
      without(lines, listed),
      [],
      "If these are meant to be public, run tests/api/surface.ts",
    );
    assertEquals(undocumented, [], "These have no JSDoc");
  },
);

testWith(
  "permissions",
  "the surface shows a loss in a type that is not itself exported",
  async () => {
    const mod = `import type { Options } from "./options.ts";
    /** Starts. */ export function start(options: Options): void {}`;
    const options = (members: string) => `export interface Options { ${members} }`;
    await using folder = await folderOf({
      "old/mod.ts": mod,
      "old/options.ts": options(`\n/** How. */\nmode?: "a" | "b";\n/** Where. */\nport: number`),
      "new/mod.ts": mod,
      "new/options.ts": options(`mode: "a"`),
    });
    const [before, after] = await Promise.all(
      ["old", "new"].map((it) =>
        readTypes({ lib: pathToFileURL(`${folder.path}/${it}/mod.ts`).href })
      ),
    );
    assertEquals(without(before.lines, after.lines), [
      "Options.mode may be left out",
      'Options.mode = "b"',
      "Options.port",
    ]);
    assertEquals([before.undocumented, after.undocumented], [[], ["Options.mode"]]);
  },
);
