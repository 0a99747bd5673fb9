import type { Connection } from "../../wire/protocol/connection.ts";
import type { Route } from "../http/router.ts";
import type { Peer } from "../net/peer.ts";
import { restarting } from "../base/refusals.ts";
import type { Receiver } from "../net/transport.ts";
import { BackgroundRunner } from "./background.ts";
import { type LibraryServices, RecordingRepository } from "./repository.ts";
import { recordingRoutes } from "./routes.ts";
import { ReplaySession, type ScreeningServices } from "./replay_session.ts";

/** What a `GameSession` dials when its URL ends in `/replay` and its room is a recording's id. */
const SOCKET_PATH = /^\/replay\/play\/[^/]+\/([^/]+)$/;

/** All that a server does with recordings. */
export class Replays {
  readonly routes: readonly Route[];
  readonly #services: ScreeningServices;
  #closed = false;

  constructor(
    { admin, ...services }:
      & Omit<LibraryServices, "run">
      & Pick<ScreeningServices, "admin" | "limits">,
  ) {
    const background = new BackgroundRunner(services.clock);
    const repository = new RecordingRepository({ ...services, run: background.run });
    this.#services = {
      ...services,
      repository,
      admin,
      background,
      screenings: new Set(),
      opening: new Set(),
    };
    this.routes = recordingRoutes(repository, admin);
  }

  /** Takes a socket, if it is for a replay. */
  socket(connection: Connection, peer: Peer, url: URL): Receiver | undefined {
    const id = SOCKET_PATH.exec(url.pathname)?.[1];
    if (id === undefined) return undefined;
    const screening = new ReplaySession(connection, peer, id, this.#services);
    if (this.#closed) screening.refuse(restarting());
    return screening;
  }

  close(): void {
    this.#closed = true;
    for (const screening of this.#services.screenings) screening.refuse(restarting());
    this.#services.background.close();
  }
}
