import { createHash } from "node:crypto";
import type { Clock } from "../../wire/clock.ts";
import type { AuthContext } from "../matchmaking/lobby.ts";
import type { AuthResult } from "../hooks/verdicts.ts";

/** How long a client who was sent on has to arrive. */
const VALID_MS = 10_000;
/** Past this many the oldest go, and the hook is asked about their clients again. */
const KEPT_MAX = 10_000;
/** Headers that differ between two sockets of one client: the handshake's, and proxies' traces. */
const PER_SOCKET =
  /^(host|sec-websocket-key|x-forwarded-(host|port)|traceparent|cf-ray|x-(request|amzn-trace)-id)$/;

/**
 * Stands for all that `authenticate` is shown. The hook may tell people apart by any header, so
 * only a request that is the same in all the others may have the same answer.
 */
export function digestOf({ peer, game, room, auth, name }: AuthContext): string {
  const headers = [...peer.headers].filter(([header]) => !PER_SOCKET.test(header));
  const shown = JSON.stringify([game, room, auth, name, peer.address, headers]);
  return createHash("sha256").update(shown).digest("base64url");
}

/** What `authenticate` gave on other nodes for the clients they sent here. Each is good once. */
export class ForwardedAuth {
  /** By {@link digestOf}, oldest first. */
  readonly #kept = new Map<string, { readonly data: AuthResult; readonly untilMs: number }>();

  constructor(private readonly clock: Clock) {}

  keep(digest: string, data: AuthResult): void {
    this.#kept.delete(digest);
    this.#kept.set(digest, { data, untilMs: this.clock.now() + VALID_MS });
    this.#expire();
  }

  redeem(context: AuthContext): AuthResult | undefined {
    this.#expire();
    if (this.#kept.size === 0) return undefined;
    const digest = digestOf(context);
    const kept = this.#kept.get(digest);
    this.#kept.delete(digest);
    return kept?.data;
  }

  #expire(): void {
    const nowMs = this.clock.now();
    for (const [digest, { untilMs }] of this.#kept) {
      if (untilMs > nowMs && this.#kept.size <= KEPT_MAX) break;
      this.#kept.delete(digest);
    }
  }
}
