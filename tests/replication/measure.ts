/** The time that a move takes in a large state with many spectators. docs/replication.md has the figure. */
import { defineGame, defineSchema } from "tickwire";
import { openRoom } from "../../arena/room/open_room.ts";
import { quantile } from "../../bench/report/statistics.ts";

const game = defineGame(defineSchema({ name: "large", tickRate: 0, commands: { move: {} } }), {
  seats: 2,
  state: () => ({
    cells: Array.from({ length: 25_000 }, (_, id) => ({ id, owner: id % 7, name: `cell ${id}` })),
  }),
  view: (state) => state,
  commands: { move: ({ state, tick }) => void state.cells[tick].owner++ },
});
const room = openRoom(game, { id: "r", variation: 0 }, {
  entropy: (bytes) => crypto.getRandomValues(new Uint8Array(bytes)),
}, 0);
for (let count = 0; count < 62; count++) {
  room.admit({ send() {}, close() {}, backlog: 0 }, {
    format: "compact",
    revision: 2,
    watch: count >= 2,
    address: null,
    cookie: false,
  }, 0);
}
const timesMs = Array.from({ length: 100 }, (_, move) => {
  room.backend.command("move");
  const startMs = performance.now();
  room.advance(1000 * move);
  return performance.now() - startMs;
});
const megabytes = JSON.stringify(room.backend.worldState.state).length / 1e6;
console.log(
  `${megabytes.toFixed(2)} MB, 2 players and 60 spectators: a median of ${
    quantile(timesMs.slice(50), 0.5).toFixed(1)
  } ms a move`,
);
