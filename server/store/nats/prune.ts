import type { Retention, RoomSummary } from "../store.ts";
import type { IndexEntry, RoomIndex } from "./room_index.ts";
import { summaryOf } from "./commits.ts";
import { pooled } from "../../base/concurrency.ts";
import type { RoomLog } from "./room_log.ts";

/** One `prune` starts on no more rooms after this long. */
const PRUNE_MS = 30_000;
/** A purge holds up its stream's writes, so few are asked for at once. */
const PURGES_MAX = 4;

/** What pruning works on. */
export interface Prunable {
  readonly roomIndex: RoomIndex;
  readonly live: readonly RoomSummary[];
  logOf(instance: string): RoomLog;
}

/** Applies retention. Several nodes may do so at once, and any may stop at any point. */
export async function prune(
  { roomIndex, live, logOf }: Prunable,
  retention: Retention,
  nowMs: number,
): Promise<void> {
  const deadlineMs = performance.now() + PRUNE_MS;
  const past = (await roomIndex.all("past"))
    .sort((a, b) => b.summary.updatedAtMs - a.summary.updatedAtMs || b.seq - a.seq);
  const { finished = [], set_aside: setAside = [] } = Object.groupBy(
    past,
    (it) => it.summary.phase,
  );
  const { ageMs, rooms, totalBytes, setAsideRooms = Infinity } = retention;
  const expired = new Set([
    ...finished.filter(({ summary }) => summary.updatedAtMs < nowMs - ageMs || summary.bytes === 0),
    ...beyond(finished, rooms, totalBytes),
    ...beyond(setAside, setAsideRooms, totalBytes),
  ].sort((a, b) => a.summary.updatedAtMs - b.summary.updatedAtMs));
  await pooled(expired, PURGES_MAX, async (entry) => {
    if (performance.now() > deadlineMs) return;
    // The entry goes last, as it is what leads the next pass to anything that is left.
    await logOf(entry.summary.instance).erase();
    await roomIndex.remove(entry);
  });
  const kept = finished.filter((it) => !expired.has(it)).map((it) => it.summary);
  for (const room of [...live, ...kept].filter(({ bytes }) => bytes > retention.roomBytes)) {
    if (performance.now() > deadlineMs) return;
    const log = logOf(room.instance);
    // Well under the limit, or a long-running room would be cut again on every pass.
    await log.shorten(retention.roomBytes * 3 / 4);
    if (!log.head) continue;
    const summary = summaryOf(room, log.head);
    if (room.phase === "finished") await roomIndex.retire(summary);
    else if (summary.phase === "live") await roomIndex.update(summary, undefined);
  }
}

function beyond(newestFirst: IndexEntry[], count: number, totalBytes: number): IndexEntry[] {
  let newerBytes = 0;
  return newestFirst.filter(({ summary: { bytes } }, place) =>
    (newerBytes += bytes) > totalBytes || place >= count
  );
}
