/** Never run. `deno task check` fails if a type stops flowing, or a mistake stops being one. */
import { defineGame, defineSchema, shape, t } from "tickwire";
import type { DataOf, Level, Player, View, World } from "tickwire";
import { GameSession } from "tickwire/client";
import { simulate } from "tickwire/testing";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true
  : false;
/** `is<T>()(value)` compiles only if `value` is exactly a `T`, so `any` does not pass. */
declare function is<Wanted>(): <Got>(
  value: Got,
  ...ok: Same<Got, Wanted> extends true ? [] : [never]
) => void;

const schema = defineSchema({
  name: "types",
  tickRate: 30,
  entities: {
    hero: { ...t.position(), mana: t.u8().owner(), luck: t.u8().secret() },
    card: { suit: t.enum("red", "black"), marks: t.list(t.optional(t.string(4)), 3) },
  },
  input: { jump: t.bool() },
  actions: { say: { text: t.string(9) }, pass: {} },
  events: { won: { by: t.entity() } },
  timers: { ring: { times: t.u8() } },
  commands: { gift: { gold: t.u16() } },
  options: { mode: t.enum("duel", "melee") },
  view: shape<{ pot: number }>(),
  playerData: shape<{ rank: number }>(),
  level: (seed, { mode }) => ({ seed, mode }),
  move: {
    hero(body, input, { level, emit }) {
      is<number>()(body.mana);
      is<boolean>()(input.jump);
      is<"duel" | "melee">()(level.mode);
      // @ts-expect-error: a client predicts with `move`, and has no secrets.
      body.luck;
      // @ts-expect-error: the event has a field.
      emit("won");
    },
  },
});

const game = defineGame(schema, {
  seats: 2,
  state: () => ({ pot: 0, deck: ["a"] }),
  resource: {
    create: () => ({ heat: 1 }),
    save: ({ heat }) => Uint8Array.of(heat),
    load: ([heat]) => ({ heat }),
  },
  botMemory: () => ({ grudge: 0 }),
  view: (state) => ({ pot: state.pot }),
  sight: {
    visible: (_world, _viewer, other) =>
      other.kind === "hero" ? other.luck > 0 : other.suit === "red",
  },
  bot(view) {
    is<number>()(view.memory.grudge);
    is<number | undefined>()(view.all("hero")[0].mana);
    // @ts-expect-error: a bot gets the view, not the state.
    view.state.deck;
    return { jump: true };
  },
  join(world, player) {
    is<string[]>()(world.state.deck);
    is<number>()(world.resource.heat);
    is<"duel" | "melee">()(world.options.mode);
    is<number | undefined>()(player.data?.rank);
    is<number>()(world.spawn("hero", { luck: 1 }, { owner: player }).luck);
    is<readonly (string | null)[]>()(world.all("card")[0].marks);
    // @ts-expect-error: no such kind.
    world.spawn("ghost");
    // @ts-expect-error: no such choice.
    world.spawn("card", { suit: "green" });
    // @ts-expect-error: a card has no position.
    world.near("card", { x: 0, y: 0, z: 0 }, 1);
    // @ts-expect-error: the timer's data is a number.
    world.after(1, "ring", { times: "twice" });
    // @ts-expect-error: an owner never changes.
    world.all("hero")[0].owner = 1;
  },
  actions: { say: (_world, _player, { text }) => is<string>()(text), pass: () => "not_your_turn" },
  timers: { ring: (_world, { times }) => is<number>()(times) },
  commands: { gift: (_world, { gold }) => is<number>()(gold) },
});

// @ts-expect-error: the view must have the schema's shape.
defineGame(schema, { seats: 2, view: () => ({ pot: "full" }) });
// @ts-expect-error: each action needs its rule.
defineGame(schema, { seats: 2, actions: { pass() {} } });

const match = simulate(game, { options: { mode: "duel" } });
is<string[]>()(match.world.state.deck);
// @ts-expect-error: the command's data is a number.
match.command("gift", { gold: "lots" });

// A helper need name only the schema, whatever the game's state, resource and player data are.
function greet(world: World<typeof schema>, player: Player, level: Level<typeof schema>): void {
  const [hero] = world.owned(player, "hero");
  const won: DataOf<typeof schema, "events", "won"> = { by: hero.id };
  world.emit("won", won, { to: hero.owner });
  is<number>()(level.seed);
}
greet(match.world, match.world.players[0], match.world.level);
is<View<typeof schema>>()(match.join().state);

// @ts-expect-error: no such mode.
await GameSession.connect(schema, { url: "", options: { mode: "chess" } });
const session = await GameSession.connect(schema, { url: "" });
is<number>()(session.state.pot);
is<number | undefined>()(session.all("hero")[0].mana);
is<number>()(session.owned("hero")[0].mana);
session.act("pass");
session.onEvent("won", ({ by }) => is<number>()(by));
session.on("update", ({ state }) => is<number>()(state.pot));
for (const entity of session.sample().entities.values()) {
  if (entity.kind === "card") is<"red" | "black">()(entity.suit);
  else is<number>()(entity.x);
}
for await (const notice of session) if (notice.type === "event") is<number>()(notice.data.by);
// @ts-expect-error: secrets are absent, even for the owner.
session.owned("hero")[0].luck;
// @ts-expect-error: the mirror is read-only.
session.all("hero")[0].x = 1;
// @ts-expect-error: no such input.
session.setInput({ fly: true });
// @ts-expect-error: a command is not an action.
session.act("gift", { gold: 1 });
// @ts-expect-error: `is` itself can fail.
is<number>()(JSON.parse(""));
// @ts-expect-error: only a kind can have a `move`.
defineSchema({ name: "a", tickRate: 1, entities: { dot: t.position() }, move: { ghost() {} } });
