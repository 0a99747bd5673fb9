import type { AnyRules } from "./game.ts";
import { DefinitionError } from "../../wire/errors.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import type { QueueDefinition } from "./travel_types.ts";
import { isRecord } from "../../wire/json.ts";
import {
  expect,
  expectFunction,
  expectList,
  expectWhole,
  ID_PATTERN,
} from "../../wire/schema/checks.ts";
import { refuseUnknownKeys } from "../../wire/schema/codec.ts";

const QUEUE_SEATS_MAX = 128;
const QUEUE_WAIT_MAX_MS = 3_600_000;

/** Checks, for `defineGame`, what a game says of how its rooms are made and filled. */
export function checkMatchmaking(layout: Layout, rules: AnyRules): void {
  const { createdBy = "anyone", playerHosting, queues = {} } = rules;
  expect(
    createdBy === "anyone" || createdBy === "server",
    "createdBy",
    '"anyone" or "server"',
    createdBy,
  );
  if (createdBy === "server" && playerHosting) {
    throw new DefinitionError('a player cannot host a room that is createdBy "server"');
  }
  if (layout.slow && (playerHosting || rules.standingRooms)) {
    throw new DefinitionError("a slow game can have no playerHosting or standingRooms");
  }
  expectOptions(layout, rules.matchBy, "matchBy");
  expect(isRecord(queues as unknown), "queues", "an object with a queue for each name", queues);
  for (const [name, queue] of Object.entries(queues)) {
    expect(ID_PATTERN.test(name), "a queue's name", "1 to 64 letters, digits, _ or -", name);
    checkQueue(layout, rules, queue, `queues.${name}`);
  }
}

function checkQueue(layout: Layout, rules: AnyRules, queue: QueueDefinition, path: string): void {
  expect(isRecord(queue as unknown), path, "an object", queue);
  const keys = [
    "teams",
    "size",
    "rating",
    "window",
    "matchBy",
    "options",
    "botsAfterMs",
    "timeoutMs",
  ];
  refuseUnknownKeys(queue, keys, path);
  const { teams, size, window = {}, options, botsAfterMs } = queue;
  expectWhole(teams ?? null, `${path}.teams`, 1, QUEUE_SEATS_MAX);
  expectWhole(size ?? null, `${path}.size`, 1, QUEUE_SEATS_MAX);
  expectWhole(
    teams * size,
    `${path}.teams times size, which the seats must hold,`,
    1,
    Math.min(rules.seats, QUEUE_SEATS_MAX),
  );
  expectFunction(queue.rating, `${path}.rating`);
  expect(isRecord(window as unknown), `${path}.window`, "an object", window);
  refuseUnknownKeys(window, ["start", "perSecond", "max"], `${path}.window`);
  for (const [key, value = 0] of Object.entries(window)) {
    expect(
      typeof value === "number" && value >= 0,
      `${path}.window.${key}`,
      "a number from 0",
      value,
    );
  }
  expectOptions(layout, queue.matchBy, `${path}.matchBy`);
  refuseUnknownKeys(options, layout.options.fields.map(({ name }) => name), `${path}.options`);
  layout.options.accept(options, `${path}.options`);
  expectWhole(queue.timeoutMs, `${path}.timeoutMs`, 1000, QUEUE_WAIT_MAX_MS);
  expectWhole(botsAfterMs, `${path}.botsAfterMs`, 0, queueTimeoutOf(queue) - 1000);
  if (botsAfterMs !== undefined && (!rules.bot || (rules.bots ?? rules.seats) < teams * size)) {
    throw new DefinitionError(
      `${path}.botsAfterMs needs a bot, and bots in the first ${teams * size} seats`,
    );
  }
}

/** The longest that anyone waits in a queue. */
export function queueTimeoutOf(
  { timeoutMs = 600_000 }: Pick<QueueDefinition, "timeoutMs">,
): number {
  return timeoutMs;
}

function expectOptions({ options }: Layout, list: unknown, path: string): void {
  expectList(list, path, "an option", (name) => options.fields.some((it) => it.name === name));
}
