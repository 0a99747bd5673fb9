/** What the soaked server loads: the game, and a way to ask what survives a full collection. */
export { default } from "./game.ts";

const leaked: unknown[] = [];
const leaks = Deno.env.has("SOAK_LEAK");

/** With SOAK_LEAK it keeps 160 kB of each visitor, to show that the soak would notice. */
export function authenticate(): null {
  if (leaks) leaked.push(new Array(20_000).fill(0.5));
  return null;
}

Deno.addSignalListener("SIGUSR2", () => {
  const { gc } = globalThis as unknown as { gc(): void };
  gc();
  // The buffers that one collection finds dead are still counted until the next.
  gc();
  console.log(`Memory ${JSON.stringify(Deno.memoryUsage())}`);
});
