/** Tests that need permissions or a program, and report as ignored without them. */

/** Every need implies `"permissions"`. */
export type Need = "permissions" | Program;
export type Program = keyof typeof PROGRAMS;

const PROGRAMS = {
  "chromium": {
    setting: "CHROMIUM",
    // The headless shell comes first: it has no toolbar to draw, so a page opens in half the time.
    names: [
      "chromium-headless-shell",
      "chromium",
      "chromium-browser",
      "google-chrome",
      "google-chrome-stable",
    ],
  },
  "postgresql": { setting: "INITDB", names: ["initdb"] },
  "firefox-esr": { setting: "FIREFOX", names: ["firefox-esr", "firefox"] },
  "nginx": { setting: "NGINX", names: ["nginx"] },
  "git": { setting: "GIT", names: ["git"] },
  "npm": { setting: "NPM", names: ["npm"] },
  "openssl": { setting: "OPENSSL", names: ["openssl"] },
  "nats-server": { setting: "NATS_SERVER", names: ["nats-server"] },
};

/** Shorter than the server's idle limits, so that one of them cannot pass for what a test awaits. */
const WAIT_MS = 20_000;
/** For a program to start, and for all that a browser does. A busy machine takes many times longer. */
export const LONG_WAIT_MS = 180_000;
let waitMs = WAIT_MS;

const granted = (["read", "write", "net", "env", "run", "sys"] as const)
  .every((name) => Deno.permissions.querySync({ name }).state === "granted");

function isFile(path: string): boolean {
  try {
    return Deno.statSync(path).isFile;
  } catch {
    return false;
  }
}

/** Where Debian puts each version of PostgreSQL's own programs. */
const POSTGRES_FOLDERS = [18, 17, 16, 15, 14].map((version) =>
  `/usr/lib/postgresql/${version}/bin`
);

/** The path of a program, from its setting or else from PATH. */
export function findProgram(program: Program): string | undefined {
  const { setting, names } = PROGRAMS[program];
  const chosen = Deno.env.get(setting);
  if (chosen) return isFile(chosen) ? chosen : undefined;
  const [separator, suffix] = Deno.build.os === "windows" ? [";", ".exe"] : [":", ""];
  // Debian puts nats-server in /usr/sbin, which is not on an ordinary user's PATH.
  const folders = [
    ...(Deno.env.get("PATH") ?? "").split(separator),
    "/usr/sbin",
    ...POSTGRES_FOLDERS,
  ];
  return names.flatMap((name) => folders.map((it) => `${it}/${name}${suffix}`)).find(isFile);
}

/**
 * Like `Deno.test`, for a test with needs. In CI, a missing program fails the test instead.
 *
 * ```ts ignore
 * testWith("chromium", "the page draws", async () => {});
 * testWith(["chromium", "nats-server"], "the page follows a moved room", async () => {});
 * ```
 */
export function testWith(
  needs: Need | Need[],
  name: string,
  fn: (t: Deno.TestContext) => void | Promise<void>,
): void {
  if (!granted) {
    return Deno.test({ name: `${name} (needs permissions: deno task test)`, ignore: true, fn });
  }
  const missing = [needs].flat()
    .find((need): need is Program => need !== "permissions" && !findProgram(need));
  if (!missing) {
    const hasBrowser = [needs].flat().some((it) => it === "chromium" || it === "firefox-esr");
    return Deno.test({
      name,
      sanitizeOps: false,
      sanitizeResources: false,
      async fn(t) {
        waitMs = hasBrowser ? LONG_WAIT_MS : WAIT_MS;
        // Loading it blocks this thread, which a server that the test has started would take for an outage.
        if ([needs].flat().includes("chromium")) await import("playwright-core");
        await fn(t);
      },
    });
  }
  const advice = `needs ${missing}: apt install ${missing}, or set ${PROGRAMS[missing].setting}`;
  Deno.test({
    name: `${name} (${advice})`,
    ignore: Deno.env.get("CI") !== "true",
    fn() {
      throw new Error(`This test ${advice}`);
    },
  });
}

/** Polls until `probe` gives something truthy, and returns that. Throws at the deadline. */
export async function until<T>(
  probe: () => T | Promise<T>,
  what = String(probe),
  timeoutMs = waitMs,
): Promise<Exclude<NonNullable<T>, false>> {
  const deadlineMs = performance.now() + timeoutMs;
  for (let pauseMs = 1;; pauseMs = Math.min(2 * pauseMs, 25)) {
    const value = await probe();
    if (value) return value as Exclude<NonNullable<T>, false>;
    if (performance.now() > deadlineMs) throw new Error(`Waited ${timeoutMs} ms for ${what}`);
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

export function freePorts(count: number): number[] {
  const listeners = Array.from(
    { length: count },
    () => Deno.listen({ hostname: "127.0.0.1", port: 0 }),
  );
  const ports = listeners.map(({ addr }) => addr.port);
  for (const listener of listeners) listener.close();
  return ports;
}
