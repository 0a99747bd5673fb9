import type { Clock } from "../../wire/clock.ts";
import type { Limits } from "./limits.ts";
import type { Logger } from "./log.ts";
import type { Watchdog } from "./watchdog.ts";

/** What every part of one server works with. */
export interface Runtime {
  readonly clock: Clock;
  /** The Unix time. Unlike the clock, it means the same to every process. */
  readonly dateMs: () => number;
  readonly log: Logger;
  readonly limits: Limits;
  readonly watchdog: Watchdog;
}
