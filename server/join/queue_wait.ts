import type { Admission } from "../players/admission.ts";
import type { ClientSocket } from "./client_socket.ts";
import type { Game } from "../../arena/game/game.ts";
import type { HostedRoom } from "../rooms/hosted_room.ts";
import { type JoinMessage, requireSchema } from "../../wire/protocol/client_messages.ts";
import type { QueueClient } from "../queues/queue_client.ts";
import { type QueueMember, queueOf, type Standing } from "../queues/queue_types.ts";
import type { QueueStatus } from "../../wire/protocol/sim_events.ts";
import type { QueueTokens } from "../queues/queue_tokens.ts";
import { Refusal, sendEvent } from "../../wire/protocol/connection.ts";
import { type RoomContext, SERVER_HOLD_MS } from "../rooms/room_types.ts";
import { cookieNeeded, type SeatClaim } from "../../arena/room/roster.ts";
import { enrol } from "../queues/enrol.ts";
import { randomId } from "../base/secrets.ts";
import { restarting } from "../base/refusals.ts";
import { seatRequestFor } from "../matchmaking/transfer_router.ts";
import { within } from "../base/time.ts";
import type { JsonObject } from "../../wire/json.ts";

/** How often those who have arrived at a match hear that it still waits. */
const PROGRESS_MS = 1000;

/** A queue's match that has yet to start. */
interface Assembly {
  /** By token: who is here. */
  readonly sockets: Map<string, ClientSocket>;
  /** Gives nothing when all have come, or else, by token, their new places in the queue. */
  readonly outcome: PromiseWithResolvers<Map<string, QueueMember> | undefined>;
  ended: boolean;
}

/** Keeps sockets waiting: in a queue, and then at its match until everyone has arrived. */
export class QueueWaits {
  readonly #assemblies = new WeakMap<HostedRoom, Assembly>();
  /** The account of each socket that waits in a queue. */
  readonly #accounts = new Map<ClientSocket, string | undefined>();

  constructor(
    private readonly context: RoomContext,
    private readonly queues: QueueClient,
    private readonly tokens: QueueTokens,
    private readonly admission: Admission,
  ) {}

  /** Puts a client in a queue, or back in it, and sends it on to its match. Rejects with a `Refusal`. */
  async join(socket: ClientSocket, game: Game, queue: string, join: JoinMessage): Promise<void> {
    queueOf(game, queue);
    const { fingerprint, description } = game.schema["~layout"];
    requireSchema(join.schema, fingerprint, description);
    if (join.token !== undefined) {
      return await this.rejoin(socket, game, this.tokens.read(join.token, game.schema.name, queue));
    }
    const { request } = await this.admission.identify(game, socket.peer, {
      ...join,
      private: false,
      room: null,
      role: "match",
    });
    if (game["~rules"].requireCookie && !request.cookie) throw cookieNeeded();
    const enrolment = {
      id: randomId(),
      queue,
      options: join.options,
      sinceMs: this.context.dateMs(),
      people: [request],
    };
    const [member] = await enrol(game, enrolment, this.admission.readProfile, this.context);
    // A new match would take the profile from an unfinished one, which most games count as a loss.
    const unfinished = await this.admission.unfinishedMatch(request.account, game, queue);
    if (unfinished) return socket.transfer(unfinished);
    await this.#wait(socket, game, member);
  }

  /** Sends away an account's sockets that wait in a queue. */
  end(account: string, why: Refusal): void {
    for (const [socket, own] of this.#accounts) if (own === account) socket.refuse(why);
  }

  /** Gives a client back its place. */
  async rejoin(socket: ClientSocket, game: Game, member: QueueMember): Promise<void> {
    await this.admission.recheck(member.seat.account, () => socket.open, game);
    await this.#wait(socket, game, member);
  }

  /**
   * Resolves with true when a claim may take its seat. A queue's match has no `hello` for anyone until all
   * have arrived. If one never does, the room closes unplayed, and the rest go back to the queue as they were.
   * So does the latecomer, on arriving.
   */
  async assemble(
    socket: ClientSocket,
    room: HostedRoom,
    claim: Readonly<SeatClaim>,
  ): Promise<boolean> {
    const { queues = {} } = room.game["~rules"];
    // A deploy may have taken away the queue that they would go back to.
    if (room.status.players > 0 || !Object.hasOwn(queues, claim.arrival!.queue!)) return true;
    let assembly = this.#assemblies.get(room);
    if (!assembly) {
      this.#assemblies.set(
        room,
        assembly = { sockets: new Map(), outcome: Promise.withResolvers(), ended: false },
      );
    }
    if (!assembly.ended) {
      const isFirst = assembly.sockets.size === 0;
      assembly.sockets.get(claim.token)?.refuse(
        new Refusal("replaced", "The seat was resumed elsewhere"),
      );
      assembly.sockets.set(claim.token, socket);
      if (absentFrom(room, assembly).length === 0) end(assembly, undefined);
      else if (isFirst) this.#watch(room, assembly).catch(assembly.outcome.reject);
    }
    const members = await assembly.outcome.promise;
    if (!members) return true;

    if (socket.open) await this.#wait(socket, room.game, members.get(claim.token)!);
    return false;
  }

  async #wait(socket: ClientSocket, game: Game, member: QueueMember): Promise<void> {
    let token: string | undefined = this.tokens.issue(member);
    const progress = (status: QueueStatus): void => {
      if (token || socket.connection.backlog === 0) {
        sendEvent(socket.connection, { type: "queue", ...status, token });
      }
      token = undefined;
    };
    progress(this.queues.statusOf(game, member, member.partySize));
    this.#accounts.set(socket, member.seat.account);
    const seat = await this.queues.wait(game, member, {
      wanted: () => socket.open,
      present: () => true,
      progress,
    })
      .catch((error) => socket.open ? Promise.reject(error) : undefined).finally(() =>
        this.#accounts.delete(socket)
      );
    if (seat) socket.transfer(seat);
  }

  async #watch(room: HostedRoom, assembly: Assembly): Promise<void> {
    const { clock, limits, meters } = this.context;
    const { game } = room, queue = room.status.claims[0].arrival!.queue!;
    room.extendReservations(limits.arrivalMs + SERVER_HOLD_MS);
    for (const endMs = clock.now() + limits.arrivalMs; clock.now() < endMs;) {
      const waiting = absentFrom(room, assembly).length;
      for (const { token, queued } of room.status.claims) {
        const socket = assembly.sockets.get(token);
        const status = this.queues.statusOf(
          game,
          { queue, sinceMs: (queued as Standing).sinceMs },
          waiting,
        );
        if (socket?.open) {
          sendEvent(socket.connection, { type: "queue", ...status, phase: "found" });
        }
      }
      await within(clock, Math.min(PROGRESS_MS, endMs - clock.now()), assembly.outcome.promise);
      if (assembly.ended) return;
      // If it has only moved, they find it again with their tokens.
      if (room.gone) return assembly.outcome.reject(restarting());
      if (room.status.players > 0) return end(assembly, undefined);
    }
    meters.game(game.schema.name).queue(queue).noShows += absentFrom(room, assembly).length;
    const members = new Map<string, QueueMember>();
    for (const claims of Map.groupBy(room.status.claims, ({ queued }) => queued!.party).values()) {
      const party = randomId();
      for (const claim of claims) {
        const seat = { ...seatRequestFor(game, claim), address: null, arrival: claim.arrival };
        members.set(claim.token, {
          ...claim.queued as Standing,
          id: randomId(),
          game: game.schema.name,
          queue,
          party,
          partySize: claims.length,
          seat,
        });
      }
    }
    end(assembly, members);
    room.disband(
      new Map(
        members.entries().map((
          [token, member],
        ) => [token, { member: member as unknown as JsonObject }]),
      ),
    );
  }
}

function absentFrom(room: HostedRoom, { sockets }: Assembly): Readonly<SeatClaim>[] {
  return room.status.claims.filter(({ queued, token }) => queued && !sockets.get(token)?.open);
}

function end(assembly: Assembly, members: Map<string, QueueMember> | undefined): void {
  assembly.ended = true;
  assembly.outcome.resolve(members);
}
