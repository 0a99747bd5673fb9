/**
 * The modules that are loaded by path: the samples, the pages and the store's thread. `deno pack`
 * turns only what an export imports into JavaScript, and Deno runs no TypeScript from
 * `node_modules`, so `main.ts` imports this list for its types, which costs nothing at run time.
 *
 * @module
 */
import type {} from "./games/dice/game.ts";
import type {} from "./games/football/game.ts";
import type {} from "./games/galaxy/game.ts";
import type {} from "./games/party/game.ts";
import type {} from "./games/skirmish/game.ts";
import type {} from "./static/dashboard/main.ts";
import type {} from "./static/football/engine.ts";
import type {} from "./static/main.ts";
import type {} from "./static/playground/main.ts";
import type {} from "./static/replay/main.ts";
import type {} from "./server/store/sqlite/thread_main.ts";
