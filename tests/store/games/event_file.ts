import type { RoomEvent } from "tickwire/server";

/** Notes each event in the file that EVENTS names, a little late, as a database would. */
export async function onEvent(event: RoomEvent) {
  const path = Deno.env.get("EVENTS");
  await new Promise((resolve) => setTimeout(resolve, 20));
  if (path) Deno.writeTextFileSync(path, `${JSON.stringify(event)}\n`, { append: true });
}
