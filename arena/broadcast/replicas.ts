import type { Row } from "../../wire/row.ts";
import type { Stage } from "../stage.ts";
import { pool, Replica } from "./replica.ts";

/** The replica of a row, which has one from the first broadcast after it spawned. */
export function replicaOf(row: Row): Replica {
  return row.replica as Replica;
}

/** A room's replicas: the part of a broadcast that is done once, however many are watching. */
export class Replicas {
  /** Counts broadcasts. */
  serial = 0;
  /** The last broadcast in which an entity came or went. */
  membersChangedAt = 0;
  /** Gives each pass of an audience over the replicas marks of its own. */
  nextMark = 0;
  readonly #byId = new Map<number, Replica>();

  get(id: number): Replica | undefined {
    return this.#byId.get(id);
  }

  /** Starts a broadcast: encodes every entity's update into the pool. */
  update({ entities, layout }: Stage): void {
    const serial = ++this.serial;
    const reckon = layout.tickRate > 0;
    let alive = 0;
    pool.reset();
    for (const { rows } of entities.tables) {
      alive += rows.length;
      for (let i = 0; i < rows.length; i++) {
        const replica = replicaOf(rows[i]) ?? this.#adopt(rows[i]);
        replica.aliveAt = serial;
        replica.update(reckon);
      }
    }
    if (alive === this.#byId.size) return;
    this.membersChangedAt = serial;
    for (const replica of this.#byId.values()) {
      if (replica.aliveAt !== serial) this.#byId.delete(replica.id);
    }
  }

  #adopt(row: Row): Replica {
    // After a rollback an entity that viewers know can be in a new row.
    let replica = this.#byId.get(row.id);
    if (!replica) {
      this.#byId.set(row.id, replica = new Replica(row));
      this.membersChangedAt = this.serial;
    }
    replica.row = row;
    return row.replica = replica;
  }
}
