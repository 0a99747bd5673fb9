import { BitReader, malformed } from "../../wire/bits.ts";
import {
  InputSchedule,
  type Play,
  readPlay,
  roundedColumns,
  SingleFloats,
} from "../../wire/encoding/shared_section.ts";
import { ActionLog } from "../../wire/protocol/action_log.ts";
import type { Layout } from "../../wire/schema/layout.ts";
import type { Broadcast } from "../mirror/broadcast.ts";
import type { Mirror } from "../mirror/mirror.ts";
import type { ReplicatedEntity } from "../mirror/replicated_entity.ts";
import type { Pose } from "./predicted_body.ts";

/** Far more than any snapshot's. A player host can send anything. */
const ITEMS_MAX = 4096;
const PLAYERS_MAX = 1024;

/** Reads the shared section of each snapshot, whose layout is in wire/encoding/shared_section.ts. */
export class SharedReader {
  /** The entities of shared kinds that are in view, by id. */
  readonly replicas = new Map<number, ReplicatedEntity>();
  readonly inputs = new InputSchedule();
  /** Other players' actions for ticks that the server has yet to run. */
  readonly actions = new ActionLog<Required<Play>>();
  /** By id. An entity has none until the server has started afresh for this reader. */
  readonly #numbers = new Map<number, SingleFloats>();

  constructor(private readonly layout: Layout, { replicas }: Mirror) {
    this.#add(replicas);
  }

  /** `isNews` says whether someone else is to do other than was thought. Throws a `WireError`. */
  read({ tick, created, removed, shared }: Broadcast): { isNews: boolean; appliedAction: number } {
    for (const { replica: { id } } of removed) this.replicas.delete(id);
    this.#add(created);
    let isNews = this.actions.forget(tick).length > 0;
    if (!shared) {
      this.#numbers.clear();
      return { isNews, appliedAction: 0 };
    }
    const from = new BitReader(shared), appliedAction = from.unsigned();
    this.#readNumbers(from);
    for (let count = 0; from.flag(); isNews = true) {
      const [{ player, action, data }, ticksAhead] = readPlay(from, this.layout);
      if (player >= PLAYERS_MAX || ++count > ITEMS_MAX) {
        throw malformed("too many players or plays");
      }
      if (action) this.actions.add(tick + ticksAhead, { player, action, data });
      else this.inputs.set(player, tick + ticksAhead, data, tick);
    }
    return { isNews, appliedAction };
  }

  /** An entity's fields, with the exact numbers in place of the rounded ones. */
  poseOf(replica: ReplicatedEntity): Pose {
    const numbers = this.#numbers.get(replica.id)?.last, columns = roundedColumns(replica.kind);
    if (
      numbers?.length !== columns.reduce((count, { rotation }) => count + (rotation ? 4 : 1), 0) ||
      !numbers.every(Number.isFinite)
    ) return replica;
    const cells = [...replica.cells], boxes = [...replica.boxes];
    let at = 0;
    for (const { scalar, offset, path } of columns) {
      if (scalar) cells[offset] = scalar.toCell(numbers[at++], path);
      else {boxes[offset] = Object.freeze({
          x: numbers[at++],
          y: numbers[at++],
          z: numbers[at++],
          w: numbers[at++],
        });}
    }
    return { cells, boxes };
  }

  #add(replicas: Iterable<ReplicatedEntity>): void {
    for (const replica of replicas) if (replica.kind.shared) this.replicas.set(replica.id, replica);
  }

  #readNumbers(from: BitReader): void {
    const listed = new Set<number>();
    for (let id = 0; from.flag();) {
      listed.add(id += from.unsigned());
      const fresh = from.flag(), count = from.gamma(), known = this.#numbers.get(id);
      if (count > from.remaining) throw malformed("more numbers than bits");
      const follows = !fresh && known?.last.length === count,
        numbers = follows ? known : new SingleFloats(count);
      numbers.read(from);
      if (fresh) this.#numbers.set(id, numbers);
      else if (!follows) this.#numbers.delete(id);
    }
    for (const [id, numbers] of this.#numbers) {
      if (!this.replicas.has(id)) this.#numbers.delete(id);
      else if (!listed.has(id)) numbers.skip();
    }
  }
}
