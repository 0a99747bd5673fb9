import { folderOf, rig } from "../server/fixtures.ts";
import { assert, assertEquals, assertMatch } from "../support/assert.ts";
import { findProgram, testWith, until } from "../support/needs.ts";
import { Child, spawnServer } from "../support/server.ts";
import { RawPeer } from "./rig.ts";

async function makeCertificate(stem: string) {
  const [cert, key] = [`${stem}.crt`, `${stem}.key`];
  const args = ("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 " +
    "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE").split(
      " ",
    );
  args.push("-out", cert, "-keyout", key);
  assert((await new Deno.Command(findProgram("openssl")!, { args }).output()).success);
  return { cert, key };
}

for (const transport of ["deno", "ws"]) {
  testWith(
    "openssl",
    `TLS serves HTTP and sockets, with a Secure cookie (${transport})`,
    async () => {
      await using folder = await folderOf({});
      const { cert, key } = await makeCertificate(`${folder.path}/own`);
      const flags = ["--transport", transport, "--tls-key", key, "--tls-cert", cert];
      await using child = await spawnServer(flags);
      assertMatch(child.stdout, new RegExp(`^Listening on https://.*\nTransport: ${transport}\n`));
      using client = Deno.createHttpClient({ caCerts: [await Deno.readTextFile(cert)] });
      const post = (path: string, headers = {}) =>
        fetch(child.url + path, { method: "POST", headers, client } as RequestInit);
      const cookie = (await post("/api/session")).headers.get("set-cookie")!;
      assertMatch(cookie, /; HttpOnly; SameSite=Lax; Secure$/);
      const headers = { cookie: cookie.split(";")[0], origin: child.url };
      const { url, token } = await (await post("/api/games/skirmish/match", headers)).json();
      assertMatch(url, /^wss:\/\/127\.0\.0\.1:/);
      const socket = new WebSocket(url, { client, headers } as never);
      const messages: string[] = [];
      socket.onopen = () => socket.send(JSON.stringify({ type: "join", token }));
      socket.onmessage = ({ data }) => messages.push(data);
      assertEquals(JSON.parse(await until(() => messages[0])).you.token, token);
      child.kill("SIGTERM");
      assertEquals([await child.exited, child.stderr], [0, ""]);
    },
  );
}

testWith("openssl", "a certificate that will not do is refused in one line", async () => {
  await using folder = await folderOf({ junk: "junk" });
  const { cert } = await makeCertificate(`${folder.path}/own`);
  const { key } = await makeCertificate(`${folder.path}/other`);
  for (
    const [flags, code, words] of [
      [["--tls-cert", cert], 2, /^--tls-cert and --tls-key go together.*\n$/],
      [["--tls-cert", cert, "--tls-key", key], 1, /^Bad tls: the key does not belong.*\n$/],
      [["--tls-cert", `${folder.path}/junk`, "--tls-key", key], 1, /not in PEM form.*\n$/],
    ] as const
  ) {
    await using child = new Child([...flags, "--port", "0"]);
    await until(() => !child.running);
    assertEquals(await child.exited, code);
    assertMatch(child.stderr, words);
  }
});

testWith("openssl", "a TLS stream is given back, however it ends", async () => {
  await using folder = await folderOf({});
  const paths = await makeCertificate(`${folder.path}/own`);
  const tls = { cert: Deno.readTextFileSync(paths.cert), key: Deno.readTextFileSync(paths.key) };
  await using it = await rig({ transport: "ws", tls, limits: { connectionsPerAddress: 1 } });
  const at = { hostname: "127.0.0.1", port: Number(new URL(it.server.url).port) };
  // Each kind alone would use up the address's 34 streams.
  for (let i = 0; i < 40; i++) {
    (await Deno.connect(at)).close();
    using plain = (await RawPeer.connect(it.server.url)).listen();
    await plain.write("GET / HTTP/1.1\r\n\r\n");
    await until(() => plain.ended);
    using asking = new RawPeer(await Deno.connectTls({ ...at, caCerts: [tls.cert] })).listen();
    await asking.write("GET /api/games HTTP/1.1\r\nHost: a\r\n\r\n");
    await asking.hears("200 OK");
    using socket = new RawPeer(await Deno.connectTls({ ...at, caCerts: [tls.cert] }));
    await socket.upgrade("/play/pawns/r");
    assertMatch(socket.heard, /^HTTP\/1.1 101/);
  }
});
