import type { MatchNodes } from "../matchmaking/matchmaker.ts";
import { keyOf } from "../rooms/listing.ts";
import type { ClusterMember } from "./membership.ts";
import type { ClusterNode } from "./node.ts";

/** The rooms of every node, as a matchmaker needs them. */
export function matchNodes({ placement, ownedRooms, rpc }: ClusterNode): MatchNodes<ClusterMember> {
  return {
    async open(game, id, stored) {
      if (stored && await ownedRooms.ownerOf(keyOf(game.schema.name, id))) return false;
      return await placement.locate(game, id).catch(() => undefined) !== undefined;
    },
    async offers({ game, variation, wanted, applicant: { address, cookie, account } }) {
      const brief = { game, variation, wanted, applicant: { address, cookie, account } };
      // A silent node offers nothing.
      const asked = placement.serving(game).map((node) =>
        rpc.ask(node, "offer", brief).then((offer) => [{ ...offer, node }], () => [])
      );
      return (await Promise.all(asked)).flat();
    },
    choose: (game) => placement.choose(game),
    async reserve(batch, node) {
      const seats = await rpc.ask(node, "reserve", batch);
      placement.addLoad(node, seats?.behind.filter(Boolean).length ?? 0);
      return seats;
    },
  };
}
