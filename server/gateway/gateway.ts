import type { Clock } from "../../wire/clock.ts";
import { type Connection, dismiss } from "../../wire/protocol/connection.ts";
import { withWholeBody } from "../net/body.ts";
import { refusalCodeOf, refusalResponse } from "../net/responses.ts";
import type { Logger } from "../base/log.ts";
import { type Peer, peerReader, type PeerRules, streamSource } from "../net/peer.ts";
import { refusalFor } from "../base/refusals.ts";
import type { Handlers, Inbox } from "../net/transport.ts";
import { preflight, protect, share } from "./headers.ts";
import { MeteredSocket } from "./metered_socket.ts";
import { checkHost, foreignOrigin, type OriginRules, standingOf } from "./origins.ts";
import type { Quotas } from "./quotas.ts";
import type { Tally } from "../metrics/traffic.ts";

export interface GateRules extends PeerRules {
  readonly origins: OriginRules;
  /** In place of the default content security policy; `false` for none. */
  readonly policy: string | false | undefined;
  readonly quotas: Quotas;
  readonly tally: Tally;
  readonly clock: Clock;
  readonly log: Logger;
}

/** What serves those whom the gate lets through. */
export interface Interior {
  /** The request's body has all arrived, and is within its limit. */
  request(request: Request, peer: Peer): Promise<Response>;
  socket(connection: Connection, peer: Peer, url: URL): Inbox;
}

/** Puts every request and socket, whatever its route, under the origin rules and the limits. */
export function gate(rules: GateRules, interior: Interior): Handlers {
  const { origins, quotas, tally, clock, log } = rules;
  const peerOf = peerReader(rules);

  async function answer(request: Request, peer: Peer, foreign: boolean): Promise<Response> {
    const reads = request.method === "GET" || request.method === "HEAD";
    // Before the request is counted, or a foreign page could spend its visitor's allowance.
    checkHost(peer, origins);
    if (foreign && !reads) throw foreignOrigin(peer);
    quotas.request(quotas.accountOf(peer.source));
    if (reads) return await interior.request(request, peer);
    return preflight(request) ??
      await interior.request(await withWholeBody(request, quotas.limits, clock), peer);
  }

  return {
    stream: (remoteAddress) => quotas.stream(streamSource(remoteAddress, rules.trusted)),

    async request(request, head) {
      const peer = peerOf(head);
      const standing = standingOf(peer, origins);
      const response = await answer(request, peer, standing === "foreign")
        .catch((error) => refusalResponse(refusalFor(error, log)));
      const code = refusalCodeOf(response);
      if (code !== undefined) tally.refused(code);
      protect(response.headers, peer, origins, rules.policy);
      if (standing === "allowed") share(response.headers, peer);
      return response;
    },

    // A browser cannot read a failed upgrade, so even these refusals come on the open socket.
    socket(connection, head) {
      const peer = peerOf(head);
      const account = quotas.accountOf(peer.source);
      const socket = new MeteredSocket(connection, account, clock, tally);
      try {
        checkHost(peer, origins);
        if (standingOf(peer, origins) === "foreign") throw foreignOrigin(peer);
        quotas.request(account);
        socket.serve(quotas.connection(account), (it) => interior.socket(it, peer, head.url));
      } catch (error) {
        dismiss(socket, refusalFor(error, log));
      }
      return socket;
    },
  };
}
