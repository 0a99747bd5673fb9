import type { Frame } from "../../arena/save/journal.ts";
import type { GameTotals } from "../../wire/protocol/api_types.ts";
import { Interruption, type Watchdog } from "../base/watchdog.ts";
import type { Room } from "../../arena/room/room.ts";
import type { FaultSite } from "../../arena/sim/simulation.ts";
import type { Runtime } from "../base/runtime.ts";
import type { Meters } from "../metrics/meters.ts";

/** A room is given a second chance after a freeze, but not two within this time. */
const FREEZE_GAP_MS = 60_000;
const REPORT_GAP_MS = 10_000;
/** What the watchdog allows a room for its size, since the engine's own work counts too. */
const MS_PER_ENTITY = 0.02;
const MS_PER_CLIENT = 1;

/** The rooms of one server that were lately stopped by what looked like a frozen process. */
export class Freezes {
  readonly #atMs = new Map<string, number>();

  /** A rule that blocks without using the processor looks the same, but does so again. */
  excuse(instance: string, nowMs: number): boolean {
    for (const [other, atMs] of this.#atMs) {
      if (nowMs - atMs > FREEZE_GAP_MS) this.#atMs.delete(other);
    }
    const isFirst = !this.#atMs.has(instance);
    this.#atMs.set(instance, nowMs);
    return isFirst;
  }
}

/** How much longer than `ruleMs` one step of a room may take. */
export function extraMsFor({ backend, clients }: Room, watchdog: Watchdog): number {
  const entities = backend.worldState?.entities.size ?? 0;
  return (backend.tick === 0 ? watchdog.startMs : 0) + entities * MS_PER_ENTITY +
    clients * MS_PER_CLIENT;
}

/** Logs and counts what one room's game throws. */
export class FaultReporter {
  /** The tick that threw, for the end of the room's recording. */
  frame: Frame | undefined;
  #reportedAtMs = -Infinity;

  constructor(
    private readonly runtime: Runtime & { readonly meters: Meters },
    private readonly totals: GameTotals,
    private readonly where: { game: string; room: string },
  ) {}

  fault(
    error: unknown,
    frame?: Frame,
    site: FaultSite & { tick?: number; recording?: string } = {},
  ): void {
    const { log, meters } = this.runtime;
    site = { ...site, tick: frame?.tick ?? site.tick };
    if (site.recording) meters.noteFault(site.recording, { ...site, error });
    if (!(error instanceof Interruption)) {
      this.frame ??= frame;
      return log.error("A game threw, which ends its room", {
        ...this.where,
        ...site,
        error,
      });
    }
    // No stack survives, so the actions are the best clue. Whoever ran the tick again would hang.
    const actions = [
      ...new Set(frame?.entries.flatMap((it) => it.type === "action" ? it.name : [])),
    ];
    this.totals.runaways++;
    const fields = { ...this.where, why: error.message, ...site, actions };
    log.error("A game's code did not return, which ends its room", fields);
  }

  /** A player can repeat the action at will, and must not fill the log by it. */
  actionFailed(action: string, error: unknown): void {
    const { clock, log } = this.runtime;
    this.totals.actionsFailed++;
    if (clock.now() - this.#reportedAtMs < REPORT_GAP_MS) return;
    this.#reportedAtMs = clock.now();
    log.error("An action threw, and was refused", { ...this.where, action, error });
  }
}
