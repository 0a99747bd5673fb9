/** Nodes in this process, on one folder, each of which notes its calls and can be cut off. */
import { openClusterStore } from "../../server/store/sqlite/open_cluster_store.ts";
import { createLogger } from "../../server/base/log.ts";
import type { ServeOptions, Server } from "../../server/mod.ts";
import type { Platform } from "../../server/start_server.ts";

export type TestNode = Server & { cutOff: boolean; calls: (string | symbol)[] };

export async function localCluster(shared: Partial<ServeOptions>) {
  const { serveOn } = await import("../../server/start_server.ts");
  const data = await Deno.makeTempDir();
  const nodes: TestNode[] = [];

  async function add(own: Partial<ServeOptions> = {}, platform: Platform = {}) {
    const options = { games: [], port: 0, logLevel: "error", ...shared, ...own } as ServeOptions;
    const { store, directory, leaseMs } = await openClusterStore(data, createLogger(options));
    const state = { cutOff: false, calls: [] as TestNode["calls"] };
    const severable = <T extends object>(target: T): T =>
      new Proxy(target, {
        get: (_, name) => (...args: unknown[]) => {
          state.calls.push(name);
          if (state.cutOff && name !== "close") {
            return Promise.reject(new Error("cut off by the test"));
          }
          return Reflect.apply(target[name as keyof T] as () => unknown, target, args);
        },
      });
    const backend = {
      store: { ...store, store: severable(store.store) },
      directory: severable(directory),
      leaseMs,
    };
    const node = Object.assign(state, await serveOn({ ...platform, backend }, options));
    nodes.push(node);
    return node;
  }

  return {
    add,
    /** The node that a URL leads to. */
    at: (url: string) => nodes.find((it) => new URL(it.url).port === new URL(url).port)!,
    async [Symbol.asyncDispose]() {
      await Promise.all(nodes.map((it) => it.close()));
      await Deno.remove(data, { recursive: true });
    },
  };
}
