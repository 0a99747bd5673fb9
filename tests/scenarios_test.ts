/** The promises that multiplayer servers most often break, and the test that holds each. */
import { TRANSPORTS } from "./server/fixtures.ts";
import { assertEquals } from "./support/assert.ts";
import { testWith, until } from "./support/needs.ts";
import { RawClient, spawnServer } from "./support/server.ts";
import { silentSocket } from "./server/fixtures.ts";

const SEATS = "server/seats_test.ts";
const SOCKETS = "server/sockets_test.ts";
const REPLICATION = "netcode/replication_test.ts";
const INPUT = "netcode/input_test.ts";
const TIME = "netcode/time_test.ts";
const RETURN = "hosting/return_test.ts";

/** A test's file, and its name as it is written there, or enough of it. */
type Proof = [file: string, name: string];

const SCENARIOS: Record<string, Proof[]> = {
  "A rush on a room during slow authentication fills it exactly": [[
    SEATS,
    "40 joins at once for 4 seats seat exactly 4",
  ]],
  "Someone who never arrives leaves no body, seat or room": [[
    SEATS,
    "closing during authentication leaves nothing behind",
  ], [SEATS, "a match that is never taken up leaves nothing behind"]],
  "A resume that races the old socket's close gets the same seat, and alone steers it": [[
    SEATS,
    "resuming around the old socket's close keeps one seat",
  ], [SEATS, "a replaced socket can neither steer nor give up the seat"]],
  "Changing address gains no second seat and locks nobody out": [[
    SEATS,
    "a seat resumed elsewhere holds both addresses, then frees both",
  ]],
  "A kick cannot be undone by resuming": [[SEATS, "a kicked player's token is bad"]],
  "A room that closes as people join is wholly gone": [[
    SEATS,
    "a room closed under joins leaves no ghost, and frees its id",
  ]],
  "Only a trusted proxy says where a player is": [[
    SEATS,
    "20 players behind a trusted proxy each have an address",
  ], [SEATS, "a forwarded header from anyone else is ignored"]],
  "Names that clash at full length are told apart, in whole characters": [[
    SEATS,
    "two players named with 16 emoji get distinct whole names",
  ]],

  "What returns to sight is current, and appears in place": [[
    "netcode/interpolation_test.ts",
    "what changes while hidden comes back whole, with no glide from where it was",
  ], ["arena/sight_test.ts", "an entity that was hidden comes back whole, with no glide"]],
  "A latecomer to a changing world is never out of step": [[
    REPLICATION,
    "a late joiner's mirror equals its view on every tick",
  ]],
  "An action in flight cannot land on its target's replacement": [[
    REPLICATION,
    "an action for a removed id leaves its successor alone",
  ]],
  "No way into a room reveals a secret": [[
    REPLICATION,
    "no secret is sent on join, resume, resync or to a spectator",
  ]],
  "An action does not give away a hidden entity that it touches": [[
    REPLICATION,
    "a replicated action reaches only those who see all that it names",
  ]],
  "A reader who stalls harms nobody, and catches up whole": [[
    REPLICATION,
    "a client that stops reading costs little, and misses no creation",
  ]],
  "Steps smaller than the wire's precision add up": [[
    REPLICATION,
    "0.2 m/s at 60 Hz, with 1 cm on the wire, covers 2 m in 10 s",
  ]],

  "Sending input faster is no speed hack": [[
    INPUT,
    "no rate or burst of input beats the top speed",
  ]],
  "No input puts NaN or infinity in the world": [[
    INPUT,
    "a non-number is refused and a number out of range is clamped",
  ]],
  "A suspended client or hidden tab keeps its seat, and soon has control": [[
    TIME,
    "control returns within a second of",
  ]],
  "Corrections to two of a player's entities do not hide each other": [[
    "netcode/prediction_test.ts",
    "two bodies corrected on one tick both take their correction",
  ]],
  "A correction too old to replay is not skipped": [[
    TIME,
    "a correction older than the history resynchronises, and actions are answered",
  ]],
  "A good link costs no rollbacks": [[
    "netcode/rollback_test.ts",
    "a clean 40 ms link causes no rollbacks once the clock has settled",
  ]],
  "The time that ticks take does not slow their rate": [[
    "server/scheduler_test.ts",
    "timers that wake early cost no second sleep and no drift",
  ], [
    "arena/tick_test.ts",
    "late wake-ups add up to no drift, and sendEvery thins the broadcasts",
  ]],

  "A fault ends only the room or connection that it is in": [[
    SOCKETS,
    "a throwing game ends its room alone; a standing one restarts",
  ], [SOCKETS, "a bad message ends that connection alone"]],
  "A guest's garbage does not bring down a player host": [[
    "hosting/relay_test.ts",
    "an undecodable action costs the guest, not the host",
  ]],
  "Guests who waited for their host play on when it returns": [[
    RETURN,
    "a host returns from ${source} with secrets and timers",
  ]],
  "Each of a host's outages gets its full wait": [[
    RETURN,
    "the first outage's timer does not end the second",
  ]],
  "A client that answers nothing cannot hold up a shutdown": [[
    "scenarios_test.ts",
    "SIGTERM ends the process in spite of a silent client",
  ]],
};

/** Whether the name is in its file. The table above does not count. */
function exists([file, name]: Proof) {
  const source = Deno.readTextFileSync(new URL(file, import.meta.url));
  return source.replace(/^const SCENARIOS[^]*?^};/m, "").includes(name);
}

testWith("permissions", "every scenario's test exists", () => {
  assertEquals(Object.values(SCENARIOS).flat().filter((proof) => !exists(proof)), []);
  assertEquals(exists([SEATS, "a test that nobody wrote"]), false);
});

testWith("permissions", "SIGTERM ends the process in spite of a silent client", async () => {
  for (const transport of TRANSPORTS) {
    await using child = await spawnServer(["--transport", transport]);
    using silent = await silentSocket(child.url, "/watch/galaxy/main");
    using watcher = await RawClient.open(`${child.url}/watch/galaxy/main`);
    assertEquals([silent.status, (await watcher.first()).type], [101, "hello"]);
    child.kill("SIGTERM");
    assertEquals((await watcher.next("error")).code, "restarting");
    // The deadline is `closeMs`, 2 s. The rest is for a busy machine, and well short of `silenceMs`.
    await until(() => !child.running, `the process to exit on ${transport}`, 10_000);
    assertEquals(await child.exited, 0);
  }
});
