import { blendCell, blendValue } from "../../wire/schema/blend.ts";
import type { KindLayout, Layout } from "../../wire/schema/layout.ts";
import type { Broadcast } from "../mirror/broadcast.ts";
import type { EntitySet } from "../mirror/entity_set.ts";
import type { EntityObject, ReplicatedEntity } from "../mirror/replicated_entity.ts";
import { JITTER_BUFFER_MAX_MS } from "./time_sync.ts";

/** How far past the newest broadcast an entity keeps moving before it stops and waits. */
const EXTRAPOLATION_MAX_MS = 100;

/** One entity's last few broadcasts. Broadcast `serial` is at `serial % depth`. */
class Track {
  readonly drawn: EntityObject;
  readonly cells: number[] = [];
  readonly boxes: (readonly unknown[])[] = [];
  /** The first broadcast that it is missing from. */
  goneAt = Infinity;
  shown = false;

  /** With nothing that glides, the mirror's own object is drawn. */
  constructor(
    readonly replica: ReplicatedEntity,
    readonly bornAt: number,
    readonly glides: boolean,
    drawn?: EntityObject,
  ) {
    this.drawn = drawn
      ? Object.assign(drawn, replica.entity)
      : glides
      ? { ...replica.entity }
      : replica.entity;
  }
}

/** Draws entities a little in the past, between two broadcasts that have both arrived. */
export class Interpolation {
  readonly #out: EntitySet;
  readonly #depth: number;
  readonly #timesMs: number[] = [];
  readonly #glides: Set<KindLayout>;
  /** Those with samples to keep. */
  readonly #interpolated = new Set<Track>();
  /** Those waiting for the drawn time to reach their coming or going. */
  readonly #pending = new Set<Track>();
  readonly #tracks = new Map<ReplicatedEntity, Track>();
  #serial = -1;

  /** It adds its entities to `out`, and takes them away again. */
  constructor(layout: Layout, out: EntitySet) {
    this.#out = out;
    this.#depth = Math.ceil(2 * JITTER_BUFFER_MAX_MS / (layout.tickMs * layout.sendEvery)) + 3;
    this.#glides = new Set(
      layout.kindList.filter(({ columns }) =>
        columns.some((it) => it.rotation || it.scalar?.discrete === false)
      ),
    );
  }

  /**
   * Takes one broadcast. `claim` gives `false` for an entity that prediction draws, or an object to
   * draw it with if one is on screen already.
   */
  record(
    { created, removed, timeMs }: Pick<Broadcast, "created" | "removed" | "timeMs">,
    claim: (replica: ReplicatedEntity) => EntityObject | undefined | false,
  ): void {
    const serial = ++this.#serial;
    const at = serial % this.#depth;
    this.#timesMs[at] = timeMs;
    for (const { replica } of removed) {
      const track = this.#tracks.get(replica);
      if (!track) continue;
      track.goneAt = serial;
      this.#tracks.delete(replica);
      this.#pending.add(track);
    }
    for (const replica of created) {
      const drawn = claim(replica);
      if (drawn === false) continue;
      const track = new Track(
        replica,
        serial,
        // Prediction may write to what is drawn of the player's own, so that must not be the mirror's object.
        replica.own || this.#glides.has(replica.kind),
        drawn,
      );
      this.#tracks.set(replica, track);
      this.#pending.add(track);
      if (track.glides) this.#interpolated.add(track);
    }
    for (const track of this.#interpolated) {
      if (track.goneAt <= serial) continue;
      const { cells, boxes } = track.replica;
      // A new track fills its whole ring, which keeps the array packed and gives it no past to glide from.
      const fresh = track.bornAt === serial;
      for (let place = fresh ? 0 : at; place < (fresh ? this.#depth : at + 1); place++) {
        for (let offset = 0; offset < cells.length; offset++) {
          track.cells[place * cells.length + offset] = cells[offset];
        }
        if (boxes.length > 0) track.boxes[place] = [...boxes];
      }
    }
    // Even if nothing is being drawn, what is gone must not pile up.
    this.#showAndHide(serial - this.#depth + 1);
  }

  /** Sets every drawn entity to how it was at `timeMs`. */
  draw(timeMs: number): void {
    const newest = this.#serial;
    const oldest = Math.max(0, newest - this.#depth + 1);
    const timeOf = (serial: number): number => this.#timesMs[serial % this.#depth];
    let from = Math.max(oldest, newest - 1);
    while (from > oldest && timeOf(from) > timeMs) from--;
    const to = Math.min(newest, from + 1);
    const reachMs = Math.min(timeMs, timeOf(newest) + EXTRAPOLATION_MAX_MS) - timeOf(from);
    const fraction = timeOf(to) > timeOf(from)
      ? Math.max(0, reachMs / (timeOf(to) - timeOf(from)))
      : 1;
    this.#showAndHide(fraction < 1 ? from : to);
    for (const track of this.#interpolated) {
      const last = track.goneAt - 1;
      if (track.shown) {
        blend(
          track,
          Math.min(from, last) % this.#depth,
          Math.min(to, last) % this.#depth,
          fraction,
        );
      }
    }
  }

  #showAndHide(reached: number): void {
    for (const track of this.#pending) {
      // The viewer's own entities are not kept waiting.
      const due = track.replica.own ? this.#serial : Math.max(0, reached);
      if (track.goneAt <= due) {
        this.#out.delete(track.drawn);
        this.#interpolated.delete(track);
        this.#pending.delete(track);
      } else if (track.bornAt <= due && !track.shown) {
        track.shown = true;
        this.#out.add(track.drawn);
        if (track.goneAt === Infinity) this.#pending.delete(track);
      }
    }
  }
}

function blend(
  { replica, cells, boxes, drawn }: Track,
  from: number,
  to: number,
  fraction: number,
): void {
  const { kind: { width, placed, axes }, columns } = replica;
  // Across a teleport there is nothing between the two.
  if (cells[(from + 1) * width - 1] !== cells[(to + 1) * width - 1]) {
    from = to = fraction < 1 ? from : to;
  }
  const a = from * width, b = to * width;
  if (placed) {
    drawn.x = cells[a] + (cells[b] - cells[a]) * fraction;
    drawn.y = cells[a + 1] + (cells[b + 1] - cells[a + 1]) * fraction;
    if (axes === 3) drawn.z = cells[a + 2] + (cells[b + 2] - cells[a + 2]) * fraction;
  }
  for (let index = axes; index < columns.length; index++) {
    const { name, scalar, offset } = columns[index];
    drawn[name] = scalar
      ? scalar.toValue(blendCell(scalar, cells[a + offset], cells[b + offset], fraction))
      : blendValue(columns[index], boxes[from][offset], boxes[to][offset], fraction);
  }
}
