/**
 * Car football for a server, which loads the physics engine with it.
 *
 * @module
 */
import RAPIER from "@dimforge/rapier3d-deterministic-compat";
import { useEngine } from "./physics.ts";

await useEngine(RAPIER);

export { rules as default } from "./rules.ts";
