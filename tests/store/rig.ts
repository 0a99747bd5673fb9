/** Servers on a stepped clock that share one store, which a test can stall, break or cut off. */
import type { Game } from "tickwire";
import type { LogEntry, RoomEvent, ServeOptions } from "../../server/mod.ts";
import { IN_MEMORY, SqliteStore } from "../../server/store/sqlite/sqlite_store.ts";
import type { Store } from "../../server/store/store.ts";
import { ManualClock } from "../server/fixtures.ts";
import { until } from "../support/needs.ts";
import { type Loose, RawClient } from "../support/server.ts";
import { getJson } from "./processes.ts";

export const newStore = () => new SqliteStore(IN_MEMORY);

export async function boot(store: Store, game: Game, options: Partial<ServeOptions> = {}) {
  const { serveOn } = await import("../../server/start_server.ts");
  const clock = new ManualClock();
  const logs: LogEntry[] = [];
  const events: RoomEvent[] = [];
  const clients: RawClient[] = [];
  /** `before` runs ahead of each change to the store, and may wait or throw. */
  const disk = { before: (): unknown => undefined };
  const guarded = new Proxy(store, {
    get: (target: Loose, name: string) => async (...args: unknown[]) => {
      if (["write", "acknowledge", "takeOver"].includes(name)) await disk.before();
      return await target[name](...args);
    },
  });
  const retention = { ageMs: 1e9, totalBytes: 1e9, rooms: 1e9, roomBytes: 1e9 };
  const opened = { store: guarded, retention, durable: true, close: () => Promise.resolve() };
  const server = await serveOn({ clock, store: opened }, {
    games: [game],
    port: 0,
    log: (entry) => logs.push(entry),
    onEvent: (event) => events.push(event),
    ...options,
  });
  const tickUntil = <T>(probe: () => T | Promise<T>, stepMs = 20) =>
    until(async () => await probe() || void clock.advance(stepMs), String(probe));
  async function stop() {
    let closed = false;
    server.close().then(() => closed = true);
    await tickUntil(() => closed, 500);
    for (const client of clients) client.socket.close();
  }
  return {
    ...{ server, clock, logs, events, disk, tickUntil, stop },
    get: (path: string) => getJson(server.url + path),
    async enter(fields = {}, room = "r") {
      const client = await RawClient.join(`${server.url}/play/${game.schema.name}/${room}`, fields);
      clients.push(client);
      const hello = await tickUntil(() => client.messages[0]);
      async function act(name: string, data = {}, stepMs = 20) {
        const id = client.events("action_result").length;
        client.send({ type: "action", name, data, id });
        await tickUntil(() => client.events("action_result")[id], stepMs);
      }
      return { client, hello, act, token: hello.you?.token ?? hello.token };
    },
    /** Stops it with nothing more stored. */
    crash() {
      disk.before = () => Promise.reject(new Error("crashed"));
      return stop();
    },
    [Symbol.asyncDispose]: stop,
  };
}
