/**
 * The operator's API, as far as the page reads it. docs/operations.md lists the routes.
 *
 * @module
 */
import type { RecordingListing } from "../replay/api.ts";

export interface GameReading {
  readonly seats: number;
  readonly spectators: number;
  readonly overruns: number;
  readonly resyncs: number;
  readonly tickTime: { readonly counts: readonly number[]; readonly sumMs: number };
}

export interface Reading {
  readonly startedAtMs: number;
  readonly uptimeMs: number;
  readonly health: {
    readonly status: "ok" | "overloaded" | "degraded" | "stopping";
    readonly rooms: number;
    readonly connections: number;
    readonly store: { readonly lagMs: number };
  };
  readonly boundsMs: readonly number[];
  readonly games: readonly GameReading[];
  readonly traffic: { readonly bytesSent: number; readonly bytesReceived: number };
  readonly refusals: Readonly<Record<string, number>>;
  readonly process: {
    readonly cpuMs: number;
    readonly rssBytes: number;
    readonly heapBytes: number;
  };
}

export interface Room {
  readonly game: string;
  readonly room: string;
  readonly instance: string;
  readonly host: "server" | "player";
  readonly private: boolean;
  readonly players: number;
  readonly spectators: number;
  readonly seats: number;
  readonly tick: number;
  readonly busyMs: number;
  readonly overruns: number;
}

export interface Seat {
  readonly player: number;
  readonly name: string;
  readonly status: "connected" | "away" | "reserved" | "bot";
  readonly hosting: boolean;
  readonly addresses: readonly string[];
  readonly data: unknown;
}

export interface Inspection extends Room {
  readonly people: readonly Seat[];
  readonly world: {
    readonly options: unknown;
    readonly state: unknown;
    readonly entities: readonly { kind: string; count: number; first: unknown }[];
  } | null;
}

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

  metrics(): Promise<Reading> {
    return this.#call("/api/admin/metrics");
  }

  rooms(search: string): Promise<{ total: number; rooms: Room[] }> {
    return this.#call(`/api/admin/rooms?${new URLSearchParams({ search })}`);
  }

  inspect(room: Room): Promise<Inspection> {
    return this.#call(pathOf(room));
  }

  kick(room: Room, { player, name }: Seat, reason: string | undefined): Promise<unknown> {
    return this.#call(`${pathOf(room)}/kick`, { instance: room.instance, player, name, reason });
  }

  close(room: Room): Promise<unknown> {
    return this.#call(`${pathOf(room)}/close`, { instance: room.instance });
  }

  recordings(): Promise<{ recordings: RecordingListing[] }> {
    return this.#call("/api/recordings");
  }

  async #call<Answer>(path: string, body?: object): Promise<Answer> {
    const response = await fetch(path, {
      ...body && { method: "POST", body: JSON.stringify(body) },
      headers: { authorization: `Bearer ${this.#token}` },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.ok) return response.json();
    const { code, message } = await response.json().catch(() => ({}));
    throw new Refused(code, message ?? `The server answered with ${response.status}`);
  }
}

function pathOf({ game, room }: Room): string {
  return `/api/admin/rooms/${encodeURIComponent(game)}/${encodeURIComponent(room)}`;
}

/** Where a recording plays. That page finds the token in the tab's storage. */
export function replayUrl(game: string, id: string): string {
  return `replay.html?${new URLSearchParams({ game, id })}`;
}
