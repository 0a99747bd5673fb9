import type { Clock } from "../../wire/clock.ts";
import { closeWithError, type Connection } from "../../wire/protocol/connection.ts";
import { withWholeBody } from "../net/body.ts";
import { refusalCodeOf, refusalResponse } from "../net/responses.ts";
import type { Logger } from "../base/log.ts";
import { type Peer, peerReader, type PeerRules, streamSource } from "../net/peer.ts";
import { refusalFor } from "../base/refusals.ts";
import type { Handlers, Receiver } from "../net/transport.ts";
import { type PolicyChoice, preflight, protect, share } from "./headers.ts";
import { MeteredSocket } from "./metered_socket.ts";
import { checkHost, foreignOrigin, originKindOf, type OriginRules } from "./origins.ts";
import type { Quotas } from "./quotas.ts";
import type { TrafficCounters } from "../metrics/traffic.ts";
import type { SendBudget } from "./send_budget.ts";

export interface GatewayOptions extends PeerRules, PolicyChoice {
  readonly origins: OriginRules;

  readonly quotas: Quotas;
  readonly traffic: TrafficCounters;
  readonly sendBudget: SendBudget;
  readonly clock: Clock;
  readonly log: Logger;
}

/** What serves those whom the gateway lets through. */
export interface Upstream {
  /** The request's body has all arrived, and is within its limit. */
  request(request: Request, peer: Peer): Promise<Response>;
  socket(connection: Connection, peer: Peer, url: URL): Receiver;
  /** Whether a request is for one of a page's files, of which a game may load thousands at once. */
  isFile(request: Request): boolean;
}

/** Puts every request and socket, whatever its route, under the origin rules and the limits. */
export function gateway(rules: GatewayOptions, upstream: Upstream): Handlers {
  const { origins, quotas, traffic, clock, log } = rules;
  const peerOf = peerReader(rules);

  async function answer(request: Request, peer: Peer, foreign: boolean): Promise<Response> {
    const reads = request.method === "GET" || request.method === "HEAD";
    // Before the request is counted, or a foreign page could spend its user's rate limit.
    checkHost(peer, origins);
    if (foreign && !reads) throw foreignOrigin(peer);
    const usage = quotas.usageOf(peer.source);
    if (reads && upstream.isFile(request)) quotas.file(usage);
    else quotas.request(usage);
    if (reads) return await upstream.request(request, peer);
    return preflight(request) ??
      await upstream.request(await withWholeBody(request, quotas.limits, clock), peer);
  }

  return {
    stream: (remoteAddress) => quotas.stream(streamSource(remoteAddress, rules.trusted)),

    async request(request, head) {
      const peer = peerOf(head);
      const kind = originKindOf(peer, origins);
      const response = await answer(request, peer, kind === "foreign")
        .catch((error) => refusalResponse(refusalFor(error, log)));
      const code = refusalCodeOf(response);
      if (code !== undefined) traffic.refused(code);
      protect(response.headers, peer, origins, rules);
      if (kind === "allowed") share(response.headers, peer);
      return response;
    },

    // A browser cannot read a failed upgrade, so even these refusals come on the open socket.
    socket(connection, head) {
      const peer = peerOf(head);
      const usage = quotas.usageOf(peer.source);
      const socket = new MeteredSocket(connection, usage, clock, traffic, rules.sendBudget);
      try {
        checkHost(peer, origins);
        if (originKindOf(peer, origins) === "foreign") throw foreignOrigin(peer);
        quotas.request(usage);
        socket.serve(quotas.connection(usage), (it) => upstream.socket(it, peer, head.url));
      } catch (error) {
        closeWithError(socket, refusalFor(error, log));
      }
      return socket;
    },
  };
}
