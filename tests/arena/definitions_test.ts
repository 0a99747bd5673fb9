import { defineGame, defineSchema, t } from "tickwire";
import { simulate } from "tickwire/testing";
import { DefinitionError } from "../../wire/errors.ts";
import { assertThrows } from "../support/assert.ts";

const schema = (extra = {}) => defineSchema({ name: "g", tickRate: 10, ...extra });
const game = (extra = {}, parts = {}) => defineGame(schema(parts), { seats: 2, ...extra });

Deno.test("each mistake in a definition is named", () => {
  const mistakes: [() => unknown, string][] = [
    [() => schema({ name: "a b" }), "name must be 1 to 64"],
    [() => schema({ tickRate: 241 }), "tickRate must be a whole number from 0 to 240"],
    [() => schema({ sendEvery: 11 }), "sendEvery must be"],
    [() => schema({ entites: {} }), 'no "entites"'],
    [() => schema({ entities: { a: { hp: t.u8 } } }), "entities.a.hp must be a field"],
    [() => schema({ entities: { a: { id: t.u8() } } }), "entities.a.id is reserved"],
    [() => schema({ entities: { a: { x: t.f32() } } }), "t.position()"],
    [() => schema({ entities: { a: { s: t.string(1).default("ab") } } }), "a.s's default"],
    [() => schema({ input: { a: t.u8().secret() } }), "input.a uses .secret()"],
    [() => schema({ input: { constructor: t.u8() } }), "a name in input"],
    [() => schema({ move: { ghost() {} } }), 'no "ghost"'],
    [() => schema({ tickRate: 0, input: {} }), "turn-based"],
    [() => schema({ replicated: ["jump"] }), '"jump"'],
    [() => t.range(1, 1), "a maximum above"],
    [() => t.enum("a", "a"), "distinct"],
    [() => t.list(t.u8(), 0), "greatest length"],
    [() => game({ seats: -1 }), "seats must be"],
    [() => game({ async step() {} }), "step must not be async"],
    [() => game({}, { actions: { jump: {} } }), "actions.jump is missing"],
    [() => game({ actions: { jump: 1 } }, { actions: { jump: {} } }), "jump must be a function"],
    [() => game({ timers: { ring() {} } }), 'no "ring"'],
    [() => game({ bots: 1 }), "needs a bot function"],
    [() => game({ sight: { always: ["ghost"] } }), "sight.always"],
    [() => game({ lagCompensation: true, rollbackMs: 100 }), "choose"],
    [() => game({ state: () => ({ a: [new Map()] }) }), "state.a.0 must be JSON"],
  ];
  for (const [make, says] of mistakes) assertThrows(make, DefinitionError, says);
});

Deno.test("state that stops being JSON ends the room, with its path", () => {
  const loop: unknown[] = [];
  loop.push(loop);
  for (const [bad, says] of [[NaN, "state.a must"], [new Set(), "Set"], [loop, "circular"]]) {
    const match = simulate(defineGame(schema(), {
      seats: 1,
      state: () => ({ a: 0 as unknown }),
      step: (world) => void (world.tick === 3 && (world.state.a = bad)),
    }));
    match.join();
    assertThrows(() => match.step(260), Error, says as string);
  }
});
