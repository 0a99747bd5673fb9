/**
 * Runs a game in a player's own program: as the host of a relayed room, or offline against bots.
 * Whoever runs a game can see and change everything in it.
 *
 * @module
 */
export { closeRoom, connect, hostState } from "./connect.ts";
export type { HostOptions } from "./connect.ts";
