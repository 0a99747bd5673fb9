import type { Figures } from "../measure.ts";
import { COLYSEUS_BUN, type Variant } from "../servers.ts";
import type { Contest } from "../workloads.ts";

/** The medians of one server on one workload. */
export interface Result extends Figures {
  readonly contest: Contest;
  readonly variant: Variant;
}

/** Three significant digits, or the whole number if it has more. */
export function figure(value: number): string {
  const digits = value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en", digits);
}

/** A Markdown table that also lines up in a terminal. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  return [rows[0], widths.map((width) => "-".repeat(width)), ...rows.slice(1)]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
    .join("\n");
}

/** The figures of Colyseus on Bun divided by Tickwire's, against the goals. */
export function ratiosTable(results: readonly Result[]): string {
  const against = (ratio: number, goal: number): string =>
    `${figure(ratio)} (${goal}${ratio < goal ? ", missed" : ""})`;
  return table([
    ["Workload", "Colyseus on Bun over", "CPU (goal)", "Bytes (goal)", "Memory"],
    ...results.filter(({ variant }) => variant.server === "tickwire").map((ours) => {
      const { contest } = ours;
      const theirs = results.find((it) => it.contest === contest && it.variant === COLYSEUS_BUN)!;
      return [
        contest.name,
        ours.variant.label,
        against(theirs.cpuUsPerClientTick / ours.cpuUsPerClientTick, contest.goal.cpu),
        against(theirs.bytesPerClientSecond / ours.bytesPerClientSecond, contest.goal.bytes),
        figure(theirs.rssMb / ours.rssMb),
      ];
    }),
  ]);
}

export function figuresTable(results: readonly Result[]): string {
  const columns: Record<string, (result: Result) => number> = {
    "CPU µs/client/tick": (it) => it.cpuUsPerClientTick,
    "% of a core": (it) => 100 * it.cores,
    "Bytes/client/s": (it) => it.bytesPerClientSecond,
    "Sent/client/s": (it) => it.messagesUpPerClientSecond,
    "Tick Hz": (it) => it.tickHz,
    "p99 ms": (it) => it.tickP99Ms,
    "RSS MB": (it) => it.rssMb,
  };
  return table([
    ["Workload", "Server", ...Object.keys(columns)],
    ...results.map((result) => [
      result.contest.name,
      result.variant.label,
      ...Object.values(columns).map((read) => figure(read(result))),
    ]),
  ]);
}

/** What `--json` writes: a row for each workload and server. */
export function jsonOf(results: readonly Result[]): Record<string, string | number>[] {
  return results.map((it) => ({
    workload: it.contest.name,
    server: it.variant.row ?? it.variant.label,
    cpuUsPerClientTick: it.cpuUsPerClientTick,
    bytesPerClientSecond: it.bytesPerClientSecond,
    tickHz: it.tickHz,
    rssMb: it.rssMb,
  }));
}
