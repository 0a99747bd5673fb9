/**
 * The rules of a party. It is an ordinary room, so its code, its names and reconnection need none.
 *
 * @module
 */
import { defineGame, type Game } from "tickwire";
import { type Party, party, type PartyState } from "./shared.ts";

const game: Game<Party, PartyState, undefined> = defineGame(party, {
  seats: 4,
  // Skirmish wants both of these, and a transfer brings people as this room knew them.
  accounts: "guests",
  requireCookie: true,
  state: (): PartyState => ({ problem: null, lastMatch: null }),
  view: (state, _viewer, world) => ({
    ...state,
    searching: world.players.some((it) => world.destinationOf(it)),
    members: world.players.map(({ id, name, connected }) => ({ player: id, name, connected })),
  }),
  join(world, _player, arrival) {
    // A search is for those who were here when it began.
    for (const other of world.players) world.cancelTransfer(other);
    if (arrival?.from?.game !== "skirmish" || !arrival.data) return;
    const { team, wins } = arrival.data as { team: number; wins: number[] };
    world.state.lastMatch = [wins[team], wins[1 - team]];
  },
  transferFailed(world, { code, message }) {
    if (code !== "cancelled") world.state.problem = message;
  },
  actions: {
    search(world) {
      world.state.problem = null;
      if (!world.transfer(world.players, { game: "skirmish", queue: "teams" })) return "searching";
    },
    cancel: (world, player) => world.cancelTransfer(player),
  },
});

export default game;
