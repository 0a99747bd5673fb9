import {
  DiscardPolicy,
  JetStreamApiCodes,
  StorageType,
  type StreamConfig,
} from "@nats-io/jetstream";
import type { Logger } from "../../../base/log.ts";
import { StartError } from "../../../base/start_error.ts";
import { RPC_BYTES_MAX } from "../../directory.ts";
import { codeOf, isForbidden, type NatsClient } from "./client.ts";
import type { NatsSettings } from "./options.ts";
import { type StreamName, titleOf } from "./stream.ts";

/** The layout of streams and subjects. Each stream's description gives the one that it is in. */
const FORMAT = 1;
/** How many messages each stream keeps of one subject. */
const KEPT: Readonly<Record<StreamName, number>> = { directory: 1, index: 1, history: -1 };
/** A NATS cluster that has just started, or lost a server, takes up to 9 s to elect a leader. */
const ELECTION_MS = 20_000;
/** A server that is not in a cluster has nobody to wait for. */
const ALONE_MS = 2000;
/** How long a message's id is remembered, which must outlast an election: see `Stream.compareAndSet`. */
const DUPLICATE_MS = 30_000;
/** How `maxBytes` is divided. */
const SHARES: Readonly<Record<StreamName, number>> = {
  directory: 1 / 32,
  index: 7 / 32,
  history: 3 / 4,
};
const MAX_BYTES_REQUIRED_CODE = 10113;
const NO_STORAGE_CODE = 10047;

/**
 * Checks the server and the streams, and then makes those that are missing, if it `mayCreate`.
 * Throws a {@link StartError}, having changed nothing, for streams that are not this release's.
 */
export async function provision(
  client: NatsClient,
  settings: NatsSettings,
  log: Logger,
  mayCreate: boolean,
): Promise<void> {
  try {
    checkServer(client);
    const clustered = isClustered(client);
    const ask = <T>(request: () => Promise<T>): Promise<T> =>
      client.retry(request, clustered ? ELECTION_MS : ALONE_MS);
    const missing: StreamName[] = [];
    for (const name of Object.keys(KEPT) as StreamName[]) {
      const config = await ask(() => configOf(client, name));
      if (config) checkStream(config, settings, log);
      else missing.push(name);
    }
    if (missing.length > 0 && !mayCreate) {
      throw new Error(`it has no stream ${titleOf(client.name, missing[0])}. See --nats-name`);
    }
    const replicas = settings.replicas ?? (clustered ? 3 : 1);
    if (
      missing.length > 0 && replicas > 1 && !clustered && client.connection.info!.jetstream &&
      !settings.domain
    ) {
      throw new Error(
        `it is one server, and cannot keep ${replicas} replicas. See --nats-replicas`,
      );
    }
    await Promise.all(
      missing.map((name) => ask(() => create(client, name, replicas, settings.maxBytes))),
    );
    const { version } = client.connection.info!;
    if (mayCreate && replicas > 1 && version.startsWith("2.9.")) {
      log.warn("A replica of this NATS version can disagree once restarted: use 2.10", { version });
    }
  } catch (error) {
    const why = explain(error, client);
    throw new StartError(`Cannot use NATS at ${client.connection.getServer()}: ${why}`);
  }
}

/** A leaf node that is alone gives its own name as its cluster's. */
function isClustered({ connection: { info } }: NatsClient): boolean {
  return !!info?.cluster && info.cluster !== info.server_name;
}

function explain(error: unknown, client: NatsClient): string {
  const { message, cause } = error as Error;
  if (isForbidden(error)) {
    return `this user lacks a permission that docs/nats.md lists (${message})`;
  }
  if (codeOf(error) === MAX_BYTES_REQUIRED_CODE) {
    return "its account limits every stream's size. Give --nats-max-bytes";
  }
  if (codeOf(error) === NO_STORAGE_CODE) return `${message}. Give a smaller --nats-max-bytes`;
  // Other servers may run JetStream for this one, so only their silence shows that none does.
  if (client.connection.info!.jetstream || isClustered(client) || cause === undefined) {
    return message;
  }
  return "JetStream is off. Start nats-server with -js, or on a leaf node give --nats-domain";
}

function checkServer({ connection }: NatsClient): void {
  const { version, max_payload: payloadBytes } = connection.info!;
  const [major, minor] = version.split(".").map(Number);
  if (major === 2 && minor < 9) throw new Error(`it is version ${version}, and 2.9 is the least`);

  if (payloadBytes < RPC_BYTES_MAX) {
    throw new Error(`its max_payload is ${payloadBytes}, and ${RPC_BYTES_MAX} is the least`);
  }
}

async function configOf(client: NatsClient, name: StreamName): Promise<StreamConfig | undefined> {
  try {
    return (await client.manager.streams.info(titleOf(client.name, name))).config;
  } catch (error) {
    if (codeOf(error) === JetStreamApiCodes.StreamNotFound) return undefined;
    const off = codeOf((error as Error).cause) === JetStreamApiCodes.JetStreamNotEnabledForAccount;
    throw off ? new StartError("JetStream is off for this account") : error;
  }
}

function checkStream(config: StreamConfig, { replicas }: NatsSettings, log: Logger): void {
  const { name, description = "", num_replicas: has } = config;
  const format = Number(/^Tickwire format (\d+)$/.exec(description)?.[1]);
  const advice = "It has not been changed. Choose other streams with --nats-name";
  if (!format) throw new Error(`the stream ${name} is another program's. ${advice}`);
  if (format > FORMAT) {
    throw new Error(
      `a newer release wrote ${name} in format ${format}, and this one reads ${FORMAT}. ${advice}`,
    );
  }
  if (replicas === undefined || replicas === has) return;
  log.warn("A stream keeps the replicas that it was made with", { stream: name, replicas: has });
}

/** Nodes that start together all ask, and JetStream takes the same request twice as once. */
function create(
  client: NatsClient,
  name: StreamName,
  replicas: number,
  maxBytes: number | undefined,
): Promise<unknown> {
  return client.manager.streams.add({
    name: titleOf(client.name, name),
    description: `Tickwire format ${FORMAT}`,
    subjects: [`${client.name}.${name}.>`],
    storage: StorageType.File,
    num_replicas: replicas,
    ...maxBytes && { max_bytes: Math.floor(maxBytes * SHARES[name]) },
    max_msgs_per_subject: KEPT[name],
    duplicate_window: DUPLICATE_MS * 1e6,
    // If an operator caps the history, writes must fail rather than push out a live room's start.
    discard: name === "history" || maxBytes ? DiscardPolicy.New : DiscardPolicy.Old,
  });
}
