/** Long work that can be put down after any step, so that a server's live rooms get their turn. */
export type Work<T> = Generator<void, T, void>;

/** Does work without a pause. */
export function complete<T>(work: Work<T>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}
