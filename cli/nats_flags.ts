/**
 * The flags that say how to reach NATS, which the server and the recordings command share.
 *
 * @module
 */
import { show } from "../wire/errors.ts";
import type { Flag, Settings } from "./flags.ts";
import { typedPath } from "./game_modules.ts";
import {
  checkName,
  type NatsOptions,
  natsSettings,
  REPLICAS_MAX,
} from "../server/store/nats/jetstream/options.ts";

/** In the order in which they are read. */
export const NATS_FLAGS: Readonly<Record<string, Flag>> = {
  "nats": {
    value: "URL,...",
    help: "NATS servers, through which this joins a cluster and stores its rooms (none)",
    read(servers) {
      natsSettings(servers);
      return { nats: { servers } };
    },
  },
  "nats-creds": adding("FILE", "A .creds file for NATS (none)", (it) => ({ creds: textOf(it) })),
  "nats-user": adding("NAME", "Or a user (none)", (user) => ({ user })),
  "nats-password": adding("PASSWORD", "Its password (none)", (password) => ({ password })),
  "nats-token": adding("TOKEN", "Or a token (none)", (token) => ({ token })),
  "nats-ca": adding(
    "FILE",
    "Certificates in PEM form to trust for NATS (the system's)",
    (path) => ({ ca: textOf(path) }),
  ),
  "nats-replicas": adding(
    "N",
    "Copies of each new stream (3 on a NATS cluster, and otherwise 1)",
    (text) => {
      if (/^[1-9]$/.test(text) && Number(text) <= REPLICAS_MAX) return { replicas: Number(text) };
      throw new RangeError(`${show(text)} is not a whole number from 1 to ${REPLICAS_MAX}`);
    },
  ),
  "nats-name": adding(
    "NAME",
    "What this cluster's streams and subjects begin with (tickwire)",
    (text) => ({ name: checkName(text) }),
  ),
};

/** A flag that adds to what `--nats` said. */
function adding(value: string, help: string, read: (text: string) => Partial<NatsOptions>): Flag {
  return {
    value,
    help,
    read(text, { nats }): Settings {
      if (typeof nats !== "object") throw new RangeError("it goes with --nats");
      return { nats: { ...nats, ...read(text) } };
    },
  };
}

/** The error leaves the path out, in case a secret was given in its place. */
function textOf(path: string): string {
  try {
    return Deno.readTextFileSync(typedPath(path));
  } catch (error) {
    const absent = error instanceof Deno.errors.NotFound;
    throw new RangeError(absent ? "there is no such file" : "the file cannot be read");
  }
}
