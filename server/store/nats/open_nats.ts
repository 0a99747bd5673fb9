/**
 * The store and the directory on NATS JetStream. Import this only when it is wanted: it loads the
 * NATS client.
 *
 * @module
 */
import type { Logger } from "../../base/log.ts";
import { StartError } from "../../base/start_error.ts";
import type { ClusterStore } from "../directory.ts";
import { ON_DISK, type Store } from "../store.ts";
import { NatsClient } from "./jetstream/client.ts";
import { type NatsOptions, type NatsSettings, natsSettings } from "./jetstream/options.ts";
import { provision } from "./jetstream/provision.ts";
import { NatsDirectory } from "./nats_directory.ts";
import { NatsStore } from "./nats_store.ts";

/** Long enough to outlast most elections in NATS, with a dead node's rooms still back in 15 s. */
const LEASE_MS = 11_000;

/** Connects, making the streams if need be. Throws a {@link StartError} that says why it cannot. */
export async function openNats(options: string | NatsOptions, log: Logger): Promise<ClusterStore> {
  const client = await open(options, log, true);
  // One connection serves both, so that a node which cannot store its rooms cannot keep them either.
  const users = new Set(["store", "directory"]);
  const release = (user: string) => async (): Promise<void> => {
    if (users.delete(user) && users.size === 0) await client.close();
  };
  const store = new NatsStore(client, release("store"));
  return {
    store: {
      store,
      retention: ON_DISK,
      durable: true,
      onPossibleLoss: (listener) => client.onReconnect = listener,
      close: () => store.close(),
    },
    directory: new NatsDirectory(client, release("directory")),
    leaseMs: LEASE_MS,
  };
}

/** The store of a cluster that has run before. Opening it changes nothing. */
export async function openNatsStore(options: string | NatsOptions, log: Logger): Promise<Store> {
  const client = await open(options, log, false);
  return new NatsStore(client, () => client.close());
}

async function open(
  options: string | NatsOptions,
  log: Logger,
  mayCreate: boolean,
): Promise<NatsClient> {
  let settings: NatsSettings;
  try {
    settings = natsSettings(options);
  } catch (error) {
    throw new StartError(`Bad NATS settings: ${(error as Error).message}`);
  }
  const client = await NatsClient.open(settings, log);
  try {
    await provision(client, settings, log, mayCreate);
    return client;
  } catch (error) {
    await client.close();
    throw error;
  }
}
