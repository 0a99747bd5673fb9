/** Whole conversations: a room among lying clients, and a session with a lying server. */
import { SessionError } from "tickwire/client";
import { simulate } from "tickwire/testing";
import { startSession } from "../../../client/session.ts";
import { VirtualClock } from "../../../testing/virtual_clock.ts";
import { assertEquals } from "../../support/assert.ts";
import type { Loose } from "../../support/server.ts";
import { Dice } from "../dice.ts";
import { fidget, GAMES, playedMatch } from "../game.ts";
import { clientMessage } from "../messages.ts";
import { assertFinite, attempt, type Target } from "../target.ts";

const FORMATS = ["plain", "compact"] as const;

/** Accepted if liars were cut off once at most. A fault in the room comes out of `match.wait`. */
export const room: Target = {
  share: 3000,
  allocationMb: 32,
  prepare: () => (dice) => {
    const game = dice.pick(GAMES);
    const match: Loose = simulate(game, { link: { roundTripMs: dice.pick([0, 80]) } });
    const join = (watch = false) => match.join({ format: dice.pick(FORMATS), watch });
    const honest = join();
    const liars = [join(), join(dice.oneIn(3))];
    let cutOff = 0;
    for (let turn = 0; turn < 24; turn++) {
      const at = dice.below(liars.length);
      const { status, token } = liars[at];
      if (status === "closed") {
        cutOff++;
        // Its token is bad if what it last said was that it was leaving.
        liars[at] = attempt(SessionError, () => match.join({ token })) ?? join();
      }
      const link = match.link(liars[at]);
      if (dice.oneIn(40)) link.drop();
      link.inject(clientMessage(game.schema["~layout"], match.world.tick, dice));
      if (dice.oneIn(4)) fidget(honest, dice);
      if (dice.oneIn(2)) match.wait(dice.below(60));
    }
    for (const liar of liars) liar.disconnect({ keepSeat: true });
    match.wait(200);
    for (const hero of match.world.all("hero")) assertFinite({ ...hero }, "hero");
    assertEquals([match.closed, honest.status, honest.stats.resyncs], [undefined, "connected", 0]);
    match.assertInSync();
    if (dice.oneIn(8)) match.assertDeterministic();
    return cutOff <= 1;
  },
};

/** Messages that a short, honest match does not have. */
const RARE = [
  { type: "error", code: "moved", url: "ws://recorded/play/sandbox/r", fatal: true, retry: true },
  { type: "error", code: "no_seat", message: "m", fatal: false },
  { type: "action_result", id: 1, ok: false, code: "no" },
  { type: "action", player: 0, name: "toss", data: {}, tick: 4 },
  { type: "host_changed", host: 1 },
  { type: "state_changed", state: { tosses: 1 }, removed: ["gone"] },
].map((it) => JSON.stringify(it));

function retime(text: string, dice: Dice) {
  const hello = JSON.parse(text);
  const [part, key] = dice.pick([[hello, "tick"], [hello, "timeMs"], [hello.schema, "tickRate"], [
    hello.schema,
    "sendEvery",
  ]]);
  part[key] = dice.damageValue(part[key]);
  return JSON.stringify(hello);
}

/** A player host can send its guests anything. Accepted if the session noticed nothing amiss. */
function lyingServer(format: typeof FORMATS[number]): Target {
  return {
    share: 12_000,
    allocationMb: 16,
    prepare() {
      const scripts = GAMES.map((game) => {
        const match = playedMatch(game, new Dice(1));
        return { game, script: match.link(match.sessions[format === "plain" ? 1 : 0]).received };
      });
      return (dice) => {
        const { game, script } = dice.pick(scripts);
        const clock = new VirtualClock();
        let server: Loose;
        let content = true;
        const session: Loose = startSession(dice.oneIn(3) ? "sandbox" : game.schema, {
          ...{ url: "ws://recorded", room: "r", storage: null, format, clock },
          dial(_, listener) {
            server = listener;
            return { send() {}, close() {} };
          },
        }, () => {});
        session.on("warning", () => content = false);
        server.open();
        const lieAt = dice.oneIn(4) ? 0 : dice.below(script.length);
        const told = script.slice(0, lieAt + 8);
        // One `hello` has hundreds of parts, and these few set the client's clock.
        const timed = lieAt === 0 && dice.oneIn(3);
        if (timed) told[0] = retime(told[0], dice);
        for (const [at, message] of told.entries()) {
          const lies = (at === lieAt && !timed) || (at > lieAt && dice.oneIn(4));
          const other = dice.oneIn(6) && dice.pick(dice.oneIn(2) ? RARE : script);
          server.message(lies ? dice.damageMessage(other || message) : message);
          if (format === "compact" || typeof message !== "string") clock.run(50);
          if (at >= lieAt && session.status === "connected") session.sample();
        }
        clock.run(300);
        if (session.status !== "connected") return false;
        for (const entity of session.entities.values()) assertFinite({ ...entity }, "entity");
        return content;
      };
    },
  };
}

export const plainSession = lyingServer("plain");
export const compactSession = lyingServer("compact");
