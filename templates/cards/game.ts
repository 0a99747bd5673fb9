/** The rules: five tricks, each taken by the highest card of the suit that was led. */
import { defineGame, type World } from "tickwire";
import { type Play, playable, schema, suitOf } from "./shared.ts";

const SEATS = 4, HAND_SIZE = 5;
const TURN_MS = 30_000;

const newState = () => ({
  playing: false,
  turn: null as number | null,
  trick: [] as Play[],
  hands: [] as number[][],
  tricks: Array<number>(SEATS).fill(0),
});
type Table = World<typeof schema, ReturnType<typeof newState>>;

function giveTurn(world: Table, player: number) {
  world.state.turn = player;
  world.after(TURN_MS, "timeUp", {}, { key: "turn" });
}

function play(world: Table, player: number, card: number) {
  const { state } = world;
  state.hands[player] = state.hands[player].filter((it) => it !== card);
  state.trick.push({ player, card });
  if (state.trick.length < SEATS) return giveTurn(world, (player + 1) % SEATS);
  state.turn = null;
  world.after(1200, "collect", {}, { key: "turn" });
}

export default defineGame(schema, {
  seats: SEATS,
  state: newState,
  // This is all that a player is sent, so no page can read another's hand.
  view: ({ playing, turn, trick, hands, tricks }, viewer, world) => ({
    playing,
    turn,
    trick,
    hand: viewer && hands[viewer.id] || [],
    seats: world.players.map(({ id, name }) => ({ player: id, name, tricks: tricks[id] })),
  }),
  listing: (_state, world) => ({ host: world.players.find(({ bot }) => !bot)?.name }),

  actions: {
    deal(world, player) {
      if (world.state.playing) return "playing";
      const deck = Array.from({ length: 52 }, (_, card) => card);
      const draw = () => deck.splice(Math.floor(world.random() * deck.length), 1)[0];
      const hands = world.players.map(() =>
        Array.from({ length: HAND_SIZE }, draw).sort((a, b) => a - b)
      );
      Object.assign(world.state, newState(), { playing: true, hands });
      world.lock();
      giveTurn(world, player.id);
    },
    play(world, player, { card }) {
      const { turn, hands, trick } = world.state;
      if (turn !== player.id) return "not_your_turn";
      if (!playable(hands[turn], trick).includes(card)) return "must_follow_suit";
      play(world, turn, card);
    },
  },

  timers: {
    timeUp(world) {
      const { turn, hands, trick } = world.state;
      play(world, turn!, playable(hands[turn!], trick)[0]);
    },
    collect(world) {
      const { state } = world, led = suitOf(state.trick[0].card);
      const [{ player }] = state.trick.filter(({ card }) => suitOf(card) === led).sort((a, b) =>
        b.card - a.card
      );
      state.tricks[player]++;
      state.trick = [];
      if (state.hands[player].length > 0) return giveTurn(world, player);
      state.playing = false;
      world.unlock();
      for (const it of world.players) {
        if (state.tricks[it.id] === Math.max(...state.tricks)) world.score("wins", it, 1);
      }
    },
  },

  // Bots hold the seats that nobody has taken, and see only what a person there would.
  bot({ state: { turn, hand, trick }, player, act }) {
    if (turn === player) act("play", { card: playable(hand, trick).at(-1)! });
  },
});
