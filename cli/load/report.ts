import { escapeUnsafe } from "../../server/base/log.ts";
import type { Spread } from "./samples.ts";
import type { ServerReport } from "./scrape.ts";

/** Past this, the command's own delays show in what it measures. */
const OWN_DELAY_MAX_MS = 50;

type Counts = Readonly<Record<string, number>>;

/** What a run found. Rates and spreads cover the hold; refusals and losses, the ramp too. */
export interface LoadReport {
  readonly game: string;
  readonly clients: number;
  readonly heldMs: number;
  /** At the end. */
  readonly seated: number;
  readonly watching: number;
  readonly connecting: number;
  readonly rooms: number;
  readonly refused: Counts;
  readonly firstRefusal: string | null;
  /** Sockets that were lost, after which the session tried again. */
  readonly dropped: Counts;
  /** Sessions that the server ended. */
  readonly ended: Counts;
  /** The game's own, or `null` if nobody got in. */
  readonly tickRate: number | null;
  readonly tickRateSeen: Spread | null;
  readonly roundTripMs: Spread | null;
  readonly actions: Counts;
  readonly answerMs: Spread | null;
  readonly bytesReceivedPerSecond: number;
  readonly bytesSentPerSecond: number;
  readonly resyncs: number;
  /** How late this process's own timer ran. */
  readonly ownDelayMs: Spread | null;
  readonly server: ServerReport | null;
}

/** Whether every client got in and stayed. A match that is played to its end is no loss. */
export function wasHeld({ refused, dropped, ended, connecting }: LoadReport): boolean {
  const losses = Object.keys(ended).filter((code) => code !== "room_closed");
  return [...Object.keys(refused), ...Object.keys(dropped), ...losses].length + connecting === 0;
}

export function showRate(bytesPerSecond: number): string {
  if (bytesPerSecond < 1e3) return `${Math.round(bytesPerSecond)} B/s`;
  return bytesPerSecond < 1e6
    ? `${(bytesPerSecond / 1e3).toFixed(1)} kB/s`
    : `${(bytesPerSecond / 1e6).toFixed(2)} MB/s`;
}

/** The report for people. */
export function showReport(report: LoadReport): string {
  const { seated, watching, connecting, tickRate, tickRateSeen: seen, ownDelayMs } = report;
  const each = (rate: number): string =>
    `${showRate(rate)}, or ${showRate(rate / Math.max(1, seated + watching))} a client`;
  const rows: (readonly [string, string | null | false])[] = [
    ["Clients", `${seated} seated and ${watching} watching, of ${report.clients}`],
    ["Connecting", connecting > 0 && String(connecting)],
    ["Rooms", String(report.rooms)],
    ["Refused", showCounts(report.refused)],
    ["First refusal", report.firstRefusal],
    ["Sockets lost", showCounts(report.dropped)],
    ["Sessions ended", showCounts(report.ended)],
    ["Tick rate seen", seen && `median ${seen.median}, least ${seen.least}, of ${tickRate}`],
    ["Round trip", showSpread(report.roundTripMs)],
    ["Actions", showCounts(report.actions)],
    ["Answered in", showSpread(report.answerMs)],
    ["Received", each(report.bytesReceivedPerSecond)],
    ["Sent", each(report.bytesSentPerSecond)],
    ["Resynchronised", String(report.resyncs)],
    ...serverRows(report.server),
    [
      "Caution",
      ownDelayMs !== null && ownDelayMs.p99 > OWN_DELAY_MAX_MS &&
      `this command itself ran up to ${ownDelayMs.p99} ms late, which is in the clients' figures`,
    ],
  ];
  return [
    `${report.game}, held for ${(report.heldMs / 1000).toFixed(1)} s`,
    ...rows.flatMap(([name, value]) => value ? `  ${name.padEnd(16)}${value}` : []),
  ].map(escapeUnsafe).join("\n");
}

function serverRows(server: ServerReport | null): [string, string | false][] {
  if (!server) return [["Server", "no figures: /metrics is out of reach, or it has restarted"]];
  const { status, rooms, seats, connections, meanTickMs, p99TickMs, p99DelayMs } = server;
  const within = (boundMs: number | null): string =>
    boundMs === Infinity ? "p99 over 1 s" : `p99 within ${Number(boundMs?.toPrecision(3))} ms`;
  const cpu = `${Math.round(100 * server.cores)}% of a core`;
  return [
    ["Server", `${status}: ${rooms} rooms, ${seats} seats, ${connections} connections`],
    ["  Process", `${cpu}, ${Math.round(server.rssBytes / 1e6)} MB`],
    [
      "  Tick time",
      meanTickMs !== null &&
      `mean ${meanTickMs.toFixed(2)} ms, ${within(p99TickMs)}, ${server.overruns} overruns`,
    ],
    ["  Tick delay", p99DelayMs !== null && within(p99DelayMs)],
    ["  Resyncs", String(server.resyncs)],
    ["  Store lag", `${Math.round(server.storeLagMs)} ms`],
  ];
}

function showCounts(counts: Counts): string {
  return Object.entries(counts).map(([code, count]) => `${count} ${code}`).join(", ") || "none";
}

function showSpread(spread: Spread | null): string | null {
  return spread && `median ${spread.median} ms, p99 ${spread.p99} ms`;
}
