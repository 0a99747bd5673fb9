import { defineGame } from "tickwire";
import { town } from "./schema.ts";

const REACH = 2;

export default defineGame(town, {
  seats: 32,
  standingRooms: ["main"],
  view: (_state, viewer) => ({ gold: viewer?.profile.gold ?? 0, skill: viewer?.profile.mu ?? 0 }),
  create(world) {
    world.spawn("gate", { x: 6 });
    world.spawn("ring", { x: -6 });
  },
  join(world, player, arrival) {
    world.spawn("hero", {}, { owner: player });
    if (arrival) world.emit("cameHome", { name: player.name, loot: Number(arrival.data) });
  },
  step(world) {
    const at = (place: "gate" | "ring"): number[] =>
      world.near("hero", world.all(place)[0], REACH).map(({ owner }) => owner!);
    // The gate opens every two seconds, so that friends have time to gather.
    if (world.tick % 40 === 0) {
      world.transfer(at("gate").slice(0, 4), { game: "dungeon", private: true });
    }
    const challengers = at("ring");
    for (const { id } of world.players) {
      if (challengers.includes(id)) world.transfer(id, { game: "dungeon", queue: "race" });
      else if (world.destinationOf(id)?.queue) world.cancelTransfer(id);
    }
  },
  transferFailed(world, { players, code, message }) {
    if (code === "cancelled") return;
    world.emit("turnedBack", { why: message.slice(0, 200) }, { to: players });
    for (const player of players) world.teleport(world.owned(player, "hero")[0], { x: 0, z: 0 });
  },
});
