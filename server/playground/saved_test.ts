import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import type { Game } from "../../arena/game/game.ts";
import { encodeRecording, type Runner } from "../../arena/replay/file.ts";
import type { Recording } from "../../arena/replay/recording.ts";
import { annotate, describeFinding } from "../../arena/replay/verify.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { PlaygroundMessage } from "../../wire/protocol/playground_types.ts";
import { excerpt } from "../replay/history.ts";
import { entryModuleOf } from "../store/build.ts";

/** How many ticks a saved test plays. */
const TICKS = 300;

/** One file that plays the ticks up to a moment again. Rejects with a `Refusal`. */
export async function testFor(
  game: Game,
  whole: Recording,
  { tick: wanted, runner }: { tick: number; runner: "deno" | "vitest" },
  run: Runner,
): Promise<PlaygroundMessage> {
  const [start] = whole.keyframes, { name } = game.schema;
  const tick = Math.max(start.tick + 1, Math.min(wanted, whole.head.lastTick));
  const part = await run(excerpt(game, whole, Math.max(start.tick, tick - TICKS), tick));
  const traced = await run(annotate(game, part));
  if (!("head" in traced)) {
    const why = `The rules no longer play those ticks as they were. ${describeFinding(traced)}`;
    throw new Refusal("room_failed", why);
  }
  const file = (await encodeRecording(traced, run)).toBase64();
  const module = entryModuleOf(game), isDeno = runner === "deno";
  const source = module?.protocol === "file:" ? basename(fileURLToPath(module)) : "game.ts";
  const place = module ? `Save this beside ${source}.` : "Make the import below find your game.";
  const text = `// ${place} It plays ticks ${
    part.keyframes[0].tick + 1
  } to ${tick} of a room again, and fails if
// the rules throw or any tick comes out otherwise. It holds that room's secrets and players' data.
import { Buffer } from "node:buffer";
import { assertRecording } from "tickwire/testing";
${isDeno ? "" : 'import { test } from "vitest";\n'}import game from ${
    JSON.stringify(`./${source}`)
  };

const RECORDING =
  "${file}";

${isDeno ? "Deno.test" : "test"}("${name} plays up to tick ${tick} as recorded", async () => {
  await assertRecording(game, Buffer.from(RECORDING, "base64"));
});
`;
  return { type: "test", name: `${name}_tick_${tick}${isDeno ? "_" : "."}test.ts`, text };
}
