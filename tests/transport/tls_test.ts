import { folderOf } from "../server/fixtures.ts";
import { assert, assertEquals, assertMatch } from "../support/assert.ts";
import { findProgram, testWith, until } from "../support/needs.ts";
import { Child, spawnServer } from "../support/server.ts";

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
