/** The actions of one frame, and what it takes to go back to just before them. */
export interface LoggedFrame<Action, Undo> {
  readonly frame: number;
  readonly actions: Action[];
  undo?: Undo;
}

/** Actions by frame. Its owner bounds it, by taking what is final with {@link forget}. */
export class ActionLog<Action, Undo = never> {
  /** By rising frame. */
  readonly #frames: LoggedFrame<Action, Undo>[] = [];

  get oldest(): LoggedFrame<Action, Undo> | undefined {
    return this.#frames[0];
  }

  /** The record of a frame, which starts out empty. */
  at(frame: number): LoggedFrame<Action, Undo> {
    let index = this.#frames.length;
    while (index > 0 && this.#frames[index - 1].frame >= frame) index--;
    if (this.#frames[index]?.frame !== frame) this.#frames.splice(index, 0, { frame, actions: [] });
    return this.#frames[index];
  }

  add(frame: number, action: Action): void {
    this.at(frame).actions.push(action);
  }

  /** The frames from `first` to `last`, both included. */
  range(first: number, last: number): LoggedFrame<Action, Undo>[] {
    return this.#frames.filter(({ frame }) => frame >= first && frame <= last);
  }

  /** Removes and returns the frames up to and including `last`. */
  forget(last: number): LoggedFrame<Action, Undo>[] {
    const kept = this.#frames.findIndex(({ frame }) => frame > last);
    return this.#frames.splice(0, kept < 0 ? this.#frames.length : kept);
  }
}
