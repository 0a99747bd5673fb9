import { useEffect, useState } from "react";
import type { RoomListing } from "../../wire/protocol/api_types.ts";
import type { SessionError } from "../errors.ts";
import { watchRooms, type WatchRoomsOptions } from "../lobby_queries.ts";

/** A page of the room list, as a component has it. */
export interface UseRoomsResult {
  /** Absent until the first answer. */
  readonly rooms: readonly RoomListing[] | undefined;
  /** What to give as `after` for the next page, or `null` on the last. */
  readonly next: string | null;
  /** Why the list cannot be had just now. The last rooms stay meanwhile. */
  readonly error: SessionError | undefined;
}

const LOADING: UseRoomsResult = { rooms: undefined, next: null, error: undefined };

/** Follows a page of the public rooms. */
export function useRooms(options: Omit<WatchRoomsOptions, "onError">): UseRoomsResult {
  const key = JSON.stringify({ ...options, clock: undefined });
  const [shown, setShown] = useState({ key, view: LOADING });
  useEffect(() => {
    let view = LOADING, stop = (): void => {};
    const show = (changes: Partial<UseRoomsResult>): void =>
      setShown({ key, view: view = { ...view, ...changes } });
    // StrictMode's first effect is undone at once, and need not open a socket.
    const timer = setTimeout(() =>
      stop = watchRooms(
        { ...options, onError: (error) => show({ error }) },
        (page) => show({ ...page, error: undefined }),
      )
    );
    return () => {
      clearTimeout(timer);
      stop();
    };
  }, [key]);
  return shown.key === key ? shown.view : LOADING;
}
