/**
 * Runs `tickwire dev` beside Vite's own server, and passes the game's routes on to it, so that the
 * page finds its server at its own address. `args` are the game modules, and any flags.
 */
export function tickwire(...args: string[]): { name: string };
