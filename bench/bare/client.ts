import { once } from "node:events";
import { HEARTBEAT_MS } from "../../client/connection/send_queue.ts";
import type { Client, Ticket } from "../driver.ts";

const message = new Uint8Array(16);

/** A socket that sends when a Tickwire client would, on a change or a heartbeat, and decodes nothing. */
export async function connect({ url, room, traffic }: Ticket): Promise<Client> {
  const socket = new WebSocket(`${url}/${room}`);
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }) => traffic.bytesDown += data.byteLength;
  await once(socket, "open");
  let held = "";
  let sentAtMs = -Infinity;
  return {
    self: undefined,
    play({ moveX, moveY, moveZ }, aim) {
      const input = `${moveX} ${moveY} ${moveZ} ${aim}`;
      if (input === held && performance.now() - sentAtMs < HEARTBEAT_MS) return;
      held = input;
      sentAtMs = performance.now();
      socket.send(message);
      traffic.messagesUp++;
    },
    watch() {
      throw new Error("The bare server has no state to decode");
    },
    drop: () => socket.close(),
  };
}
