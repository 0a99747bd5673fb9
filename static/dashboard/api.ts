import type {
  AccountData,
  AccountInfo,
  Inspection,
  Metrics,
  RecordingListing,
  RoomRow,
  SeatRow,
} from "../../wire/protocol/api_types.ts";
import { serverUrl } from "../dom.ts";

const TIMEOUT_MS = 10_000;

/** The server said no. */
export class Refused extends Error {
  constructor(readonly code: string, message: string) {
    super(message);
  }
}

/** Calls the server as its operator. The token travels in a header, and never in a URL. */
export class Api {
  readonly #token: string;

  constructor(token: string) {
    this.#token = token;
  }

  metrics(): Promise<Metrics> {
    return this.#call("/api/admin/metrics");
  }

  rooms(search: string): Promise<{ total: number; rooms: RoomRow[] }> {
    return this.#call(`/api/admin/rooms?${new URLSearchParams({ search })}`);
  }

  inspect(room: RoomRow): Promise<Inspection> {
    return this.#call(pathOf(room));
  }

  kick(
    room: RoomRow,
    { player, occupant, name }: SeatRow,
    reason: string | undefined,
  ): Promise<unknown> {
    return this.#call(`${pathOf(room)}/kick`, {
      instance: room.instance,
      player,
      occupant,
      name,
      reason,
    });
  }

  close(room: RoomRow): Promise<unknown> {
    return this.#call(`${pathOf(room)}/close`, { instance: room.instance });
  }

  findAccounts(search: string): Promise<{ accounts: AccountInfo[] }> {
    return this.#call(`/api/admin/accounts?${new URLSearchParams({ search })}`);
  }

  exportAccount(id: string): Promise<AccountData> {
    return this.#call(`/api/admin/accounts/${encodeURIComponent(id)}`);
  }

  actOnAccount(
    id: string,
    action: "kick" | "ban" | "unban" | "delete",
    body: object = {},
  ): Promise<unknown> {
    return this.#call(`/api/admin/accounts/${encodeURIComponent(id)}/${action}`, body);
  }

  recordings(): Promise<{ recordings: RecordingListing[] }> {
    return this.#call("/api/recordings");
  }

  async #call<Answer>(path: string, body?: object): Promise<Answer> {
    const response = await fetch(new URL(`.${path}`, serverUrl()), {
      ...body && { method: "POST", body: JSON.stringify(body) },
      headers: { authorization: `Bearer ${this.#token}` },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.ok) return response.json();
    const { code, message } = await response.json().catch(() => ({}));
    throw new Refused(code, message ?? `The server answered with ${response.status}`);
  }
}

function pathOf({ game, room }: RoomRow): string {
  return `/api/admin/rooms/${encodeURIComponent(game)}/${encodeURIComponent(room)}`;
}

/** Where a recording plays. That page finds the token in the tab's storage. */
export function replayUrl(game: string, id: string): string {
  return `replay.html?${new URLSearchParams({ game, id })}`;
}
