/**
 * Rows, each by its `slot`, in a list that is meant to be emptied and reused. A search fills one
 * without fetching any row, and storing a number needs no write barrier.
 */
export class SlotList {
  length = 0;
  slots = new Int32Array(64);

  reset(): this {
    this.length = 0;
    return this;
  }

  push(slot: number): void {
    this.reserve(1)[this.length++] = slot;
  }

  /** Gives `slots`, with room for `count` more. */
  reserve(count: number): Int32Array {
    if (this.length + count <= this.slots.length) return this.slots;
    const slots = new Int32Array(2 * (this.length + count));
    slots.set(this.slots);
    return this.slots = slots;
  }
}
