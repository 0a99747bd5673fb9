/** What is read from disk or from another player's machine. */
import { deflateSync, inflateSync } from "node:zlib";
import { decodeCheckpoint } from "../../../arena/save/checkpoint_format.ts";
import { decodeFrames } from "../../../arena/save/journal_format.ts";
import { decodeRecording } from "../../../arena/replay/file.ts";
import { verify } from "../../../arena/replay/verify.ts";
import { openHostState, sealHostState } from "../../../client/host/saved_state.ts";
import { decodeEvent, decodeRecord, encodeRecord } from "../../../server/persistence/formats.ts";
import { Refusal } from "../../../wire/protocol/connection.ts";
import { FormatError, seal } from "../../../wire/storage/envelope.ts";
import { pack, unpack } from "../../../wire/storage/pack.ts";
import type { Loose } from "../../support/server.ts";
import { Dice } from "../dice.ts";
import { GAMES, playedMatch } from "../game.ts";
import { damageSealed, HEAD_BYTES, reseal } from "../sealed.ts";
import { attempt, type Target } from "../target.ts";
import { complete } from "../../../arena/sim/work.ts";

function recorded() {
  return Promise.all(GAMES.map(async (game) => {
    const file = await playedMatch(game, new Dice(1)).record();
    const { head, body }: Loose = unpack(file.subarray(HEAD_BYTES));
    return { game, file, head, body: unpack(new Uint8Array(inflateSync(body))) as Loose };
  }));
}

function sealedTarget(share: number, part: string, decode: (bytes: Uint8Array) => unknown): Target {
  return {
    share,
    async prepare() {
      const valid: Uint8Array[] = (await recorded()).flatMap(({ body }) => body[part]);
      return (dice) => !!attempt(FormatError, () => decode(damageSealed(dice.pick(valid), dice)));
    },
  };
}

export const checkpoints = sealedTarget(30_000, "checkpoints", decodeCheckpoint);
export const journals = sealedTarget(50_000, "journal", decodeFrames);

export const storeRecords: Target = {
  share: 30_000,
  prepare() {
    const claim = { player: 0, token: "t", name: "Ann", data: null, addresses: [], seated: true };
    const record = encodeRecord({ claims: [claim], lostTick: 0 });
    const event = seal({ noun: "event", magic: "TWEV", version: 1 }, { id: "e", tick: 4 });
    return (dice) =>
      !!attempt(
        FormatError,
        () =>
          dice.oneIn(2)
            ? decodeRecord(damageSealed(record, dice))
            : decodeEvent({ id: "e", bytes: damageSealed(event, dice) }),
      );
  },
};

export const hostStates: Target = {
  share: 10_000,
  prepare() {
    const valid = sealHostState(2, Uint8Array.of(1, 2, 3))!;
    return (dice) => !!attempt(Refusal, () => openHostState(damageSealed(valid, dice), 2));
  },
};

/** A file that opens is also run, which must end in a verdict and not a throw. */
export const recordings: Target = {
  share: 4000,
  allocationMb: 16,
  async prepare() {
    const valid = await recorded();
    return async (dice) => {
      const { game, file, ...parts } = dice.pick(valid);
      let { head, body } = parts;
      const part = dice.pick(["file", "head", "body", "checkpoints", "checkpoints", "journal"]);
      if (part === "head") head = dice.damageValue(head);
      else if (part === "body") body = dice.damageValue(body);
      else if (part !== "file") {
        const at = dice.below(body[part].length);
        body = { ...body, [part]: body[part].with(at, damageSealed(body[part][at], dice)) };
      }
      const bytes = part === "file"
        ? damageSealed(file, dice)
        : reseal(file, pack({ head, body: new Uint8Array(deflateSync(pack(body))) }));
      const recording = await decodeRecording(bytes).catch((error) => {
        if (!(error instanceof FormatError)) throw error;
      });
      if (recording) complete(verify(game, recording));
      return !!recording;
    };
  },
};
