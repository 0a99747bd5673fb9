import { type Dial, GameSession, webSocketDial } from "tickwire/client";
import { clock } from "../clock.ts";
import type { Client, Ticket, Traffic } from "../driver.ts";
import { schema } from "./schema.ts";

/**
 * A real `GameSession`. One that is given the game's name in place of its schema sends just the
 * same, but does not predict, which leaves the load's core enough to spare.
 */
export async function connect({ url, workload, room, sampled, traffic }: Ticket): Promise<Client> {
  const session = await GameSession.connect<typeof schema>(sampled ? schema : schema.name, {
    url,
    room: `room${room}`,
    variation: room,
    dial: countingDial(traffic),
    clock,
    reconnectMs: 0,
  });
  if ((session.player === null) !== !!workload.spectators) {
    throw new Error(`A client got no seat: ${session.why}`);
  }
  session.on("disconnected", ({ reason }) => {
    if (!reason) return;
    console.error(`A client was disconnected: ${reason.message}`);
    Deno.exit(1);
  });
  return {
    get self() {
      return session.owned("player")[0]?.id.toString();
    },
    play: (stick, aim) => session.setInput({ ...stick, aim }),
    watch: (listener) =>
      session.on("update", ({ tick }) => {
        const entities = [...session.entities.values()];
        listener(tick, Object.fromEntries(entities.map(({ id, x, y, z }) => [id, [x, y, z]])));
      }),
    drop: () => session.disconnect({ keepSeat: true }),
  };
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
