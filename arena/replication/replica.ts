import type { KindLayout } from "../../wire/schema/layout.ts";
import type { OwnFields } from "../../wire/protocol/own_fields.ts";
import type { Row } from "../../wire/schema/row.ts";

/** One entity that viewers may know of. What they last heard of it is in `Replicas`. */
export class Replica {
  readonly id: number;
  readonly kind: KindLayout;
  /** What its owner's connection was last told exactly. */
  own: OwnFields | undefined = undefined;
  /** The last broadcast in which it was teleported. */
  teleportedAt = 0;
  /** The last broadcast that went through its table's rows and found it. */
  foundAt = 0;
  /** The last broadcast that wrote the whole entity to the pool, and where it did. */
  enteredAt = 0;
  entryAt = 0;
  entryBits = 0;

  /** `index` is where it is in the arrays of `Replicas`, and `place` in its kind's `SentFields`. */
  constructor(public row: Row, readonly index: number, readonly place: number) {
    this.id = row.id;
    this.kind = row.kind;
  }
}
