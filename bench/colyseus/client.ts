import { Client as Sdk } from "@colyseus/sdk";
import { bodiesOf } from "../agreement.ts";
import { inTurn, publicPart, type Table } from "../games/card_table.ts";
import type { Client, Ticket } from "../driver.ts";
import type { Point } from "../games/simulation.ts";
import { unpackRotation } from "./rotation.ts";

interface State {
  readonly bodies: Map<string, Point & { turn?: number }>;
  readonly checkedTick: number | undefined;
}

const roomIds: string[] = [];

/** A room of the Colyseus SDK. It sends one input a step, which is what its prediction counts on. */
export async function connect(ticket: Ticket): Promise<Client> {
  const { url, workload, room: index, seat, sampled, traffic } = ticket;
  const sdk = new Sdk(url);
  const room = seat === 0
    ? await sdk.create("bench", { room: index, seat })
    : await sdk.joinById(roomIds[index], { seat });
  roomIds[index] = room.roomId;
  const { ws } = room.connection.transport as unknown as { ws: WebSocket };
  ws.addEventListener("message", ({ data }) => traffic.bytesDown += data.byteLength);
  ws.addEventListener("close", ({ code }) => {
    console.error(`A client was disconnected with code ${code}`);
    Deno.exit(1);
  });
  // Decoding for all would take more than a core, and so slow the server that is being measured.
  if (!sampled) room.serializer.setState = room.serializer.patch = () => [];
  const drop = (): void => room.connection.close();
  if (workload.cards) {
    const play = inTurn(seat, (place) => (traffic.messagesUp++, room.send(0, place)));
    return {
      self: undefined,
      play,
      watch: (listener) =>
        void room.onStateChange((table: Table) => listener(table.turn, publicPart(table))),
      drop,
    };
  }
  const input = room.input<Record<"moveX" | "moveY" | "moveZ" | "aim", number>>();
  return {
    self: workload.spectators ? undefined : String(workload.others + seat),
    play({ moveX, moveY, moveZ }, aim) {
      input.data.moveX = Math.round(moveX * 100);
      input.data.moveY = Math.round(moveY * 100);
      input.data.moveZ = Math.round(moveZ * 100);
      input.data.aim = aim;
      input.send();
      traffic.messagesUp++;
    },
    watch(listener) {
      let reported = false;
      room.onStateChange(({ checkedTick, bodies }: State) => {
        if (reported || !checkedTick) return;
        reported = true;
        listener(
          checkedTick,
          bodiesOf(
            [...bodies].map((
              [key, { x, y, z, turn }],
            ) => [key, { x, y, z, turn: turn ? unpackRotation(turn) : undefined }]),
          ),
        );
      });
    },
    drop,
  };
}
