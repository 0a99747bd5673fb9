import { Refusal } from "../../wire/protocol/connection.ts";
import type {
  CorrectionRate,
  PlaygroundRequest,
  Report,
} from "../../wire/protocol/playground_types.ts";
import { sleep } from "../base/time.ts";
import type { HostedRoom } from "../rooms/hosted_room.ts";
import { truthOf } from "./world_views.ts";
import type { PlaygroundServices } from "./playground.ts";
import { PlaygroundClient } from "./playground_client.ts";
import { Rates } from "./rates.ts";
import { RoomProbe } from "./room_probe.ts";
import { Log } from "./log.ts";

const CLIENTS_MAX = 8;
/** Rows in each of a report's tables. */
const ROWS_MAX = 40;
/** How long the last messages of a room that has ended get to cross its clients' links. */
const LAST_MESSAGES_MS = 600;

/** A running room as one tab has it: that tab's clients, and what they and the room have cost. */
export class LiveRoom {
  readonly #probe: RoomProbe;
  readonly #log = new Log();
  readonly #clients = new Map<number, PlaygroundClient>();
  readonly #hookRates = new Rates();

  /** Throws a `Refusal` for a room that a player hosts. */
  constructor(readonly room: HostedRoom, private readonly services: PlaygroundServices) {
    this.#probe = RoomProbe.attach(room, this.#log, services.registry.context.clock);
  }

  obey(request: PlaygroundRequest): void {
    const probe = this.#probe;
    if (request.type === "pause") return probe.pause(request.paused);
    if (request.type === "step") return probe.step();
    if (request.type === "command") return this.room.command(request.name, request.data);
    if (!("client" in request)) return;
    const client = this.#clients.get(request.client);
    if (request.type !== "add" && request.type !== "remove") return client?.obey(request);
    client?.close({ keepSeat: request.type === "add" });
    this.#clients.delete(request.client);
    if (request.type !== "add") return;
    if (this.#clients.size >= CLIENTS_MAX) {
      throw new Refusal("rate_limited", `A playground may have ${CLIENTS_MAX} clients`);
    }
    this.#clients.set(request.client, new PlaygroundClient(request.spec, probe, this.services));
  }

  report(): Report {
    const probe = this.#probe, clients = [...this.#clients.values()];
    probe.noteProfiles();
    const reports = [...this.#clients].map(([client, it]) => ({ client, ...it.report() }));
    const measured = clients.filter(({ bytes }) => bytes.length > 0).length;
    const players = Math.max(1, reports.filter(({ player }) => player !== null).length);
    const hooks = this.#hookRates.sample(probe.playedMs, probe.timesMs);
    const corrections = mergeCorrections(clients.flatMap((it) => it.corrections), 1 / players);
    return {
      type: "report",
      tick: this.room.tick,
      paused: probe.paused,
      truth: truthOf(probe.worldState),
      log: this.#log.take(),
      clients: reports,
      bytes: Rates.sum(clients.flatMap(({ bytes }) => bytes), 1 / measured).slice(0, ROWS_MAX),
      hooks: hooks.slice(0, ROWS_MAX).map((it) => ({ ...it, worstMs: probe.worstMs(it.name) })),
      corrections: corrections.slice(0, ROWS_MAX),
    };
  }

  async lastReport(): Promise<Report> {
    this.#probe.pause(false);
    await sleep(this.services.registry.context.clock, LAST_MESSAGES_MS);
    return this.report();
  }

  /** Its clients keep their seats, so that a page which reloads is the same players. */
  close(): void {
    for (const client of this.#clients.values()) client.close({ keepSeat: true });
    this.#clients.clear();
    this.#probe.detach(this.#log);
  }
}

function mergeCorrections(all: readonly CorrectionRate[], scale: number): CorrectionRate[] {
  const byField = Map.groupBy(all, ({ name }) => name);
  return Rates.sum(all, scale).map((rate) => {
    const same = byField.get(rate.name)!, byEntity: Record<string, number> = {};
    for (const [id, count] of same.flatMap((it) => Object.entries(it.byEntity))) {
      byEntity[id] = (byEntity[id] ?? 0) + count;
    }
    return { ...rate, byEntity, worst: same.reduce((a, b) => b.total > a.total ? b : a).worst };
  });
}
