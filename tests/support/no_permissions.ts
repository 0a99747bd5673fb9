/**
 * Preloaded by `deno task test`. A test that does not come from `testWith` must pass under a bare
 * `deno test` too, so it runs here with no permissions, and need not be run a second time there.
 */
const { test } = Deno;
Object.assign(Deno, {
  test: Object.assign(
    (name: string | Deno.TestDefinition, fn: Deno.TestDefinition["fn"]) =>
      test(typeof name === "string" ? { name, fn, permissions: "none" } : name),
    test,
  ),
});
