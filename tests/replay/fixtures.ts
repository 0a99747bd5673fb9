import type { Game } from "tickwire";
import type { ConnectOptions, Dial } from "tickwire/client";
import { decodeRecording } from "../../arena/replay/file.ts";
import { Playback } from "../../arena/replay/playback.ts";
import { startSession } from "../../client/session.ts";
import { BackgroundRunner } from "../../server/base/background.ts";
import { VirtualClock } from "../../testing/virtual_clock.ts";
import type { Loose } from "../support/server.ts";
import { LIMITS } from "../../server/base/limits.ts";
import { REPLAY_DUTY } from "../../server/replay/replays.ts";
import { Watchdog } from "../../server/base/watchdog.ts";
import { simulate } from "tickwire/testing";
import { coinsGame } from "../fixtures/recording-v1/game.ts";

/** Half a minute of two runners, with every kind of journal entry. */
export function playCoins(game = coinsGame()) {
  const match = simulate(game, { seed: 7 });
  const [ada, bo] = [match.join({ name: "Ada", data: { account: "a-1" } as never }), match.join()];
  for (let tick = 0; tick < 300; tick++) {
    ada.setInput({ moveX: tick % 40 < 20 ? 1 : -1, aim: tick / 50 });
    if (tick === 50) ada.act("say", { text: "héllo" });
    if (tick === 120) match.command("bonus", { coins: 5 });
    if (tick === 250) bo.disconnect();
    match.step();
  }
  return { match, ada };
}

/** An ordinary session that watches a recording. */
export async function watch(game: Game, file: Uint8Array): Promise<Loose> {
  const recording = await decodeRecording(file);
  const clock = new VirtualClock();
  const background = new BackgroundRunner(clock, new Watchdog(LIMITS.ruleMs), REPLAY_DUTY);
  const it: Loose = { wait: (ms: number) => clock.run(ms, () => false), recording };
  const dial: Dial = (_url, listener) => {
    const send = (data: string | Uint8Array) => {
      if (typeof data === "string" && data.includes('"playback"')) it.status = JSON.parse(data);
      const copy = data.slice();
      clock.after(0, () => listener.message(copy));
    };
    const viewing = { format: "plain", otherCode: false } as const;
    const playback = new Playback(
      game,
      recording,
      { send, close() {}, backlog: 0 },
      viewing,
      clock.now(),
    );
    it.send = (data: string) => {
      playback.receive(data, clock.now());
      background.add(playback);
    };
    clock.after(0, listener.open);
    return { send: it.send, close() {} };
  };
  const options: ConnectOptions = {
    url: "ws://replay",
    room: "r",
    role: "watch",
    format: "plain",
    dial,
    clock,
  };
  it.session = startSession(game.schema, options, () => {});
  it.control = (control: object) => {
    it.send(JSON.stringify({ type: "playback", ...control }));
    it.wait(100);
  };
  it.wait(10);
  return it;
}
