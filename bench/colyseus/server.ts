/**
 * The same game on Colyseus, with each saving that its documentation offers.
 *
 * @module
 */
import { record, ticked } from "../probe.ts";
import { type Client, Room, Server } from "@colyseus/core";
import { Encoder, schema, StateView, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";
import type { AddressInfo } from "node:net";
import { bodiesOf } from "../agreement.ts";
import {
  createWalker,
  drive,
  PRECISION_M,
  rotationOf,
  walk,
  type Walker,
} from "../games/simulation.ts";
import { givenWorkload } from "../workloads.ts";
import { CardRoom } from "./cards.ts";
import { Interest } from "./interest.ts";
import { packRotation } from "./rotation.ts";

const workload = givenWorkload();
const { clients, others, sightM } = workload;

// Enough for the full state, and for all of a tick's filtered patches, so that it never regrows.
Encoder.BUFFER_SIZE = Math.max(Encoder.BUFFER_SIZE, 32 * (others + (sightM ? 128 : 1) * clients));

/** 16 bits, in steps of exactly the precision. */
const coordinate = { min: -32_767 * PRECISION_M, max: 32_767 * PRECISION_M, bits: 16 } as const;
const Body = schema({
  x: t.quantized(coordinate),
  y: t.quantized(coordinate),
  z: t.quantized(coordinate),
  ...(workload.tumbling ? { turn: t.uint32() } : {}) as { turn: ReturnType<typeof t.uint32> },
}, "Body");
const State = schema({
  bodies: sightM ? t.map(Body).view() : t.map(Body),
  /** Set only for the check at the end, so that it costs nothing before. */
  checkedTick: t.uint32(),
}, "State");
const Input = schema({
  moveX: t.int8(),
  moveY: t.int8(),
  moveZ: t.int8(),
  aim: t.quantized({ min: 0, max: 2 * Math.PI, bits: 16, mode: "wrap" }),
}, "Input");

interface Player {
  readonly client: Client;
  readonly walker: Walker;
  readonly changed: (index: number, entered: boolean) => void;
  seen: number[];
}

class BenchRoom extends Room {
  override state = new State();
  // The game holds the latest input, so it need not pay for a queue of copies.
  override inputs = this.defineInput(Input, { bufferMaxSize: 0 });
  /** A quantised field rounds when it is set, so the simulation keeps its own numbers. */
  readonly #walkers: Walker[] = [];
  readonly #others: Walker[] = [];
  readonly #bodies: InstanceType<typeof Body>[] = [];
  readonly #keys: string[] = [];
  readonly #players: Player[] = [];
  readonly #interest = sightM && new Interest(sightM, workload.sideM, others + clients);

  override onCreate({ room }: { room: number }): void {
    for (let who = 0; who < others; who++) this.#others.push(this.#spawn(who));
    this.setFixedTimestep(({ tick, dt }) => this.#step(room, tick + 1, dt), workload.tickRate);
    // Exactly one patch a step, from the step itself.
    this.patchRate = null;
  }

  override onJoin(client: Client, { seat }: { seat: number }): void {
    if (workload.spectators) return;
    if (sightM) client.view = new StateView();
    const changed = (index: number, entered: boolean): void => {
      if (entered) client.view!.add(this.#bodies[index]);
      else client.view!.remove(this.#bodies[index]);
    };
    this.#players.push({ client, walker: this.#spawn(others + seat), changed, seen: [] });
  }

  #spawn(who: number): Walker {
    const walker = createWalker(who, workload);
    const body = new Body().assign({ x: walker.x, y: walker.y, z: walker.z });
    this.state.bodies.set(String(who), body);
    this.#keys.push(String(who));
    this.#bodies.push(body);
    this.#walkers.push(walker);
    return walker;
  }

  #step(room: number, tick: number, dt: number): void {
    const walkers = this.#walkers;
    for (const { client, walker } of this.#players) {
      const input = this.inputs.get(client.sessionId).latest;
      if (input?.moveX !== undefined) drive(walker, input, dt);
    }
    walk(this.#others, 0, tick, workload);
    for (let index = 0; index < walkers.length; index++) {
      const body = this.#bodies[index];
      body.x = walkers[index].x;
      body.y = walkers[index].y;
      body.z = walkers[index].z;
    }
    for (let who = 0; workload.tumbling && who < others; who++) {
      this.#bodies[who].turn = packRotation(rotationOf(who, tick, workload));
    }
    if (this.#interest) {
      this.#interest.rebuild(walkers);
      for (const player of this.#players) {
        player.seen = this.#interest.look(player.walker, player.seen, player.changed);
      }
    }
    if (ticked(room)) {
      const turnOf = (who: number) =>
        workload.tumbling && who < others ? rotationOf(who, tick, workload) : undefined;
      const bodies = bodiesOf(
        walkers.map((it, index) => [this.#keys[index], { ...it, turn: turnOf(index) }]),
      );
      record(room, this.state.checkedTick = tick, bodies);
    }
    this.broadcastPatch();
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false });
if (workload.cards) server.define("bench", CardRoom);
else server.define("bench", BenchRoom);
await server.listen(0, "127.0.0.1");
console.log(`Listening on http://127.0.0.1:${(transport.server!.address() as AddressInfo).port}`);
