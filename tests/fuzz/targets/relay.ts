/** Both directions of the tunnel, through a whole server on a virtual clock. */
import { pack, unpack } from "../../../wire/storage/pack.ts";
import { Rig } from "../../hosting/rig.ts";
import { assertEquals } from "../../support/assert.ts";
import type { Loose } from "../../support/server.ts";
import type { Dice } from "../dice.ts";
import { fidget, sandbox } from "../game.ts";
import { clientMessage, FROM_HOST } from "../messages.ts";
import { damageSealed } from "../sealed.ts";
import type { Target } from "../target.ts";

const GAMES = [20, 0].map((rate) => sandbox(rate, { playerHosting: { migration: true } }));

function relayed(talk: (rig: Rig, dice: Dice) => Promise<boolean>): Target {
  return {
    share: 1000,
    allocationMb: 32,
    async prepare() {
      const run = async (game: Loose, during: (rig: Rig) => Promise<boolean>) => {
        const rig = new Rig(game);
        await rig.serve();
        try {
          const accepted = await during(rig);
          assertEquals(rig.errors, []);
          return accepted;
        } finally {
          await rig.finish(rig.server.close());
        }
      };
      // The first server loads its libraries, which no case should be charged for.
      await run(GAMES[0], () => Promise.resolve(true));
      return (dice) => run(dice.pick(GAMES), (rig) => talk(rig, dice));
    },
  };
}

/** Down the tunnel: whatever a guest sends, the host and another guest carry on. */
export const lyingGuest = relayed(async (rig, dice) => {
  const host = await rig.join({ host: "player" });
  const honest = await rig.join();
  const liar = await rig.raw({ format: dice.pick(["plain", "compact"]) });
  for (let turn = 0; turn < 12; turn++) {
    liar.link.inject(clientMessage(rig.game.schema["~layout"], host.session.tick, dice));
    if (dice.oneIn(3)) await rig.run(dice.below(60));
  }
  await rig.run();
  assertEquals(await rig.act(honest, "toss"), { ok: true });
  assertEquals([host.session.status, host.end, honest.hosts], ["connected", undefined, []]);
  return !liar.closed;
});

/** Up the tunnel: a host's real messages and made-up ones, damaged, and then its heir's start. */
export const lyingHost = relayed(async (rig, dice) => {
  const host = await rig.join({ host: "player" });
  const guests = [await rig.join(), await rig.join({ format: "plain" })];
  const pipe = host.link.up!;
  const push = pipe.push.bind(pipe);
  const damage = (item: Loose) =>
    item[0] === "send" && dice.oneIn(2)
      ? item.with(2, dice.damageMessage(item[2]))
      : item[0] === "checkpoint"
      ? item.with(1, damageSealed(item[1], dice))
      : dice.damageValue(item);
  pipe.push = (data) => {
    if (!(data instanceof Uint8Array) || !dice.oneIn(3)) return push(data);
    const items = unpack(data) as Loose[];
    if (dice.oneIn(4)) items.push(dice.pick(FROM_HOST.filter(([it]) => it !== "checkpoint")));
    const at = dice.below(items.length);
    push(dice.oneIn(10) ? dice.damageBytes(data) : pack(items.with(at, damage(items[at]))));
  };
  for (let turn = 0; turn < 5; turn++) {
    fidget(dice.pick(guests).session, dice);
    await rig.run(50);
  }
  host.session.disconnect();
  await rig.run(400);
  return guests.every(({ session }) => session.status === "connected");
});
