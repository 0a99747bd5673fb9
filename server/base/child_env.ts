/**
 * Variables to give a child process on top of this one's. A process that may run only `deno` is
 * refused any child whose loader could be steered, so `LD_LIBRARY_PATH` and its kin are emptied.
 */
export function childEnv(): Record<string, string> {
  if (Deno.permissions.querySync({ name: "run" }).state === "granted") return {};
  const steering = Object.keys(Deno.env.toObject()).filter((name) => /^(DY)?LD_/i.test(name));
  return Object.fromEntries(steering.map((name) => [name, ""]));
}
