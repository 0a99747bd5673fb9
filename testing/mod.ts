/**
 * Tests a game with the real arena and real clients, on a virtual clock and over bad links.
 *
 * @module
 */
export { forSeeds, simulate } from "./match.ts";
export type { JoinOptions, Match, SimulateOptions } from "./match.ts";
export type { LinkConditions, SimulatedLink } from "./simulated_link.ts";
export { assertNoLeak } from "./leak_check.ts";
export type { LeakCheck } from "./leak_check.ts";
export { assertRecording } from "./recording.ts";
