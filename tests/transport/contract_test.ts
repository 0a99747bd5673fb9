/** What `Connection`, `Receiver` and `Handlers` promise, held against each transport. */
import { TRANSPORTS } from "../server/fixtures.ts";
import { assert, assertEquals } from "../support/assert.ts";
import { testWith, until } from "../support/needs.ts";
import { frame, listen, OPCODE, RawPeer } from "./rig.ts";

for (const name of TRANSPORTS) {
  const test = (what: string, run: () => Promise<void>) =>
    testWith("permissions", `${what} (${name})`, run);

  test("a socket comes with its URL, headers and address", async () => {
    using it = await listen(name);
    const [, { head }] = await it.open("//a/b?c=d", { cookie: "e=f" });
    assertEquals([head.url.href, head.headers.get("cookie")], [`${it.url}//a/b?c=d`, "e=f"]);
    assertEquals(head.remoteAddress, "127.0.0.1");
  });

  test("sends keep their order, and the caller may reuse its bytes", async () => {
    using it = await listen(name);
    const [client, { connection }] = await it.open();
    const scratch = new Uint8Array(3000);
    for (let i = 0; i < 3000; i++) {
      connection.send(i % 10 ? scratch.fill(i).subarray(1, i) : JSON.stringify(`é${i}`));
    }
    await until(() => client.messages.length === 3000);
    client.messages.forEach((message, i) => {
      assertEquals(message, i % 10 ? new Uint8Array(i - 1).fill(i) : `é${i}`);
    });
  });

  test("short messages that queue behind a backlog arrive whole", async () => {
    using it = await listen(name);
    const [client, { connection }] = await it.open();
    const short = Array.from({ length: 200 }, (_, i) => new Uint8Array(i % 70).fill(i));
    for (let i = 0; i < 16; i++) connection.send(new Uint8Array(1 << 20));
    for (const data of short) await connection.send(data);
    await until(() => client.messages.length === 216);
    assertEquals(client.messages.slice(16), short);
  });

  test("a message of any length is sent whole", async () => {
    using it = await listen(name);
    const [client, { connection }] = await it.open();
    const sent = [0, 125, 126, 65_535, 65_536, 1 << 20].map((n) => new Uint8Array(n).fill(7));
    const texts = [61, 62, 32_766, 32_767].map((n) => "é".repeat(n));
    for (const data of [...sent, ...texts.map((it) => JSON.stringify(it))]) connection.send(data);
    await until(() => client.messages.length === 10);
    assertEquals(client.messages, [...sent, ...texts]);
  });

  test("messages arrive whole, as text or as plain bytes that may be kept", async () => {
    using it = await listen(name);
    const [client, { received }] = await it.open();
    const sent = [0, 1, 200, 70_000, 3].flatMap((n) => ["😀".repeat(n), new Uint8Array(n).fill(n)]);
    for (const data of sent) client.socket.send(data);
    await until(() => received.length === sent.length);
    assertEquals(received, sent);
  });

  test("fragments are joined, and a ping among them is answered", async () => {
    using it = await listen(name);
    const [peer, { received }] = await it.openRaw();
    using _ = peer.listen();
    await peer.write(frame(OPCODE.binary, Uint8Array.of(1), { last: false }));
    await peer.write(frame(OPCODE.ping, new TextEncoder().encode("anyone?")));
    await peer.write(frame(OPCODE.more, Uint8Array.of(2)));
    await peer.hears("anyone?");
    assertEquals(await until(() => received[0]), Uint8Array.of(1, 2));
  });

  test("a close comes after what was sent, and is reported once, later", async () => {
    using it = await listen(name);
    const [client, socket] = await it.open();
    socket.connection.send('"last"');
    socket.connection.close();
    socket.connection.close();
    socket.connection.send('"late"');
    client.send("unheard");
    assertEquals(socket.closings, 0);
    await until(() => client.closed);
    assertEquals([client.messages, socket.received, socket.closings], [["last"], [], 1]);
  });

  test("a close is reported though the peer never answers", async () => {
    using it = await listen(name);
    const [peer, socket] = await it.openRaw();
    using _ = peer;
    socket.connection.close();
    await null;
    assertEquals(socket.closings, 1);
  });

  test("a peer that closes, vanishes or breaks the protocol is reported once", async () => {
    using it = await listen(name);
    const [polite, first] = await it.open();
    const [abrupt, second] = await it.openRaw();
    const [broken, third] = await it.openRaw();
    using _ = broken;
    await polite.close();
    abrupt.stream.close();
    await broken.write(frame(OPCODE.text, Uint8Array.of(0xff)));
    await until(() => first.closings && second.closings && third.closings);
    for (const socket of [first, second, third]) {
      socket.connection.send("late");
      assertEquals([socket.closings, socket.received], [1, []]);
    }
  });

  test("the backlog rises while the peer does not read, and drains when it does", async () => {
    using it = await listen(name);
    const [peer, { connection }] = await it.openRaw();
    using _ = peer;
    assertEquals(connection.backlog, 0);
    for (let i = 0; i < 24; i++) connection.send(new Uint8Array(1 << 20));
    await fetch(it.url).then((response) => response.text());
    assert(connection.backlog > 1 << 20);
    peer.listen();
    await until(() => connection.backlog === 0);
  });

  test("a dead peer is dropped, and a quiet one that answers pings is not", async () => {
    using it = await listen(name, { silenceMs: 2000 });
    const [, quiet] = await it.open();
    const [peer, dead] = await it.openRaw();
    using _ = peer;
    await until(() => dead.closings);
    assertEquals(quiet.closings, 0);
  });

  test("HTTP passes both ways, with its body and every cookie", async () => {
    using it = await listen(name, {}, async (request, { url }) => {
      const headers = [["set-cookie", "a=1"], ["set-cookie", "b=2"]] as [string, string][];
      const text = `${request.method} ${url.pathname} ${await request.text()}`;
      return new Response(text, { status: 201, headers });
    });
    const body = "é".repeat(100_000);
    const response = await fetch(`${it.url}/x`, { method: "POST", body });
    assertEquals([response.status, await response.text()], [201, `POST /x ${body}`]);
    assertEquals(response.headers.getSetCookie(), ["a=1", "b=2"]);
    assertEquals(await (await fetch(it.url, { method: "HEAD" })).text(), "");
    for (
      const [headers, status] of [
        ["Host: a\r\nConnection: Upgrade\r\nUpgrade: h2c", 201],
        ["Host: a\r\nConnection: Upgrade\r\nUpgrade: websocket", 400],
        ["Host: [", 400],
      ]
    ) {
      using peer = (await RawPeer.connect(it.url)).listen();
      await peer.write(`GET / HTTP/1.1\r\n${headers}\r\n\r\n`);
      await peer.hears(`HTTP/1.1 ${status}`);
    }
  });
}
