/** What wire/ reads from a peer, and the arena's readers of requests and names. */
import { defineSchema, t } from "tickwire";
import { NAME_LENGTH_MAX, uniqueName } from "../../../arena/room/names.ts";
import { readControl } from "../../../arena/replay/controls.ts";
import { readRequest } from "../../../arena/tick/requests.ts";
import { Broadcast } from "../../../client/mirror/broadcast.ts";
import { Mirror } from "../../../client/mirror/mirror.ts";
import { ReplicatedEntity } from "../../../client/mirror/replicated_entity.ts";
import { SharedReader } from "../../../client/prediction/shared_reader.ts";
import { requestReplicator } from "../../../wire/protocol/action_codecs.ts";
import { BitReader, BitWriter } from "../../../wire/bits.ts";
import {
  applyRuns,
  chunksFromJson,
  chunksToJson,
  readChunks,
  writeChunks,
} from "../../../wire/encoding/grid_chunks.ts";
import { readPatch, writePatch } from "../../../wire/encoding/json_patch.ts";
import { advance, createMotions, encodingOf, quatOf } from "../../../wire/encoding/motion.ts";
import { readMotion, readMove } from "../../../wire/encoding/motion_records.ts";
import { SingleFloats, writePlay } from "../../../wire/encoding/shared_section.ts";
import { parseMessage, readJoin } from "../../../wire/protocol/client_messages.ts";
import { Refusal } from "../../../wire/protocol/connection.ts";
import { ValueError, WireError } from "../../../wire/errors.ts";
import { copyJson } from "../../../wire/json.ts";
import { decodePositionFrame, PositionFrameWriter } from "../../../wire/protocol/frames.ts";
import { pack, unpack } from "../../../wire/storage/pack.ts";
import { decodeFromHost, decodeToHost, encodeToHost } from "../../../wire/protocol/tunnel.ts";
import { GridLayout } from "../../../wire/schema/grid.ts";
import { rink } from "../../prediction/rink.ts";
import { assert, assertEquals } from "../../support/assert.ts";
import { GAMES, OUTFIT } from "../game.ts";
import { FROM_HOST, JOIN, packets, REQUESTS } from "../messages.ts";
import { assertFinite, attempt, type Target } from "../target.ts";

const layout = GAMES[0].schema["~layout"];
const READS = ["flag", "gamma", "unsigned", "signed", "varint", "blob", "text"] as const;

export const bits: Target = {
  share: 100_000,
  prepare: () => (dice) => {
    const from = new BitReader(dice.bytes());
    return attempt(WireError, () => {
      do {
        const before = from.remaining;
        const value = from[dice.pick(READS)]();
        assert(typeof value !== "number" || Number.isSafeInteger(value));
        assert(from.remaining >= 0 && from.remaining < before);
      } while (!dice.oneIn(3));
      return true;
    }) ?? false;
  },
};

export const codecs: Target = {
  share: 100_000,
  prepare() {
    const { codec } = layout.actions.require("dress");
    const encode = (value: unknown) => {
      const out = new BitWriter();
      codec.write(out, value);
      return out.view();
    };
    const valid = encode(codec.accept(OUTFIT, "outfit"));
    return (dice) => {
      const value = dice.oneIn(2)
        ? attempt(WireError, () => codec.read(new BitReader(dice.damageBytes(valid))))
        : attempt(ValueError, () => codec.round(codec.accept(dice.damageValue(OUTFIT), "outfit")));
      if (!value) return false;
      // Whatever gets in must be fit to store and to send on.
      assertFinite(value);
      assertFinite(codec.read(new BitReader(encode(codec.accept(value, "again")))));
      return true;
    };
  },
};

export const frames: Target = {
  share: 40_000,
  prepare: () => (dice) => {
    const bytes = dice.damageBytes(new PositionFrameWriter().begin(5, dice.below(4)).bytes);
    const frame = attempt(WireError, () => decodePositionFrame(bytes));
    if (frame) assertEquals(12 + frame.positions.byteLength, bytes.length);
    return !!frame;
  },
};

export const actionPackets: Target = {
  share: 100_000,
  prepare() {
    const replicator = requestReplicator(layout);
    return (dice) => {
      const bytes = dice.damageBytes(packets(layout, 100, dice));
      return !!attempt(WireError, () => replicator.defer(bytes, undefined));
    };
  },
};

export const clientJson: Target = {
  share: 120_000,
  prepare() {
    const playback = { type: "playback", paused: true, speed: 2, tick: 5, eyes: 1 };
    const valid = [...REQUESTS, JOIN, { ...JOIN, token: "t", schema: "s" }, playback]
      .map((it) => JSON.stringify(it));
    return (dice) => {
      const text = dice.damageMessage(dice.pick(valid)) as string;
      const message = attempt(Refusal, () => parseMessage(text));
      if (!message) return false;
      if (message.type === "join") return !!attempt(Refusal, () => readJoin(message));
      if (message.type === "playback") return !!attempt(Refusal, () => readControl(message));
      const request = attempt(ValueError, () => readRequest(layout, message));
      assertFinite({ ...request, action: undefined });
      return !!request;
    };
  },
};

export const packed: Target = {
  share: 80_000,
  prepare: () => (dice) => {
    const original = [dice.value(), dice.bytes(8), Float64Array.of(dice.next()), dice.value()];
    const valid = pack(original);
    if (dice.oneIn(8)) assertEquals(unpack(valid), original);
    return attempt(WireError, () => unpack(dice.damageBytes(valid))) !== undefined;
  },
};

export const tunnel: Target = {
  share: 60_000,
  prepare: () => (dice) => {
    if (dice.oneIn(4)) {
      const frame = encodeToHost([["attach", 1, 0, "plain"], ["message", 1, dice.bytes()]]);
      return !!attempt(WireError, () => decodeToHost(dice.damageBytes(frame)));
    }
    const items = [dice.pick(FROM_HOST), dice.pick(FROM_HOST)];
    const bytes = dice.oneIn(2) ? dice.damageBytes(pack(items)) : pack(dice.damageValue(items));
    return !!attempt(WireError, () => decodeFromHost(bytes));
  },
};

export const names: Target = {
  share: 15_000,
  prepare: () => (dice) => {
    const wanted = dice.damageText(dice.pick(["Ann", "Bot 1", "Player", "🙂".repeat(16)]));
    const first = uniqueName(wanted, []);
    const second = uniqueName(wanted, [first]);
    for (const name of [first, second]) {
      const fit = name.isWellFormed() && !/^$|^ | $|^bot \d+$|[\p{Cc}\u202e]/iu.test(name);
      assert(fit && [...name].length <= NAME_LENGTH_MAX, JSON.stringify({ wanted, name }));
    }
    assert(first !== second);
    return first === wanted;
  },
};

export const patches: Target = {
  share: 60_000,
  prepare: () => (dice) => {
    const before = { log: [{ by: 1, at: [2.5, "three"] }, null], name: "Ann Lee" },
      out = new BitWriter();
    writePatch(out, { log: [...before.log, before, dice.below(1000)], name: "Ann Li" }, before);
    const value = attempt(
      WireError,
      () => readPatch(new BitReader(dice.damageBytes(out.view())), before),
    );
    if (value !== undefined) {
      assertEquals(JSON.stringify(copyJson(value, "value")), JSON.stringify(value));
    }
    return value !== undefined;
  },
};

export const chunks: Target = {
  share: 30_000,
  prepare() {
    const grids = [[40, 40], [9, 9, 9]].map((size, at) =>
      new GridLayout(`g${at}`, { cell: { type: "enum", values: ["a", "b", "c"] }, size })
    );
    const changes = grids.map((grid) => applyRuns(grid, 1, undefined, [3, 20, 1, 0, 2, 2])),
      out = new BitWriter();
    writeChunks(out, grids, changes);
    return (dice) => {
      const read = dice.oneIn(2)
        ? attempt(
          WireError,
          () => readChunks(new BitReader(dice.damageBytes(out.view())), grids, () => undefined),
        )
        : attempt(
          ValueError,
          () =>
            attempt(
              WireError,
              () => chunksFromJson(dice.damageValue(chunksToJson(changes)), grids, () => undefined),
            ),
        );
      for (const { grid, index, after } of read ?? []) {
        assert(Number.isInteger(index) && index < grid.chunkCount);
        for (let place = 0; place < grid.chunkCells; place++) {
          assert(["a", "b", "c"].includes(grid.valueOfCode(grid.code(after, place)) as string));
        }
      }
      return !!read;
    };
  },
};

export const motions: Target = {
  share: 40_000,
  prepare() {
    const { kindList: [kind] } = defineSchema({
      name: "m",
      tickRate: 30,
      entities: { it: { ...t.position(), spin: t.angle(), turn: t.quat() } },
    })["~layout"];
    const channels = [1, 2].flatMap((revision) => encodingOf(kind, revision, 30).channels);
    return (dice) => {
      const channel = dice.pick(channels),
        motion = createMotions(channel.length),
        from = new BitReader(dice.bytes());
      return !!attempt(WireError, () => {
        readMotion(from, motion, 0, channel);
        for (let count = 0; count < 4; count++) {
          advance(motion, 0, channel);
          readMove(from, motion, 0, channel);
        }
        assertFinite(channel.type === "rotation" ? quatOf(motion, 0) : motion);
        return true;
      });
    };
  },
};

export const sharedSections: Target = {
  share: 30_000,
  prepare() {
    const layout = rink().schema["~layout"],
      ball = new ReplicatedEntity(layout.kinds.require("ball"), 1, null, false),
      mirror = new Mirror();
    const out = new BitWriter();
    mirror.replicas.add(ball);
    for (const value of [3, 0, 1, 0]) value === 0 ? out.flag(true) : out.unsigned(value);
    out.gamma(10);
    new SingleFloats(10).write(out, Float32Array.of(1, 2, 3, 4, 5, 0, 0, 0, 1, 6));
    out.flag(false);
    writePlay(out, layout, { player: 1, data: layout.input.initial }, 2);
    writePlay(out, layout, { player: 2, action: layout.actions.require("dig"), data: { x: 1 } }, 1);
    out.flag(false);
    return (dice) => {
      const reader = new SharedReader(layout, mirror),
        broadcast = Object.assign(new Broadcast(false, 5, 0), {
          shared: dice.damageBytes(out.view()),
        });
      const read = attempt(WireError, () => reader.read(broadcast)),
        { cells, boxes } = reader.poseOf(ball);
      assertFinite([[...cells as number[]], boxes]);
      return !!read;
    };
  },
};
