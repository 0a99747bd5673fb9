/**
 * What a host resumes from, and how a state that will not do is refused.
 *
 * @module
 */
import { decodeCheckpoint } from "../../arena/save/checkpoint_format.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { FormatError, seal, type StoredFormat, unseal } from "../../wire/storage/envelope.ts";
import { isRecord } from "../../wire/json.ts";

const FORMAT: StoredFormat = { noun: "host state", magic: "TWHS", version: 1 };

export function badHostState(why: string): Refusal {
  return new Refusal("bad_host_state", `Cannot resume from the saved state. ${why}`);
}

/** A checkpoint for the program to keep. `term` is the relay's count of changes of host. */
export function sealHostState(
  term: number,
  checkpoint: Uint8Array | undefined,
): Uint8Array | undefined {
  return checkpoint && seal(FORMAT, { term, checkpoint });
}

/** The checkpoint inside. Throws a `Refusal` if it is damaged or from before `termMin`. */
export function openHostState(bytes: Uint8Array, termMin: number): Uint8Array {
  let value;
  try {
    value = unseal(FORMAT, bytes).value;
  } catch (error) {
    throw error instanceof FormatError ? badHostState(error.message) : error;
  }
  const { term, checkpoint } = isRecord(value) ? value : {} as Record<string, unknown>;
  if (typeof term !== "number" || !(checkpoint instanceof Uint8Array)) {
    throw badHostState("The host state is damaged");
  }
  if (term < termMin) throw badHostState("It is out of date: another player has hosted since");
  return checkpoint;
}

/** The host's own checkpoint, unless the relay's is of a later tick of the same room. */
export function fresher(own: Uint8Array, relays: Uint8Array | undefined): Uint8Array {
  if (!relays) return own;
  try {
    const [mine, theirs] = [own, relays].map(decodeCheckpoint);
    const sameRoom = mine.settings.instance === theirs.settings.instance;
    return sameRoom && theirs.tick > mine.tick ? relays : own;
  } catch {
    return own; // If this is the damaged one, restoring it says how.
  }
}
