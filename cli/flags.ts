/**
 * Every command's flags. A server's own are in server/flags.ts.
 *
 * @module
 */

import { choice, type Flag, flag, NATS_FLAGS, SERVER_FLAGS, whole } from "../server/flags.ts";
import type { ServeOptions } from "../server/server_types.ts";
import { show } from "../wire/errors.ts";
import type { LoadPlan } from "./load/plan.ts";
import { ID_PATTERN } from "../wire/schema/checks.ts";

/** The options that flags can set. */
export type Settings = Partial<ServeOptions & LoadPlan> & { out?: string };

export const FLAGS: Record<
  "start" | "build" | "recordings" | "load",
  Readonly<Record<string, Flag<Settings>>>
> = {
  start: SERVER_FLAGS,
  build: {
    page: SERVER_FLAGS.page,
    out: flag<Settings>(
      "DIR",
      "The folder to write, in place of any that an earlier build wrote (build)",
      (out) => ({ out }),
    ),
  },
  recordings: {
    ...Object.fromEntries(
      ["data", ...Object.keys(NATS_FLAGS)].map((name) => [name, SERVER_FLAGS[name]]),
    ),
    out: {
      value: "FILE",
      help: "For export: the file to write (GAME-ID.twrec, which must not exist)",
      read: (out) => ({ out }),
    },
    json: { help: "For list: print JSON", read: () => ({ json: true }) },
  },
  load: {
    "url": flag<Settings>("URL", "The server (http://127.0.0.1:8000)", (text) => {
      const url = URL.parse(text.replace(/^ws/, "http"));
      if (!url || !/^https?:$/.test(url.protocol)) {
        throw new RangeError("it must start with http:// or https://");
      }
      return { url: (url.origin + url.pathname).replace(/\/+$/, "") };
    }),
    "clients": flag<Settings>(
      "N",
      "Sessions, up to 20,000 (50)",
      (it) => ({ clients: whole(it, 1, 20_000) }),
    ),
    "ramp": flag<Settings>(
      "SECONDS",
      "How long they take to arrive, up to 3,600 (5)",
      (it) => ({ rampMs: 1000 * decimal(it, 0, 3600) }),
    ),
    "hold": flag<Settings>(
      "SECONDS",
      "How long they then stay, up to 86,400 (20)",
      (it) => ({ holdMs: 1000 * decimal(it, 0.1, 86_400) }),
    ),
    "room": flag<Settings>(
      "ID",
      "Put them all in this room, where those with no seat watch (matches)",
      (room) => {
        if (ID_PATTERN.test(room)) return { room };
        throw new RangeError(`${show(room)} is not 1 to 64 letters, digits, _ or -`);
      },
    ),
    "input-rate": flag<Settings>(
      "N",
      "Changes of input a second, for each client (5)",
      (it) => ({ inputsPerSecond: decimal(it, 0, 50) }),
    ),
    "action-rate": flag<Settings>(
      "N",
      "Actions a second, for each client (0.2)",
      (it) => ({ actionsPerSecond: decimal(it, 0, 50) }),
    ),
    "actions": flag<Settings>(
      "A,B",
      "Take only these actions (all)",
      (it) => ({ actions: it.split(",") }),
    ),
    "format": flag<Settings>(
      "FORMAT",
      "compact or plain (compact)",
      (it) => ({ format: choice(it, ["compact", "plain"]) }),
    ),
    "auth": {
      value: "JSON",
      help: "What each client sends as auth; also TICKWIRE_LOAD_AUTH (none)",
      variables: ["TICKWIRE_LOAD_AUTH"],
      read(text) {
        try {
          return { auth: JSON.parse(text) };
        } catch {
          // The parser's own message would quote the credential.
          throw new RangeError("it is not JSON");
        }
      },
    },
    "seed": flag<Settings>(
      "N",
      "For the random input and actions (1)",
      (it) => ({ seed: whole(it, 0, 2 ** 32 - 1) }),
    ),
    "json": { help: "Print the report as JSON", read: () => ({ json: true }) },
  },
};

function decimal(text: string, min: number, max: number): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
  throw new RangeError(`${show(text)} is not a number from ${min} to ${max}`);
}
