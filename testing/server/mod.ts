/**
 * Tests a whole server, with its hooks, routes and profiles, on a virtual clock. It needs Deno, and
 * permission to read the environment.
 *
 * @module
 */
export { ServerSimulation, simulateServer } from "./server_simulation.ts";
export type { SimulatedClientOptions, SimulateServerOptions } from "./server_simulation.ts";
