/**
 * Draws a session's entities in a three.js scene, as one instanced mesh for each kind.
 *
 * @module
 */
export { bindScene } from "./bind_scene.ts";
export type { Drawing, Look, SceneBinding, Three } from "./three_types.ts";
