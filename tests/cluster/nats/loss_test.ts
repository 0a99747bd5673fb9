/** A NATS that lost acknowledged writes, an account with limits, and a leaf node. */
import { cpSync, rmSync } from "node:fs";
import { createLogger } from "../../../server/base/log.ts";
import { openNats } from "../../../server/store/nats/open_nats.ts";
import { enter } from "../../containment/processes.ts";
import { faulty } from "../../containment/faulty.ts";
import { piece, write } from "../../store/contract.ts";
import { assertEquals, assertRejects } from "../../support/assert.ts";
import { type NatsServer, startNats } from "../../support/nats.ts";
import { testWith, until } from "../../support/needs.ts";
import { type Loose, startServer } from "../../support/server.ts";

const log = createLogger({ log() {} });

/** Copies what NATS has now. The function that it gives takes NATS back to that, as a power cut would. */
async function snapshot(nats: NatsServer) {
  const [live, copy] = [`${nats.folder}/jetstream`, `${nats.folder}/copy`];
  await nats.stop("SIGINT");
  cpSync(live, copy, { recursive: true });
  await nats.start();
  return async () => {
    await nats.stop();
    rmSync(live, { recursive: true });
    cpSync(copy, live, { recursive: true });
    await nats.start();
  };
}

testWith(
  "nats-server",
  "rooms store themselves afresh when NATS comes back without their writes",
  async () => {
    await using nats = await startNats();
    const games = [faulty({ tickRate: 0 })];
    await using server = await startServer({ games, nats: nats.url, log() {} });
    const sessions = [await enter(server.url, "busy"), await enter(server.url, "idle")];
    const earn = async (moves: number, list = sessions) => {
      for (const session of list) {
        for (let move = 0; move < moves; move++) {
          await session.act("earn");
        }
      }
    };
    await earn(5);
    const cutPower = await snapshot(nats);
    sessions.push(await enter(server.url, "new"));
    await earn(25);
    await cutPower();
    await earn(25, sessions.slice(0, 1));

    const { store: { store }, directory } = await openNats(nats.url, log);
    try {
      for (const { room: { id }, tick } of sessions) {
        await until(
          async () => (await store.find("faulty", id))?.meta.tick === tick,
          `${id} to be stored`,
        );
      }
    } finally {
      await Promise.all([store.close(), directory.close()]);
    }
    for (const session of sessions) session.disconnect({ keepSeat: true });
    await server.close();
    await using next = await startServer({ games, nats: nats.url });
    const gold = [];
    for (const { room, token } of sessions) {
      using session = await enter(next.url, room.id, { token });
      gold.push(session.state.gold);
    }
    assertEquals(gold, [55, 30, 25]);
  },
);

testWith(
  "nats-server",
  "a room never deletes the blob that has taken its own one's number",
  async () => {
    await using nats = await startNats();
    const [{ store: { store }, directory }] = [await openNats(nats.url, log)];
    try {
      const save = (instance: string, tick: number) =>
        store.write([
          write({ instance, room: instance, tick }, {
            record: new Uint8Array([tick]),
            pieces: [piece("latest", tick)],
          }),
        ]);
      await save("a", 1);
      const cutPower = await snapshot(nats);
      await until(() => save("a", 2).catch(() => false));
      await cutPower();
      await until(() => save("b", 7).catch(() => false));
      await save("a", 3);
      await save("a", 4);
      const found: Loose[] = [await store.find("g", "a"), await store.find("g", "b")];
      assertEquals(found.map(({ record, pieces }) => [record[0], pieces[0].tick]), [[4, 4], [
        7,
        7,
      ]]);
    } finally {
      await Promise.all([store.close(), directory.close()]);
    }
  },
);

testWith(
  "nats-server",
  "an account that requires max_bytes names its flag, and works with it",
  async () => {
    const config =
      "accounts { A { users: [{ user: u, password: p }], jetstream { max_file: 1G, max_bytes_required: true } } }";
    await using nats = await startNats({ config });
    const options = { servers: nats.url, user: "u", password: "p" };
    const start = (maxBytes?: number) =>
      startServer({ games: [faulty()], nats: { ...options, maxBytes } });
    await assertRejects(() => start(), Error, "--nats-max-bytes");
    await assertRejects(() => start(2 ** 36), Error, "smaller --nats-max-bytes");
    await using server = await start(64 << 20);
    using session = await enter(server.url, "r");
    assertEquals(await session.act("earn"), { ok: true });
  },
);

testWith("nats-server", "a leaf node names --nats-domain, and works with it", async () => {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const { port } = listener.addr;
  listener.close();
  await using hub = await startNats({
    jetstream: false,
    config: `leafnodes { listen: 127.0.0.1:${port} }`,
  });
  await hub.stop();
  await Deno.writeTextFile(
    `${hub.folder}/nats.conf`,
    `\njetstream { store_dir: "${hub.folder}", domain: hub }`,
    { append: true },
  );
  await hub.start();
  const remote = `server_name: leaf\nleafnodes { remotes: [{ url: "nats://127.0.0.1:${port}" }] }`;
  await using leaf = await startNats({ jetstream: false, config: remote });
  await until(() => leaf.log.includes("Leafnode connection created"));
  const start = (domain?: string) =>
    startServer({ games: [faulty()], nats: { servers: leaf.url, domain } });
  await assertRejects(() => start(), Error, "--nats-domain");
  await using server = await start("hub");
  using session = await enter(server.url, "r");
  assertEquals(await session.act("earn"), { ok: true });
});
