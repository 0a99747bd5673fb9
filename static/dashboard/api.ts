import type {
  AccountData,
  AccountInfo,
  Inspection,
  Metrics,
  RecordingListing,
  RoomRow,
  SeatRow,
} from "../../wire/protocol/api_types.ts";
import { request } from "../request.ts";

/** Calls the server as its operator. */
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

  close(room: RoomRow, reason: string | undefined): Promise<unknown> {
    return this.#call(`${pathOf(room)}/close`, { instance: room.instance, reason });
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
    return (await request(path, { token: this.#token, body })).json();
  }
}

function pathOf({ game, room }: RoomRow): string {
  return `/api/admin/rooms/${encodeURIComponent(game)}/${encodeURIComponent(room)}`;
}

/** Where a recording plays. That page finds the token in the tab's storage. */
export function replayUrl(game: string, id: string): string {
  return `replay.html?${new URLSearchParams({ game, id })}`;
}
