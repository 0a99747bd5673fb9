/**
 * The playground's server half. Its clients are real sessions that run here, since only the server is
 * sure to have a game's `move`; the page is a remote control for them.
 *
 * @module
 */
import { accountsOf, type Game } from "../../arena/game/game.ts";
import { mapValues } from "../../wire/json.ts";
import type { Connection } from "../../wire/protocol/connection.ts";
import type { Catalog, GameForms } from "../../wire/protocol/playground_types.ts";
import { roomRow } from "../admin/inspection.ts";
import { ROOT } from "../base/installation.ts";
import type { SocketOwner } from "../join/client_socket.ts";
import type { Lobby } from "../matchmaking/lobby.ts";
import type { Peer } from "../net/peer.ts";
import type { Handlers } from "../net/transport.ts";
import { hostKindsOf } from "../relay/open_relay.ts";
import type { RecordingRepository } from "../replay/repository.ts";
import type { Registry } from "../rooms/registry.ts";
import { Tab } from "./tab.ts";

const ROOMS_LISTED = 50;
const RECORDINGS_LISTED = 50;

/** The parts of its server that the playground uses. */
export interface PlaygroundServices {
  readonly registry: Registry;
  readonly lobby: Lobby;
  readonly repository: RecordingRepository;
  /** Its clients come in here, as from a transport, and so meet every hook and limit. */
  readonly handlers: Handlers;
}

export class Playground implements SocketOwner<Tab> {
  constructor(readonly services: PlaygroundServices, private readonly onClosed: () => void) {}

  open(connection: Connection, peer: Peer): Tab {
    return new Tab(this.services, connection, peer, () => this.#catalog());
  }

  receive(tab: Tab, data: string | Uint8Array): void {
    tab.receive(data);
  }

  disconnect(tab: Tab): void {
    this.onClosed();
    tab.close();
  }

  async #catalog(): Promise<Catalog> {
    const { registry, repository } = this.services, { faults } = registry.context.meters;
    const games = registry.games.filter((game) => hostKindsOf(game).includes("server"));
    const rooms = games.flatMap((game) => [...registry.roomsOf(game)]).map(roomRow)
      .filter(({ host }) => host === "server").sort((a, b) => b.players - a.players);
    const ended = (await repository.store.list({ phase: "finished", limit: RECORDINGS_LISTED }))
      .filter(({ host, tick }) => host === "server" && tick > 0)
      .sort((a, b) => b.updatedAtMs - a.updatedAtMs);
    return {
      type: "catalog",
      games: games.map(formsOf),
      rooms: rooms.slice(0, ROOMS_LISTED),
      ended: ended.map(({ instance, game, room, tick }) => (
        { recording: instance, game, room, ticks: tick, failed: faults.has(instance) }
      )),
      runner: ROOT.href.includes("/node_modules/") ? "vitest" : "deno",
    };
  }
}

function formsOf(game: Game): GameForms {
  const { description: { name, tickRate, options, input, actions }, code } = game.schema["~layout"];
  return {
    ...{ name, tickRate, options, input, seats: game.seats, accounts: accountsOf(game) },
    actions: mapValues(actions, ({ fields }) => fields),
    commands: code.commands,
  };
}
