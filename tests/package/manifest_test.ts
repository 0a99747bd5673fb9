import { VERSION } from "../../server/base/installation.ts";
import { assertEquals, assertStringIncludes } from "../support/assert.ts";
import { testWith } from "../support/needs.ts";

/** package.json and deno.json must tell the same story. */
const read = (name: string) =>
  JSON.parse(Deno.readTextFileSync(new URL(`../../${name}`, import.meta.url)));

testWith("permissions", "the npm package has the tested versions, and every entry point", () => {
  const [npm, deno] = [read("package.json"), read("deno.json")];
  for (const [name, version] of Object.entries(npm.dependencies)) {
    assertEquals(deno.imports[name], `npm:${name}@${version}`);
  }
  assertEquals([npm.version, deno.version], [VERSION, VERSION]);
  assertEquals(Object.keys(deno.exports).filter((it) => !npm.exports[it]), []);
  assertStringIncludes(
    Deno.readTextFileSync(new URL("../../.ci/run", import.meta.url)),
    `DENO_VERSION=${npm.optionalDependencies.deno}`,
  );
});
