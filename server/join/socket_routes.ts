import type { ClientSocket } from "./client_socket.ts";
import { joinOfWatchUrl, type JoinServices, readTarget, RoomJoin } from "./join_room.ts";
import type { RoomFeed } from "./room_feed.ts";

const QUEUE_PATH = /^\/queue\/([^/]+)\/([^/]+)$/;

/** Starts a socket on what its URL names: a room, a queue or the room list. Throws a `Refusal`. */
export function routeSocket(
  socket: ClientSocket,
  services: JoinServices,
  roomFeed: RoomFeed,
): void {
  const { url } = socket, { registry, queueWaits } = services;
  if (url.pathname === "/api/rooms") return roomFeed.add(socket);
  const [, name, queue] = QUEUE_PATH.exec(url.pathname) ?? [];
  if (name) {
    const game = registry.game(name);
    return socket.handshake((join) => queueWaits.join(socket, game, queue, join));
  }
  const target = readTarget(url, registry);
  const implied = target.route === "watch" ? joinOfWatchUrl(url) : undefined;
  socket.handshake((join) => new RoomJoin(socket, target, join, services).run(), implied);
}
