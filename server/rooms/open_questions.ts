import type { RoomBackend } from "../../arena/room/backend.ts";
import type { Outcome } from "../../arena/save/journal.ts";
import type { Json, JsonObject } from "../../wire/json.ts";
import { Refusal } from "../../wire/protocol/connection.ts";

/** The commands of one room whose senders wait for an answer. The room's queue of commands bounds them. */
export class OpenQuestions {
  readonly #waiting = new Map<number, PromiseWithResolvers<Json>>();
  #asked = 0;

  /** Throws at once if the command cannot be taken. */
  ask(backend: RoomBackend, name: string, data: JsonObject): Promise<Json> {
    if (!backend.worldState) {
      throw new RangeError(`Cannot ask ${name} of a room that a player hosts`);
    }
    backend.command(name, data, ++this.#asked);
    const answer = Promise.withResolvers<Json>();
    this.#waiting.set(this.#asked, answer);
    return answer.promise;
  }

  /** A tick is final. */
  note({ answers }: Outcome): void {
    for (const answer of answers) {
      const waiter = this.#waiting.get(answer.question);
      this.#waiting.delete(answer.question);
      if ("value" in answer) waiter?.resolve(answer.value);
      else waiter?.reject(answer.error);
    }
  }

  /** The room has stopped here. */
  close(): void {
    for (const { reject } of this.#waiting.values()) reject(unanswered());
    this.#waiting.clear();
  }
}

export function unanswered(): Refusal {
  return new Refusal(
    "unanswered",
    "The room stopped or could not be stored, so the command may or may not have taken effect",
  );
}
