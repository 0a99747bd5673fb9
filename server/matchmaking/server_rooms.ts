/**
 * Making rooms and reserving seats from server code.
 *
 * @module
 */
import { accountsOf, type Game } from "../../arena/game/game.ts";
import { readOptions } from "../../arena/room/open_room.ts";
import type { SeatRequest } from "../../arena/room/room_types.ts";
import { show } from "../../wire/errors.ts";
import { copyJson, isRecord, type Json, type JsonObject } from "../../wire/json.ts";
import { readJoin } from "../../wire/protocol/client_messages.ts";
import { codeOfRoom, newCodeRoom } from "../../wire/protocol/room_code.ts";
import { refuseUnknownKeys } from "../../wire/schema/codec.ts";
import { randomId } from "../base/secrets.ts";
import { checkAccountId } from "../hooks/verdicts.ts";
import { hostKindsOf } from "../relay/open_relay.ts";
import type { Lobby } from "./lobby.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import { ID_PATTERN } from "../../wire/schema/checks.ts";

/** Draws of a code, should the first ones be in use. */
const CODE_DRAWS = 3;

/** What `server.createRoom` takes. */
export interface CreateRoomOptions<Options = JsonObject> {
  /** Its id. An unguessable one by default. */
  id?: string;
  /** The game's options. */
  options?: Options;
  /** A number from 0 to 65535 that the game may read. */
  variation?: number;
  /** Keeps it out of lists and matches. */
  private?: boolean;
  /** Gives it a short code in place of an `id`, and makes it private. */
  code?: boolean;
}

/** Someone to reserve a seat for. */
export interface Invitee {
  /** With one, that account gets the seat by the room's id alone, as well as by the token. */
  account?: string;
  /** The name to play under. Without one, the client chooses. */
  name?: string;
  /** What the rules get as `player.data`. */
  data?: Json;
}

/** A reserved seat. Whoever has it can connect: `GameSession.connect(schema, { url, ...ticket })`. */
export interface SeatTicket {
  /** The room's id. */
  readonly room: string;
  /** The seat's secret. */
  readonly token: string;
}

/** A room, on whichever node it runs. */
export interface RoomHandle {
  /** Its id. */
  readonly id: string;
  /** Its short code, if it has one. */
  readonly code: string | undefined;
  /** Holds a seat for each for 60 s. Rejects with the `code` `full`, `locked` or `no_such_room`, having held none. */
  reserve(people: readonly Invitee[]): Promise<SeatTicket[]>;
}

export async function createRoom(
  lobby: Lobby,
  game: Game,
  asked: CreateRoomOptions = {},
): Promise<RoomHandle> {
  refuseUnknownKeys(asked, ["id", "options", "variation", "private", "code"], "createRoom");
  const { name } = game.schema;
  if (!hostKindsOf(game).includes("server")) {
    throw new RangeError(`Only players host rooms of ${name}`);
  }
  if (typeof (asked.code ?? false) !== "boolean") {
    throw new RangeError(
      `The server chooses a code, so code must be true or false, not ${show(asked.code)}`,
    );
  }
  if (asked.code && asked.id !== undefined) {
    throw new RangeError("A room has an id or a code, not both");
  }
  const { variation, private: hidden, options: given } = readJoin(asked as JsonObject);
  const options = readOptions(game, given);
  for (let draw = 1;; draw++) {
    const room = roomHandle(
      lobby,
      game,
      asked.id ?? (asked.code ? newCodeRoom(crypto) : randomId()),
    );
    const { id } = room;
    const create = {
      id,
      variation,
      options,
      private: hidden || room.code !== undefined,
      host: "server",
      byServer: true,
    } as const;
    try {
      await lobby.order({ game: name, id, create });
      return room;
    } catch (error) {
      const isTaken = error instanceof Refusal && error.code === "room_exists";
      if (!asked.code || !isTaken || draw === CODE_DRAWS) throw error;
    }
  }
}

export function roomHandle(lobby: Lobby, game: Game, id: string): RoomHandle {
  if (typeof id !== "string" || !ID_PATTERN.test(id)) {
    throw new RangeError(
      `A room id is 1 to 64 letters, digits, "_" or "-", but this is ${show(id)}`,
    );
  }
  return {
    id,
    code: codeOfRoom(id),
    async reserve(people) {
      const given: unknown = people;
      if (!Array.isArray(given) || !given.every(isRecord)) {
        throw new RangeError(
          `reserve takes a list such as [{ account, name }], not ${show(given)}`,
        );
      }
      const reserve = people.map((person) => seatRequestOf(game, person));
      const accounts = reserve.flatMap(({ account }) => account ?? []);
      const twice = accounts.find((account, at) => accounts.indexOf(account) < at);
      if (twice) {
        throw new RangeError(
          `An account has one seat in a room, but ${show(twice)} is given twice`,
        );
      }
      const tokens = await lobby.order({ game: game.schema.name, id, reserve });
      return tokens.map((token) => ({ room: id, token }));
    },
  };
}

function seatRequestOf(game: Game, person: Invitee): SeatRequest {
  refuseUnknownKeys(person, ["account", "name", "data"], "an invitee");
  const { account, name, data = null } = person;
  if (account === undefined && accountsOf(game) === "required") {
    throw new RangeError(`${game.schema.name} requires an account, so each invitee must have one`);
  }
  if (name !== undefined && typeof name !== "string") {
    throw new RangeError(`An invitee's name must be text, but is ${show(name)}`);
  }
  return {
    account: account === undefined ? undefined : checkAccountId(account),
    name,
    nameFixed: name !== undefined || undefined,
    data: copyJson(data, "data"),
    // The server vouches for them.
    address: null,
    cookie: true,
  };
}
