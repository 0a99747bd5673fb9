/**
 * The physics engine, as a script of its own, which the page loads only for car football.
 *
 * @module
 */
export { default } from "@dimforge/rapier3d-deterministic-compat";
