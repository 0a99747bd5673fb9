/**
 * People come and go in one room, while everything that can move a seat happens around them. Each
 * stay in a seat has a marker, which the game sends its occupant in every way that it can.
 */
import { defineGame, defineSchema, t } from "tickwire";
import { keyFromSeed, Random } from "../../arena/sim/random.ts";
import { decodeRecord } from "../../server/persistence/formats.ts";
import { crash } from "../hosting/rig.ts";
import { CrashingRig } from "../store/crashing_rig.ts";
import { assert, assertEquals } from "../support/assert.ts";
import type { Loose } from "../support/server.ts";

const STEPS = 10;
const SEATS = 3;
const MARKER = /<[\w.:]+>/g;

/** What the rules saw, kept outside the world so that no rollback or crash hides it. */
interface Witness {
  readonly wrongs: string[];
  readonly applied: Set<number>;
  /** By marker: who first acted as that occupant. */
  readonly actors: Map<string, number>;
}

function churnGame(
  { tickRate, sendEvery, bots, ...rules }: Loose,
  build: number,
  witness: Witness,
): Loose {
  const text = t.string(60);
  const schema = defineSchema({
    name: "churn",
    tickRate,
    ...tickRate && { sendEvery, input: { shove: t.bool(), brace: t.bool() } },
    entities: { body: { ...t.position(), marker: t.string(60).owner() } },
    move: tickRate
      ? {
        body(body: Loose, input: Loose, { emit }: Loose) {
          if (input.brace) {
            body.x = (body.x + 3) % 20;
            emit("stepped");
          }
        },
      }
      : undefined,
    actions: {
      sign: { person: t.u16(), nonce: t.u16() },
      whisper: { to: t.u8() },
      kick: { seat: t.u8() },
      bot: {},
    },
    events: { note: { text }, stepped: {} },
  } as Loose);
  const tell = (world: Loose, id: number) =>
    world.player(id) && world.emit("note", { text: world.state.markers[id] }, { to: id });
  const kick = (world: Loose, id: number) => world.kick(id, `Out, ${world.state.markers[id]}`);
  const mark = (world: Loose, player: Loose) => {
    const who = player.bot ? "bot" : player.data?.person ?? "someone";
    // A room that ends is followed by another, which numbers its occupants afresh.
    const room = world.state.room ??= Math.floor(world.random() * 1e9);
    const stay = player.occupant ?? world.random();
    const marker = world.state.markers[player.id] = `<${who}:${room}:${stay}>`;
    (world.owned(player, "body")[0] ?? world.spawn("body", { x: 7 * player.id }, { owner: player }))
      .marker = marker;
    tell(world, player.id);
  };
  return defineGame(schema as Loose, {
    seats: SEATS,
    // A setting is part of the build hash.
    graceMs: 4000 + build,
    playerHosting: { migration: true },
    state: () => ({ markers: {} }),
    view: ({ markers }: Loose, viewer: Loose, world: Loose) => ({
      marker: viewer && markers[viewer.id],
      data: viewer?.data,
      people: world.players.filter(({ bot }: Loose) => !bot)
        .map(({ id, name, data, occupant }: Loose) => [id, name, data, occupant ?? null]),
    }),
    join: mark,
    takeover: mark,
    leave(world: Loose, player: Loose) {
      tell(world, player.id);
      kick(world, player.id);
    },
    step(world: Loose) {
      // A late `brace` takes a kick back, where there is rollback.
      for (const { id } of world.players) {
        const next = (id + 1) % SEATS;
        if (world.input(id).shove && !world.input(next).brace) kick(world, next);
        if (world.tick % 4 === 0) tell(world, id);
      }
    },
    ...bots && { bots: 1, bot: () => {} },
    actions: {
      sign(world: Loose, player: Loose, { person, nonce }: Loose) {
        const marker = world.state.markers[player.id];
        const first = witness.actors.get(marker) ?? person;
        witness.actors.set(marker, first);
        witness.applied.add(nonce);
        if (player.bot || first !== person) {
          witness.wrongs.push(`Person ${person} acted as ${marker}`);
        }
        return marker;
      },
      whisper: (world: Loose, _: Loose, { to }: Loose) => void tell(world, to),
      kick: (world: Loose, _: Loose, { seat }: Loose) => void kick(world, seat),
      bot: (world: Loose) => void (bots && world.addBot()),
    },
    ...rules,
  });
}

/** Runs one seed, and throws at the first broken promise. Adds what it did to `counts`. */
export async function churn(seed: number, counts: Record<string, number> = {}) {
  const random = new Random(keyFromSeed(seed));
  const below = (limit: number) => Math.floor(random.next() * limit);
  const pick = <T>(...choices: T[]) => choices[below(choices.length)];
  const tickRate = pick(0, 20, 20);
  const setup = {
    tickRate,
    sendEvery: pick(1, 3),
    bots: pick(false, true),
    rollbackMs: tickRate && pick(0, 200),
    sight: pick(undefined, { radius: 8 }),
  };
  const host = pick("server", "server", "player");
  const anonymous = below(3) === 0;
  const witness: Witness = { wrongs: [], applied: new Set(), actors: new Map() };
  let build = 0;
  await using rig = new CrashingRig(churnGame(setup, build, witness));
  const restart = () =>
    rig.restart({
      games: [churnGame(setup, build, witness)],
      hostWaitMs: 1500,
      authenticate: anonymous ? undefined : ({ auth }: Loose) => ({ person: auth }),
    });
  rig.writeMs = pick(0, 30);
  await restart();

  const tabs: Loose[] = [];
  /** By marker: who has been sent it. */
  const hearers = new Map<string, number>();
  let people = 0, nonces = 0, joining = 0;
  /** Last actions that nothing since has given an excuse to lose. */
  let owed: number[] = [];
  let disturbedUntilMs = 0;

  function hear(person: number, heard: unknown) {
    for (const [marker] of JSON.stringify(heard ?? null).matchAll(MARKER)) {
      const owner = marker.slice(1).split(":")[0];
      const rightful = owner === "someone" ? hearers.get(marker) ?? person : Number(owner);
      hearers.set(marker, rightful);
      if (rightful !== person) witness.wrongs.push(`Person ${person} was sent ${marker}`);
    }
  }

  function connect(person: number, token?: string) {
    joining++;
    const options = {
      name: pick("Ann", "Ann", "Bo"),
      format: pick("compact", "plain"),
      auth: person,
    };
    rig.begin({ ...options, host, token }).then((tab: Loose) => {
      const { session } = tab;
      const look = () => {
        hear(person, [session.state, [...session.entities.values()]]);
        const { data } = session.state;
        if (data && data.person !== person) {
          witness.wrongs.push(`Person ${person} has ${data.person}'s data`);
        }
      };
      look();
      session.on("update", look);
      session.on("event", (event: Loose) => hear(person, event));
      session.on("disconnected", ({ reason }: Loose) => hear(person, reason?.message));
      session.on(
        "warning",
        ({ code, message }: Loose) => code !== "no_seat" && witness.wrongs.push(message),
      );
      tab.link.set({ roundTripMs: pick(10, 80) });
      if (session.player === null) session.disconnect();
      else tabs.push(Object.assign(tab, { person }));
    }, () => {}).finally(() => joining--);
  }

  function sign({ session, person }: Loose) {
    session.act("sign", { person, nonce: ++nonces }).then((result: Loose) => hear(person, result));
    return nonces;
  }

  /** Something has happened that may rightly cost an action: a kick, or a lost link or process. */
  function disturb(extraMs = 0) {
    owed = [];
    disturbedUntilMs = Math.max(disturbedUntilMs, rig.clock.now() + 1500 + extraMs);
  }

  async function crashServer(newBuilds: number) {
    // A crash in the very midst of a suspect room's trial is rightly taken for that room's doing.
    const stored = await rig.store.find("churn", "r");
    if (stored && decodeRecord(stored.record).onTrial) return;
    disturb();
    build += newBuilds;
    await restart();
  }

  const live = () => tabs.filter((tab) => !tab.crashed && tab.session.status !== "closed");
  const moves: Record<string, (tab: Loose) => unknown> = {
    join: () => connect(++people),
    leave(tab) {
      const nonce = sign(tab);
      if (tab.session.isHost) disturb();
      if (tab.session.status === "connected" && rig.clock.now() > disturbedUntilMs) {
        owed.push(nonce);
      }
      tab.session.disconnect();
    },
    async replace(tab) {
      moves.leave(tab);
      await rig.run(pick(0, 45));
      connect(++people);
    },
    sign,
    whisper: ({ session }) => void session.act("whisper", { to: below(SEATS) }),
    addBot: ({ session }) => void session.act("bot"),
    kick: ({ session }) => (disturb(), void session.act("kick", { seat: below(SEATS) })),
    async shove({ session }) {
      if (!tickRate) return;
      const victim = live().find((it) => it.session.player === (session.player + 1) % SEATS);
      disturb();
      victim?.link.stall(pick(120, 400));
      victim?.session.setInput({ brace: true });
      await rig.run(40);
      session.setInput({ shove: true });
      await rig.run(60);
      session.setInput({});
      if (victim) sign(victim);
      await rig.run(60);
      victim?.session.setInput({});
    },
    drop: ({ link }) => (disturb(), link.drop()),
    resume: ({ person, session }) => (disturb(), connect(person, session.token)),
    vanish: (tab) => (disturb(tab.session.isHost ? 15_000 : 0), crash(tab), tab.crashed = true),
    crash: () => crashServer(0),
    deployAfterCrash: () => crashServer(1),
  };

  /** Why the seat record, the world and the connected people do not yet agree, if they do not. */
  async function disagreement() {
    if (joining > 0) return "someone is still joining";
    if (owed.some((nonce) => !witness.applied.has(nonce))) return "a last action was lost";
    const stored = await rig.store.find("churn", "r");
    const record = (stored ? decodeRecord(stored.record).claims : []).filter(({ seated }) => seated)
      .map(({ player, name, data, occupant }) => [player, name, data, occupant ?? null])
      .sort((a: Loose, b: Loose) => a[0] - b[0]);
    for (const { session, person } of live()) {
      if (session.status !== "connected") return `person ${person} is ${session.status}`;
      const [world, seats] = [session.state.people, record].map((it) => JSON.stringify(it));
      if (world !== seats) return `the world has ${world}, and the seat record ${seats}`;
      if (!session.state.marker) return `person ${person} has no marker`;
    }
  }

  for (let step = 0; step < STEPS; step++) {
    for (let left = 1 + below(3); left > 0; left--) {
      const tab = pick(...live());
      const name = !tab || live().length < 2 && below(2)
        ? "join"
        : pick("replace", ...Object.keys(moves));
      counts[name] = (counts[name] ?? 0) + 1;
      await moves[name](tab);
      await rig.run(pick(0, 20, 70, 450));
    }
    const deadlineMs = rig.clock.now() + 30_000;
    for (let why; await rig.run(150), why = await disagreement();) {
      assert(
        witness.wrongs.length > 0 || rig.clock.now() < deadlineMs,
        `After step ${step}, ${why}`,
      );
      if (witness.wrongs.length > 0) break;
    }
    assertEquals(witness.wrongs[0], undefined, `After step ${step}`);
    assertEquals(rig.errors, []);
  }
  for (const { hosts } of tabs) {
    counts.migration = (counts.migration ?? 0) + Number(new Set(hosts).size > 1);
  }
  counts.marker = (counts.marker ?? 0) + hearers.size;
}
