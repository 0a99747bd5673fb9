/**
 * `deno task recordings`: lists, exports and verifies recordings, with no server and no sockets.
 *
 * @module
 */
import { existsSync } from "node:fs";

import type { Game } from "../arena/game/game.ts";
import { decodeRecording, RECORDING_EXTENSION } from "../arena/replay/file.ts";
import type { Recording } from "../arena/replay/recording.ts";
import { describeFinding, verify } from "../arena/replay/verify.ts";
import { createLogger } from "../server/base/log.ts";
import { StartError } from "../server/base/start_error.ts";
import { systemClock } from "../server/base/time.ts";
import { type OpenRecording, RecordingRepository } from "../server/replay/repository.ts";
import { buildOf, isBuildOf } from "../server/store/build.ts";
import { storePath } from "../server/store/sqlite/open_store.ts";
import { SqliteStore } from "../server/store/sqlite/sqlite_store.ts";
import { show } from "../wire/errors.ts";
import { Refusal } from "../wire/protocol/connection.ts";
import { FormatError } from "../wire/storage/envelope.ts";
import { describeFlags, parseCommandLine, UsageError } from "./command_line.ts";
import { dataFolder, loadGames } from "./game_modules.ts";
import { complete } from "../arena/sim/work.ts";
import { fromShell, typedPath } from "../server/base/environment.ts";

const HELP = `Usage: deno task recordings COMMAND [flags] [game.ts ...]

  list            List the recordings in the store
  export ID       Write one to a file
  verify FILE|ID  Play one again under the present rules, and report the first divergence

${describeFlags("recordings")}

Game modules are given as they are to start. Exits with 1 on a failure, 2 on a bad flag, and 3 if
a recording diverges.`;

const LISTED_MAX = 10_000;
const DIVERGED = 3;

/** A failure whose message says all. */
class CommandError extends Error {}

/** Runs the command, and gives its exit code. `defaults` are the games if `args` name none. */
export async function runRecordings(
  args: readonly string[],
  defaults: readonly URL[],
): Promise<number> {
  try {
    // A folder that is named outright comes before a NATS that only the environment names.
    const has = (flag: string): boolean => args.some((it) => it.split("=")[0].startsWith(flag));
    const env = (name: string): string | undefined =>
      has("--data") && !has("--nats") ? undefined : Deno.env.get(name);
    const { help, settings: flags, words: [verb, ...rest] } = parseCommandLine(
      args,
      env,
      "recordings",
    );
    if (help) {
      console.log(HELP);
      return 0;
    }
    if (!["list", "export", "verify"].includes(verb)) {
      const given = verb === undefined ? "" : `, not ${show(verb)}`;
      throw new UsageError(`Say list, export or verify${given}: see recordings --help`);
    }
    const target = verb === "list" ? "" : rest.shift();
    if (target === undefined) throw new UsageError(`Say which recording to ${verb}: see list`);
    const { games } = await loadGames(rest.length > 0 ? rest.map(typedPath) : defaults);
    if (verb === "verify" && (/[./\\]/.test(target) || existsSync(typedPath(target)))) {
      return check(games, await readFile(target));
    }
    const log = createLogger();
    const store = flags.nats
      ? await (await import("../server/store/nats/open_nats.ts")).openNatsStore(flags.nats, log)
      : openToRead(dataFolder(flags.data));
    try {
      const repository = new RecordingRepository(store, games, complete, {
        clock: systemClock,
        log,
      });
      if (verb === "list") return await list(repository, flags.json ?? false);
      const opened = await repository.open(target, true);
      noteParts(opened);
      if (verb === "verify") return check(games, opened.recording);
      return await exportFile(repository, opened, target, flags.out);
    } finally {
      await store.close();
    }
  } catch (error) {
    const plain = [UsageError, CommandError, StartError, Refusal, FormatError];
    if (!plain.some((type) => error instanceof type)) throw error;
    console.error((error as Error).message);
    return error instanceof UsageError ? 2 : 1;
  }
}

/** It takes no lock and writes nothing, so the server may be running. */
function openToRead(folder: string): SqliteStore {
  const path = storePath(folder);
  if (!existsSync(path)) {
    throw new CommandError(`There is no store at ${path}. Name the server's folder with --data`);
  }
  try {
    return new SqliteStore(path, { readOnly: true });
  } catch (error) {
    throw new CommandError(`Cannot open the store ${path}: ${(error as Error).message}`);
  }
}

async function list(repository: RecordingRepository, asJson: boolean): Promise<number> {
  const recordings = await repository.list(true, LISTED_MAX);
  const rows = [
    ["ID", "GAME", "ROOM", "ROOM IS", "ROOM MADE (UTC)", "LENGTH", "TICKS", "PUBLISHED"],
    ...recordings.map((it) => [
      it.id,
      it.game,
      it.room,
      it.phase,
      new Date(it.startedAtMs).toISOString().slice(0, 19).replace("T", " "),
      showDuration(it.durationMs),
      String(it.ticks),
      it.published ? "yes" : "no",
    ]),
  ];
  const widths = rows[0].map((_, at) => Math.max(...rows.map((row) => row[at].length)));
  const lines = rows.map((row) => row.map((it, at) => it.padEnd(widths[at])).join("  ").trimEnd());
  if (asJson) console.log(JSON.stringify({ recordings }));
  else console.log(recordings.length > 0 ? lines.join("\n") : "There are no recordings yet.");
  return 0;
}

function noteParts({ room: { instance }, parts }: OpenRecording): void {
  if (parts === 1) return;
  console.error(
    `The room's history is in ${parts} parts, as its code changed or its disk failed. ` +
      `They are ${instance}-p1 to ${instance}-p${parts}, and ${instance} alone is the last.`,
  );
}

async function exportFile(
  repository: RecordingRepository,
  opened: OpenRecording,
  id: string,
  out: string | undefined,
): Promise<number> {
  const { game, recording } = opened;
  const name = out ?? `${game.schema.name}-${id}${RECORDING_EXTENSION}`;
  const path = fromShell(name);
  const { bytes, finding } = await repository.file(opened, true);
  // It holds the match's secrets, as the store does.
  await Deno.writeFile(path, bytes, { mode: 0o600, createNew: !out }).catch((error) => {
    const exists = error instanceof Deno.errors.AlreadyExists;
    throw new CommandError(
      `Cannot write ${path}: ${exists ? "it exists. Name a file with --out" : error.message}`,
    );
  });
  const why = finding
    ? `The match does not play the same again. ${describeFinding(finding)}`
    : codeChange(game, recording);
  if (why) {
    console.error(`${why}\nSo the file can be checked at its checkpoints, not at each tick.`);
  }
  console.log(`Wrote ${path}: ${summary(recording)}, ${bytes.length} bytes`);
  return 0;
}

async function readFile(path: string): Promise<Recording> {
  try {
    return await decodeRecording(await Deno.readFile(typedPath(path)));
  } catch (error) {
    const absent = error instanceof Deno.errors.NotFound;
    throw new CommandError(
      `Cannot read ${path}: ${absent ? "there is no such file" : (error as Error).message}`,
    );
  }
}

function check(games: readonly Game[], recording: Recording): number {
  const { head, keyframes, trace } = recording;
  const game = games.find(({ schema }) => schema.name === head.game);
  if (!game) {
    throw new CommandError(`The recording is of ${show(head.game)}: name that game's module too`);
  }
  const changed = codeChange(game, recording);
  if (changed) console.log(changed);
  const finding = complete(verify(game, recording));
  if (finding) {
    console.log(describeFinding(finding));
    if (finding.error instanceof Error) console.log(finding.error.stack);
    if (isBuildOf(game, head.build)) {
      console.log("The code is the same, so look for chance or memory from outside the world.");
    }
    return DIVERGED;
  }
  const checkedTick = trace ? head.lastTick : keyframes.at(-1)!.tick;
  const evidence = trace ? "every tick" : `its ${keyframes.length - 1} later checkpoints`;
  if (checkedTick === keyframes[0].tick) {
    throw new CommandError(
      `Ran ${summary(recording)}, but it has no later checkpoint to agree with`,
    );
  }
  console.log(`Verified ${summary(recording)}: it agrees at ${evidence}, to tick ${checkedTick}.`);
  return 0;
}

function codeChange(game: Game, { head: { build } }: Recording): string | undefined {
  if (build === null || isBuildOf(game, build)) return undefined;
  return `The game's code has changed since this was recorded (build ${build}, now ${
    buildOf(game)
  }).`;
}

function summary({ head, keyframes: [start] }: Recording): string {
  const length = showDuration(head.lastTimeMs - start.timeMs);
  return `${head.lastTick - start.tick} ticks (${length}) of ${head.game}`;
}

function showDuration(durationMs: number): string {
  const seconds = Math.round(durationMs / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
