import type { Schema } from "tickwire";
import { type Dial, GameSession, webSocketDial } from "tickwire/client";
import { bodiesOf } from "../agreement.ts";
import { inTurn, publicPart } from "../games/card_table.ts";
import { clock } from "../clock.ts";
import type { Client, Ticket, Traffic } from "../driver.ts";
import { connectLightly } from "./light_client.ts";
import { cardSchema, schema } from "./schema.ts";

/**
 * A real `GameSession`. One that is given the game's name in place of its schema sends just the
 * same, but does not predict, which leaves the load's core enough to spare.
 */
export async function connect(ticket: Ticket): Promise<Client> {
  if (ticket.workload.cards) return await sitAtTable(ticket);
  if (ticket.workload.light && !ticket.sampled) return await connectLightly(ticket);
  const session = await open(schema, ticket);
  return {
    get self() {
      return session.owned("player")[0]?.id.toString();
    },
    play(stick, aim) {
      session.setInput({ ...stick, aim });
      if (ticket.seat === 0) ticket.traffic.roundTripsMs.push(session.stats.roundTripMs);
    },
    watch: (listener) =>
      session.on("update", ({ tick }) => listener(tick, bodiesOf(session.entities))),
    drop: () => session.disconnect({ keepSeat: true }),
  };
}

async function sitAtTable(ticket: Ticket): Promise<Client> {
  const session = await open(cardSchema, ticket);
  return {
    self: undefined,
    play: inTurn(ticket.seat, async (place) => {
      const startMs = performance.now();
      await session.act("play", { place });
      ticket.traffic.roundTripsMs.push(performance.now() - startMs);
    }),
    watch: (listener) =>
      session.on("update", ({ state }) => listener(state.turn, publicPart(state))),
    drop: () => session.disconnect({ keepSeat: true }),
  };
}

async function open<S extends Schema>(
  schema: S,
  { url, workload, room, sampled, traffic }: Ticket,
): Promise<GameSession<S>> {
  const session = await GameSession.connect<S>(sampled ? schema : schema.name, {
    url,
    room: `room${room}`,
    variation: room,
    dial: countingDial(traffic),
    clock,
    reconnectMs: 0,
    // On a busy machine a large world could otherwise still be arriving when it is checked.
    loadWaitMs: 60_000,
  });
  if ((session.player === null) !== !!workload.spectators) {
    throw new Error(`A client got no seat: ${session.why}`);
  }
  (session as GameSession).on("disconnected", ({ reason }) => {
    if (!reason) return;
    console.error(`A client was disconnected: ${reason.message}`);
    Deno.exit(1);
  });
  return session;
}

function countingDial(traffic: Traffic): Dial {
  return (url, listener, cookie) => {
    const message = (data: string | Uint8Array): void => {
      traffic.bytesDown += data.length;
      listener.message(data);
    };
    const socket = webSocketDial(url, { ...listener, message }, cookie);
    const send = (data: string | Uint8Array): void => {
      traffic.messagesUp++;
      socket.send(data);
    };
    return { ...socket, send };
  };
}
