import { useCallback, useEffect, useRef, useState, useSyncExternalStore } from "react";
import { sameJson } from "../../wire/json.ts";
import type { QueueStatus } from "../../wire/protocol/sim_events.ts";
import type { Kind, Schema, SeenEntity } from "../../wire/schema/schema_types.ts";
import type { GameSession } from "../session.ts";

/** The state, or what `select` picks from it. The component renders again only when that changes, as JSON does. */
export function useGameState<
  Session extends Pick<GameSession, "state" | "status">,
  T = Session["state"],
>(
  session: Session,
  select?: (state: Session["state"]) => T,
): T {
  const last = useRef<{ state: unknown; select: unknown; value: T }>(undefined);
  const read = (): T => {
    const { state } = session, known = last.current;
    if (known && known.state === state && known.select === select) return known.value;
    const value = select ? select(state) : state as T;
    return (last.current = {
      state,
      select,
      value: known && sameJson(known.value, value) ? known.value : value,
    }).value;
  };
  return useSyncExternalStore(useUpdates(session), read, read);
}

/**
 * The entities of one kind. The component renders again when one comes or goes, or when one of
 * the `fields` that you name changes. They are the mirror's own objects, which change in place.
 */
export function useEntities<S extends Schema, K extends Kind<S>>(
  session: GameSession<S>,
  kind: K,
  fields: readonly (keyof SeenEntity<S, K>)[] = [],
): readonly SeenEntity<S, K>[] {
  const last = useRef<{ entities: readonly SeenEntity<S, K>[]; marks: unknown[] }>(undefined);
  const read = (): readonly SeenEntity<S, K>[] => {
    const entities = session.all(kind), known = last.current;
    const marks = entities.flatMap((entity) => [entity, ...fields.map((field) => entity[field])]);
    const isSame = known?.marks.length === marks.length &&
      marks.every((mark, at) => Object.is(mark, known.marks[at]));
    return (isSame ? known : last.current = { entities, marks }).entities;
  };
  return useSyncExternalStore(useUpdates(session), read, read);
}

/** A queue reports each second, so after this long it has stopped. */
const QUEUE_SILENCE_MS = 2500;

/** How the wait is going, while this session's party is in a queue. For a wait alone, see `useSession`. */
export function useQueue<S extends Schema>(session: GameSession<S>): QueueStatus | undefined {
  const [wait, setWait] = useState<{ session: unknown; status: QueueStatus }>();
  useEffect(() => (session as GameSession).on("queue", (status) => setWait({ session, status })), [
    session,
  ]);
  useEffect(() => {
    const timer = setTimeout(() => setWait(undefined), QUEUE_SILENCE_MS);
    return () => clearTimeout(timer);
  }, [wait]);
  return wait?.session === session ? wait.status : undefined;
}

function useUpdates(session: object): (listener: () => void) => () => void {
  return useCallback((listener) => (session as GameSession).on("update", listener), [session]);
}
