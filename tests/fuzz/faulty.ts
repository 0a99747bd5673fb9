/** Parsers with a planted fault each, to show that the harness finds them. */
import { WireError } from "../../wire/errors.ts";
import { attempt, type Target } from "./target.ts";

/** A count, then that many bytes. `onShort` is what it does when there are too few. */
function parser(onShort: (count: number) => unknown): Target {
  const parse = (bytes: Uint8Array) => {
    if (bytes[0] >= bytes.length && bytes[0] > 200) onShort(bytes[0]);
    if (!(bytes[0] < bytes.length)) throw new WireError("short", "Too few bytes");
    return true;
  };
  const valid = Uint8Array.of(3, 1, 2, 3);
  return {
    share: 1,
    prepare: () => (dice) => attempt(WireError, () => parse(dice.damageBytes(valid))) ?? false,
  };
}

export const TARGETS: Record<string, Target> = {
  sound: parser(() => {}),
  crash: parser((count) => [[0]][count][0]),
  heap: parser((count) => new Array(count * 10_000).fill(0.5)),
  buffer: parser((count) => new Uint8Array(count << 16)),
  death: parser(() => Deno.exit(3)),
  hang: parser((count) => {
    while (count > 0);
  }),
};
