import { GameSession } from "tickwire/client";
import { type Child, type ChildOptions, type Loose, spawnServer } from "../support/server.ts";

export function runProgram(options: Loose, child: ChildOptions = {}): Promise<Child> {
  return spawnServer([JSON.stringify(options)], {
    main: new URL("./program.ts", import.meta.url),
    ...child,
  });
}

export async function enter(url: string, room: string, options: Loose = {}): Promise<Loose> {
  const session: Loose = await GameSession.connect("faulty", {
    url,
    room,
    storage: null,
    ...options,
  });
  session.on("disconnected", ({ reason }: Loose) => session.endedBy = reason?.code);
  return Object.assign(session, { [Symbol.dispose]: () => session.disconnect() });
}

/** Each worker's latest process. */
export function workersOf({ stdout }: Child): { url: string; pid: number }[] {
  const lines = stdout.matchAll(/^Worker (\d) (\S+) (\d+)$/gm);
  return [
    ...new Map(lines.map(([, number, url, pid]) => [number, { url, pid: Number(pid) }])).values(),
  ];
}
