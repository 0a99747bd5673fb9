/**
 * A reading in Prometheus's text format. A label's value is the name of a served game or queue, a refusal's code
 * or a fixed word, so no client can add a series.
 *
 * @module
 */
import type {
  Distribution,
  GameMetrics,
  GameTotals,
  Metrics,
  QueueMetrics,
} from "../../wire/protocol/api_types.ts";
import { BOUNDS_MS } from "../metrics/histogram.ts";
import { STATUSES } from "./monitor.ts";

export const PROMETHEUS_TYPE = "text/plain; version=0.0.4; charset=utf-8";

type Labels = Readonly<Record<string, string>>;
type Sample = readonly [value: number, labels?: Labels, suffix?: string];

const COUNTERS: Readonly<Record<keyof GameTotals, readonly [name: string, help: string]>> = {
  roomsOpened: ["rooms_opened", "Rooms made, or resumed from the store."],
  roomsFailed: ["rooms_failed", "Rooms that a fault ended."],
  roomsSetAside: ["rooms_set_aside", "Stored rooms that could not be carried on."],
  runaways: ["runaways", "Rooms whose code had to be stopped."],
  actionsFailed: ["actions_failed", "Actions that threw, and were refused."],
  transfers: ["transfers", "Groups that were sent to another room."],
  transfersFailed: ["transfers_failed", "Transfers that the server could not make."],
  overruns: ["tick_overruns", "Ticks that took longer than the game's tick."],
  resyncs: ["resyncs", "Times that a connected viewer was sent the whole room again."],
  rollbacks: ["rollbacks", "Times that a room was rewound for a late input."],
};

export function toPrometheus(metrics: Metrics): string {
  const { games, health, health: { store, events, unsent, players }, traffic, refusals, process } =
    metrics;
  const byGame = (value: (game: GameMetrics) => number): Sample[] =>
    games.map((it) => [value(it), { game: it.game }]);
  const histogram = (key: "tickTime" | "tickDelay"): Sample[] =>
    games.flatMap((it) => buckets(it[key], { game: it.game }));
  const byQueue = (value: (queue: QueueMetrics) => number): Sample[] =>
    games.flatMap(({ game, queues }) =>
      queues.map((it): Sample => [value(it), { game, queue: it.queue }])
    );
  const statuses = STATUSES.map((status): Sample => [Number(status === health.status), { status }]);
  const rooms = games.flatMap(({ game, rooms }) =>
    Object.entries(rooms).map(([host, count]): Sample => [count, { game, host }])
  );
  const refused = Object.entries(refusals).map(([code, count]): Sample => [count, { code }]);
  return [
    gauge("tickwire_status", "1 for the status that /healthz gives.", statuses),
    gauge("tickwire_connections", "Open sockets of players and spectators.", health.connections),
    gauge("tickwire_rooms", "Open rooms, private ones too.", rooms),
    gauge("tickwire_seats", "People who hold a seat.", byGame((it) => it.seats)),
    gauge("tickwire_spectators", "Viewers with no seat.", byGame((it) => it.spectators)),
    family(
      "histogram",
      "tickwire_tick_seconds",
      "Time to run a room's tick and broadcast it.",
      histogram("tickTime"),
    ),
    family(
      "histogram",
      "tickwire_tick_delay_seconds",
      "How long after its time a tick started.",
      histogram("tickDelay"),
    ),
    ...Object.entries(COUNTERS).map(([key, [name, help]]) =>
      counter(`tickwire_${name}_total`, help, byGame((it) => it[key as keyof GameTotals]))
    ),
    gauge("tickwire_queue_players", "People who wait in a queue.", byQueue((it) => it.waiting)),
    gauge(
      "tickwire_queue_oldest_seconds",
      "The longest of their waits.",
      byQueue((it) => it.oldestMs / 1000),
    ),
    counter(
      "tickwire_queue_matched_total",
      "People who were given a match.",
      byQueue((it) => it.matched),
    ),
    counter(
      "tickwire_queue_waited_seconds_total",
      "Their waits, added up.",
      byQueue((it) => it.waitedMs / 1000),
    ),
    counter(
      "tickwire_queue_timeouts_total",
      "People who waited in vain.",
      byQueue((it) => it.timeouts),
    ),
    counter(
      "tickwire_queue_no_shows_total",
      "People who never arrived at their match.",
      byQueue((it) => it.noShows),
    ),
    counter("tickwire_sent_bytes_total", "WebSocket payload sent.", traffic.bytesSent),
    counter("tickwire_received_bytes_total", "WebSocket payload received.", traffic.bytesReceived),
    counter("tickwire_sent_messages_total", "WebSocket messages sent.", traffic.messagesSent),
    counter("tickwire_received_messages_total", "Those received.", traffic.messagesReceived),
    counter("tickwire_refusals_total", "Requests refused and connections ended, by code.", refused),
    gauge("tickwire_store_ok", "1 while the store takes writes.", Number(store.ok)),
    gauge("tickwire_store_lag_seconds", "Age of the oldest unwritten change.", store.lagMs / 1000),
    counter("tickwire_store_failures_total", "Writes that failed or stalled.", store.failures),
    gauge("tickwire_events_ok", "1 while onEvent keeps up.", Number(events.ok)),
    gauge("tickwire_events_pending", "Calls of onEvent that have not finished.", events.pending),
    gauge("tickwire_events_oldest_seconds", "Age of the oldest of those.", events.oldestMs / 1000),
    gauge("tickwire_events_stored", "Events in the store at the last look.", events.stored),
    counter("tickwire_event_timeouts_total", "Calls that missed eventMs.", events.timeouts),
    counter("tickwire_events_dropped_total", "Events dropped past a bound.", events.dropped),
    gauge("tickwire_unsent_bytes", "What clients have yet to read.", unsent.bytes),
    counter("tickwire_connections_shed_total", "Connections closed for unsentBytes.", unsent.shed),
    gauge("tickwire_players_ok", "1 while the player database takes writes.", Number(players.ok)),
    gauge(
      "tickwire_players_pending",
      "Profile writes and scores that wait for it.",
      players.pending,
    ),
    counter("process_cpu_seconds_total", "User and system CPU time.", process.cpuMs / 1000),
    gauge("process_resident_memory_bytes", "Resident memory.", process.rssBytes),
    gauge("process_heap_used_bytes", "JavaScript heap in use.", process.heapBytes),
    gauge("process_start_time_seconds", "Unix time of the start.", metrics.startedAtMs / 1000),
  ].join("");
}

function buckets({ counts, sumMs }: Distribution, labels: Labels): Sample[] {
  let total = 0;
  const samples = counts.map((count, at): Sample => {
    const le = at < BOUNDS_MS.length ? String(BOUNDS_MS[at] / 1000) : "+Inf";
    return [total += count, { ...labels, le }, "_bucket"];
  });
  return [...samples, [sumMs / 1000, labels, "_sum"], [total, labels, "_count"]];
}

function gauge(name: string, help: string, samples: number | Sample[]): string {
  return family("gauge", name, help, samples);
}

function counter(name: string, help: string, samples: number | Sample[]): string {
  return family("counter", name, help, samples);
}

function family(type: string, name: string, help: string, given: number | Sample[]): string {
  const samples: Sample[] = typeof given === "number" ? [[given]] : given;
  const lines = samples.map(([value, labels = {}, suffix = ""]) => {
    const pairs = Object.entries(labels).map(([key, text]) => `${key}=${JSON.stringify(text)}`);
    return `${name}${suffix}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join("")}`;
}
