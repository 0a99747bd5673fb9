import { defineGame, type Game } from "../../arena/game/game.ts";
import type { RelayState } from "../../arena/room/backend.ts";
import {
  createSettings,
  type Creation,
  type OpenOptions,
  randomHex,
  roomOptions,
} from "../../arena/room/open_room.ts";
import { Room } from "../../arena/room/room.ts";
import type { HostKind } from "../../wire/protocol/api_types.ts";
import { defineSchema } from "../../wire/schema/schema.ts";
import { Relay, type RelayOptions } from "./relay.ts";

/** A game that the server relays and has no code for. Its rooms are always player-hosted. */
export interface RelayGame {
  /** The name in its schema. */
  name: string;
  /** How many may play in one room. */
  seats: number;
  /** Whether a guest takes over when the host is gone for good. */
  migration?: boolean;
}

const codeless = new WeakSet<Game>();

/** A game with a name, seats and nothing else, so that the rest of the server need not tell. */
export function relayOnlyGame({ name, seats, migration = false }: RelayGame): Game {
  const game = defineGame(defineSchema({ name, tickRate: 0 }), {
    seats,
    playerHosting: { migration },
  });
  codeless.add(game);
  return game;
}

/** Where a game's rooms may run. The first is where a match puts a player. */
export function hostKindsOf(game: Game): HostKind[] {
  if (codeless.has(game)) return ["player"];
  return game["~rules"].playerHosting ? ["server", "player"] : ["server"];
}

/**
 * Makes a room whose first player will host it. `schema` is the creator's fingerprint, which is all
 * that guests of a codeless game can be held to. Throws a `Refusal` for bad options.
 */
export function openRelay(
  game: Game,
  creation: Creation & { readonly schema?: string },
  options: OpenOptions & Pick<RelayOptions, "hostWaitMs" | "onStateChanged"> & {
    readonly state?: RelayState;
  },
  nowMs: number,
): Room<Relay> {
  const known = !codeless.has(game);
  if (known && !options.state) createSettings(game, creation, options.entropy);
  const rules = game["~rules"];
  const state = options.state ?? {
    instance: randomHex(options.entropy, 8),
    fingerprint: known ? game.schema["~layout"].fingerprint : creation.schema,
    hostPlayer: 0,
    term: 0,
    tick: 0,
    locked: false,
  };
  const migration = typeof rules.playerHosting === "object" &&
    rules.playerHosting.migration === true;
  const { commands } = game.schema["~layout"];
  const relay: RelayOptions = {
    ...options,
    game: game.schema.name,
    seats: game.seats,
    creation,
    migration,
    state,
    acceptCommand: known ? (name, data) => commands.require(name).accept(data, name) : undefined,
  };
  return new Room((listener) => new Relay(relay, listener), roomOptions(rules, options), nowMs);
}
