import { isRecord } from "../../wire/json.ts";
import type { JoinMessage } from "../../wire/protocol/client_messages.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { mountedPage } from "../admin/dashboard_routes.ts";
import { restarting } from "../base/refusals.ts";
import { isLoopbackHost } from "../gateway/origins.ts";
import { type Admin, bearerOf } from "../http/admin_token.ts";
import type { RouteCall } from "../http/router.ts";
import type { ClientSocket } from "../join/client_socket.ts";
import type { Peer } from "../net/peer.ts";
import type { PageFolder } from "../page/page_folder.ts";
import type { Playground, PlaygroundServices } from "./playground.ts";

const MOUNT = "/playground";
export const PLAYGROUND_SOCKET = `${MOUNT}/socket`;
const TABS_MAX = 4;
/** A proxy that the server was not told of makes every visitor look local, and usually adds one of these. */
const PROXY_HEADER = /^(forwarded|via|x-real-ip|x-forwarded-.*)$/;

/** Decides who may use the playground. The rest of it is not even loaded until someone does. */
export class PlaygroundGate {
  readonly sockets = new Set<ClientSocket>();
  #playground: Promise<Playground> | undefined;
  #tabs = 0;

  /** With `"loopback"` access, this machine needs no token. */
  constructor(
    private readonly access: "loopback" | "token" | "closed",
    private readonly viewer: PageFolder,
    private readonly services: () => PlaygroundServices,
    private readonly admin: Admin,
  ) {}

  /** Serves the page, which holds no secret. Where a token is needed, it comes as a 401 and asks for one. */
  async answer(call: RouteCall): Promise<Response | undefined> {
    const { path, peer, request } = call;
    if (path !== MOUNT && !path.startsWith(`${MOUNT}/`)) return undefined;
    const needsToken = this.#needsToken(peer);
    const response = await mountedPage(this.viewer, MOUNT, "/playground/page.html", call);
    const asks = needsToken && path === `${MOUNT}/` && !this.admin.recognises(bearerOf(request));
    return asks && response.ok
      ? new Response(response.body, { status: 401, headers: response.headers })
      : response;
  }

  /** Rejects with a `Refusal`. */
  async join(socket: ClientSocket, { auth }: JoinMessage): Promise<void> {
    if (this.#needsToken(socket.peer)) {
      this.admin.require(isRecord(auth) ? auth.adminToken : undefined);
    }
    const playground = await (this.#playground ??= import("./playground.ts")
      .then(({ Playground }) => new Playground(this.services(), () => this.#tabs--)));
    if (this.#tabs >= TABS_MAX) {
      throw new Refusal("rate_limited", `The playground may be open in ${TABS_MAX} tabs at a time`);
    }
    socket.enter(playground, (connection) => {
      this.#tabs++;
      return playground.open(connection, socket.peer);
    });
  }

  close(): void {
    for (const socket of this.sockets) socket.refuse(restarting());
  }

  /** Throws a `Refusal` if not even the token would do. */
  #needsToken(peer: Peer): boolean {
    if (this.access === "closed") throw new Refusal("not_found", "The playground is turned off");
    if (this.access === "loopback" && isOwnBrowser(peer)) return false;
    if (this.admin.exists) return true;
    throw new Refusal("not_found", "The playground is closed here: set --admin-token");
  }
}

/** A page that `--allow-origin` lets play must not be able to read every secret too. */
function isOwnBrowser({ local, origin, headers }: Peer): boolean {
  return local && isLoopbackHost(new URL(origin).hostname) &&
    (headers.get("origin") ?? origin) === origin &&
    !headers.keys().some((name) => PROXY_HEADER.test(name));
}
