import { ValueError } from "../../wire/errors.ts";
import type { JsonObject } from "../../wire/json.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { refuseUnknownKeys } from "../../wire/schema/codec.ts";
import { Arena, type ArenaOptions } from "../arena.ts";
import { type AnyRules, type Game, graceOf } from "../game/game.ts";
import type { RoomSettings } from "../save/checkpoint.ts";
import { KEY_WORDS } from "../sim/random.ts";
import { Simulation } from "../sim/simulation.ts";
import type { BackendListener } from "./backend.ts";
import { Room } from "./room.ts";
import type { RoomOptions } from "./room_types.ts";

/** Gives unguessable bytes. It is all the randomness that the arena has. */
export type Entropy = (bytes: number) => Uint8Array;

/** What a room's creator chooses. */
export interface Creation {
  readonly id: string;
  readonly variation: number;
  readonly options?: JsonObject;
}

/** Grace, `seatsPerAddress` and the cookie are the game's own unless they are given here. */
export interface OpenOptions extends Omit<RoomOptions, "newToken">, ArenaOptions {
  readonly entropy: Entropy;
}

/** Random bytes as hex. 16 of them make a token. */
export function randomHex(entropy: Entropy, bytes: number): string {
  return Array.from(entropy(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Checks a creator's choices and draws the room's seeds. Throws a `Refusal` for bad options. */
export function createSettings(game: Game, creation: Creation, entropy: Entropy): RoomSettings {
  const options = readOptions(game, creation.options);
  const [levelSeed, ...key] = new Uint32Array(entropy(4 * (1 + KEY_WORDS)).slice().buffer);
  const { id, variation } = creation;
  return { id, instance: randomHex(entropy, 8), variation, options, levelSeed, key };
}

/** All of a game's options, as a room that was made with those given has them. Throws a `Refusal`. */
export function readOptions(game: Game, given: JsonObject | undefined): JsonObject {
  const codec = game.schema["~layout"].options;
  try {
    refuseUnknownKeys(given, codec.fields.map(({ name }) => name), "options");
    return codec.round(codec.accept(given, "options")) as JsonObject;
  } catch (error) {
    throw error instanceof ValueError ? new Refusal("bad_message", error.message) : error;
  }
}

/** Makes a room that runs its game here. Throws a `Refusal` if it cannot. */
export function openRoom(
  game: Game,
  creation: Creation,
  options: OpenOptions,
  nowMs: number,
): Room<Arena> {
  const settings = createSettings(game, creation, options.entropy);
  let simulation;
  try {
    simulation = new Simulation(game, settings);
  } catch (error) {
    options.onFault?.(error);
    throw couldNotStart();
  }
  return roomFor(simulation, options, nowMs);
}

export function couldNotStart(): Refusal {
  return new Refusal("room_failed", "The game hit an error, and the room could not start");
}

/** Puts a room around a simulation, new or restored. */
export function roomFor(
  simulation: Simulation,
  options: OpenOptions,
  nowMs: number,
): Room<Arena> {
  const open = (listener: BackendListener): Arena => new Arena(simulation, listener, options);
  const { layout, rules } = simulation.worldState;
  return new Room(open, roomOptions({ ...rules, graceMs: graceOf(layout, rules) }, options), nowMs);
}

/** A room's rules of entry: those given, and otherwise the game's own. */
export function roomOptions(rules: AnyRules, options: OpenOptions): RoomOptions {
  return {
    ...options,
    graceMs: options.graceMs ?? rules.graceMs,
    seatsPerAddress: options.seatsPerAddress ?? rules.seatsPerAddress,
    requireCookie: options.requireCookie ?? rules.requireCookie,
    botsHoldSeats: rules.bot !== undefined,
    newToken: () => randomHex(options.entropy, 16),
  };
}
