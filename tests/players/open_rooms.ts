import { HostedRoom } from "../../server/rooms/hosted_room.ts";
import { assertEquals } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";

/** Watches every room that lets someone in, to check that no account is ever in two of them. */
export function watchOpenRooms() {
  const rooms = new Set<Loose>();
  const { admit } = HostedRoom.prototype;
  let latest: unknown;
  HostedRoom.prototype.admit = function (this: Loose, ...args) {
    latest = this.context;
    rooms.add(this);
    return admit.apply(this, args);
  };
  return {
    check() {
      // A killed process's rooms are never told that they have gone.
      const open = [...rooms].filter((room) => !room.gone && room.context === latest);
      const accounts = open.flatMap((room) =>
        room.status.backend.worldState.players.flatMap(({ account }: Loose) => account ?? [])
      );
      assertEquals(accounts, [...new Set(accounts)], "An account is in two rooms");
    },
    [Symbol.dispose]: () => void (HostedRoom.prototype.admit = admit),
  };
}
