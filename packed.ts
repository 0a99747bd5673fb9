/**
 * The modules that are loaded by path: the samples, the pages and the store's thread. `deno pack` turns only what an
 * export imports into JavaScript, and Deno runs no TypeScript from `node_modules`, so `main.ts`
 * imports this list for its types, which costs nothing at run time.
 *
 * @module
 */
