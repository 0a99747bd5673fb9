import type { Forward } from "../persistence/forwards.ts";
import { GUEST_PREFIX } from "../hooks/verdicts.ts";
import { accountsOf, type Game } from "../../arena/game/game.ts";
import type { JsonObject } from "../../wire/json.ts";
import type { Lobby } from "./lobby.ts";
import { enrol, type ProfileReader } from "../queues/enrol.ts";
import type { QueueClient } from "../queues/queue_client.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { Registry } from "../rooms/registry.ts";
import { creatorOf, type RoomOrder } from "../rooms/room_types.ts";
import type { SeatClaim } from "../../arena/room/roster.ts";
import type { SeatRequest } from "../../arena/room/room_types.ts";
import type { TransferOrder, TransferRouter, Waiter } from "../rooms/room_transfers.ts";
import { codeOfRoom } from "../../wire/protocol/room_code.ts";
import { hostKindsOf } from "../relay/open_relay.ts";
import { randomId } from "../base/secrets.ts";
import { readJoin } from "../../wire/protocol/client_messages.ts";
import { readOptions } from "../../arena/room/open_room.ts";
import { wantedBy } from "./matchmaker.ts";

/** Public rooms that one transfer tries before it makes another. */
const ROOMS_TRIED_MAX = 32;
const UNSUITABLE = ["full", "locked", "no_such_room", "room_closed", "room_failed"];

/** Finds the seats that transfers ask for: in a named room, a new one, a public one, or by a queue. */
export function transferRouter(
  registry: Registry,
  lobby: Lobby,
  queues: QueueClient,
  admission: { readonly readProfile: ProfileReader; current(account: string): Promise<string> },
): TransferRouter {
  async function inRoom(
    game: Game,
    { from, to }: TransferOrder,
    people: SeatRequest[],
  ): Promise<Forward[]> {
    const { name } = game.schema,
      { variation, private: hidden, options } = readJoin(to as JsonObject);
    // The rules vouch for them.
    const reserve = people.map((person) => ({ ...person, address: null }));
    const seatIn = async (id: string, order: Partial<RoomOrder>): Promise<Forward[]> =>
      (await lobby.order({ game: name, id, reserve, ...order })).map((token) => ({
        game: name,
        room: id,
        token,
      }));
    if (name === from.game && to.room === from.room) {
      throw new Refusal("bad_message", "They are in that room already");
    }
    if (to.room === undefined && !hidden) {
      const wanted = wantedBy(game, options) ?? {};
      const open = (await lobby.list()).filter((it) =>
        it.game === name && it.variation === variation && it.host === "server" &&
        it.freeSeats >= reserve.length &&
        (name !== from.game || it.room !== from.room)
      );
      for (
        const { room } of open.sort((a, b) => a.freeSeats - b.freeSeats).slice(0, ROOMS_TRIED_MAX)
      ) {
        try {
          return await seatIn(room, { wanted });
        } catch (error) {
          if (!(error instanceof Refusal && UNSUITABLE.includes(error.code))) throw error;
        }
      }
    }
    const id = to.room ?? randomId();
    const create = {
      id,
      variation,
      options: readOptions(game, options),
      private: hidden || codeOfRoom(id) !== undefined,
      host: "server",
      creator: creatorOf(people),
    } as const;
    return await seatIn(id, { create });
  }

  async function byQueue(
    game: Game,
    { id, to, sinceMs }: TransferOrder,
    people: SeatRequest[],
    waiter: Waiter,
  ): Promise<Forward[]> {
    const members = await enrol(
      game,
      { id, queue: to.queue!, options: to.options, sinceMs, people },
      admission.readProfile,
      registry.context,
    );
    let failed = false;
    // One member speaks for all, and a refusal of any takes the rest out.
    return await Promise.all(
      members.map((member, at) =>
        queues.wait(game, member, {
          ...waiter,
          wanted: () => !failed && waiter.wanted(),
          ...at > 0 && { progress() {} },
        })
      ),
    ).finally(() => failed = true);
  }

  async function reserve(order: TransferOrder, waiter: Waiter): Promise<Forward[]> {
    const game = registry.game(order.to.game ?? order.from.game);
    if (!hostKindsOf(game).includes("server")) {
      throw new Refusal("unsupported", `Only players host rooms of ${game.schema.name}`);
    }
    const arrival = { from: order.from, queue: null, data: order.to.data ?? null };
    const { slow } = registry.game(order.from.game).schema["~layout"];
    const people = await Promise.all(order.people.map(async (claim) => {
      // In a slow game, a guest's seat outlasts their signing up.
      const account = slow && claim.account
        ? await admission.current(claim.account)
        : claim.account;
      return { ...seatRequestFor(game, { ...claim, account }), arrival };
    }));
    return await (order.to.queue === undefined
      ? inRoom(game, order, people)
      : byQueue(game, order, people, waiter));
  }

  function unreserve(seats: readonly Forward[]): void {
    if (seats.length === 0) return;
    const [{ game, room: id }] = seats;
    lobby.order({ game, id, unreserve: seats.map(({ token }) => token) }).catch(() => {});
  }

  return { reserve, unreserve };
}

/** The same person, as another game would have known them. Throws a `Refusal` if it would not have them. */
export function seatRequestFor(
  game: Game,
  { name, nameFixed, data, account: own, guest: carried, addresses }: Readonly<SeatClaim>,
): SeatRequest {
  const policy = accountsOf(game), known = own ?? carried;
  const account = known?.startsWith(GUEST_PREFIX) && policy !== "guests" ? undefined : known;
  if (policy === "required" && account === undefined) {
    throw new Refusal(
      "account_required",
      `${game.schema.name} is only for people who have signed in`,
    );
  }
  const guest = account === undefined ? known : undefined;
  // With no `session`, two tabs of one browser cannot be taken for one person on the way.
  return { name, nameFixed, data, account, guest, address: addresses[0] ?? null, cookie: true };
}
