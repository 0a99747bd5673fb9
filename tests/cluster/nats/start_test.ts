/** Each way in which a start on NATS can go wrong gets one clear message, with no secret in it. */
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { connect, nkeys } from "@nats-io/transport-node";
import { createLogger } from "../../../server/base/log.ts";
import { StartError } from "../../../server/base/start_error.ts";
import { type NatsOptions, natsSettings } from "../../../server/store/nats/jetstream/options.ts";
import { openNats, openNatsStore } from "../../../server/store/nats/open_nats.ts";
import { piece, write } from "../../store/contract.ts";
import { assert, assertEquals, assertRejects, assertThrows } from "../../support/assert.ts";
import { startNats } from "../../support/nats.ts";
import { testWith } from "../../support/needs.ts";

const log = createLogger({ logLevel: "error" });

async function refused(options: string | NatsOptions, why: string) {
  const { message } = await assertRejects(() => openNats(options, log), StartError, why);
  assert(!/s3cret|\n/.test(message), message);
}

async function works(options: string | NatsOptions) {
  const { store: { store }, directory } = await openNats(options, log);
  const id = crypto.randomUUID();
  const pieces = [piece("latest", 0)];
  await store.write([write({ instance: id, room: id, phase: "finished" }, { pieces })]);
  assertEquals(await store.history(id), pieces);
  await store.prune({ ageMs: 0, totalBytes: 0, rooms: 0, roomBytes: 0 }, 0);
  const address = await directory.listen((it) => Promise.resolve(it));
  assertEquals(await directory.ask(address, "hello", 5000), "hello");
  await Promise.all([store.close(), directory.close()]);
}

Deno.test("NATS settings are checked, and a mistake never repeats a secret", () => {
  const { servers, user, password, tls } = natsSettings("nats://me:a%2Cb@one,tls://[::1]:5/");
  assertEquals([servers, user, password, tls], [["one:4222", "[::1]:5"], "me", "a,b", true]);
  const mistakes: [string | NatsOptions, string][] = [
    ["me:s3cret@one", "URL 1 is not nats://"],
    ["nats://s3cret,s3cret@one", "URL 2 is not nats://"],
    ["nats://s3cret/s3cret@one", "URL 1 is not nats://"],
    ["nats://s3cret%@one", "percent-encoded"],
    [{ servers: [] }, "needs a server's URL"],
    [{ servers: "nats://one", password: "s3cret" }, "go together"],
    [{ servers: "nats://s3cret@one", creds: "s3cret" }, "give one of"],
    [{ servers: "nats://one", replicas: 6 }, "at most 5"],
    [{ servers: "nats://one", name: "a.b" }, "small letters"],
  ];
  for (const [options, why] of mistakes) {
    const { message } = assertThrows(() => natsSettings(options), RangeError, why);
    assert(!message.includes("s3cret"), message);
  }
});

testWith("nats-server", "a server that is down or has no JetStream says so", async () => {
  await using nats = await startNats({ jetstream: false });
  await refused(nats.url, "JetStream is off. Start nats-server with -js");
  await nats.stop();
  const where = nats.url.slice("nats://".length);
  await refused(`nats://me:s3cret@${where}`, `Cannot reach NATS at ${where}: connection refused`);
});

testWith("nats-server", "a user needs only the permissions that the manual lists", async () => {
  const manual = Deno.readTextFileSync(new URL("../../../docs/nats.md", import.meta.url));
  const [permissions] = /^ *permissions \{[^]*?\n *\}$/m.exec(manual)!;
  const config = `accounts {
    GAMES { jetstream: enabled, users: [
      { user: me, password: "s3cret/,", ${permissions} }
      { user: mute, password: s3cret, permissions { publish: "nothing" } } ] }
    PLAIN { users: [{ user: plain, password: s3cret }] } }`;
  await using nats = await startNats({ config });
  const servers = nats.url;
  await refused(servers, "it wants credentials");
  await refused({ servers, user: "me", password: "s3cret" }, "it refused the credentials");
  await refused({ servers, user: "mute", password: "s3cret" }, "lacks a permission");
  await refused(
    { servers, user: "plain", password: "s3cret" },
    "JetStream is off for this account",
  );
  await works(servers.replace("//", "//me:s3cret%2F%2C@"));
});

testWith("permissions", "a refusal is read though a reset comes right behind it", async () => {
  // nats-server does this when the client's ping arrives after it has closed.
  await using server = createServer((socket) => {
    socket.write('INFO {"version":"2.10.0","auth_required":true}\r\n');
    socket.once("data", () => {
      socket.write("-ERR 'Authorization Violation'\r\n", () => socket.resetAndDestroy());
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await refused(`nats://127.0.0.1:${port}`, "it wants credentials");
});

testWith("nats-server", "a token signs in", async () => {
  await using nats = await startNats({ config: "authorization { token: s3cret }" });
  await refused({ servers: nats.url, token: "s3cret2" }, "it refused the credentials");
  await refused({ servers: nats.url, token: "s3cret", replicas: 3 }, "cannot keep 3 replicas");
  await works(nats.url.replace("//", "//s3cret@"));
});

testWith("nats-server", "a creds file signs in", async () => {
  const [operator, user] = [nkeys.createOperator(), nkeys.createUser()];
  const [account, system] = [nkeys.createAccount(), nkeys.createAccount()];
  type Key = typeof user;
  const base64 = (bytes: Uint8Array) =>
    bytes.toBase64({ alphabet: "base64url", omitPadding: true });
  const utf8 = (text: string) => new TextEncoder().encode(text);
  const jwt = (issuer: Key, subject: Key, nats: object) => {
    const claims = { iss: issuer.getPublicKey(), sub: subject.getPublicKey(), iat: 1, nats };
    const signed = [{ typ: "JWT", alg: "ed25519-nkey" }, claims]
      .map((it) => base64(utf8(JSON.stringify(it)))).join(".");
    return `${signed}.${base64(issuer.sign(utf8(signed)))}`;
  };
  const free = { subs: -1, data: -1, payload: -1 };
  const accountJwt = (key: Key, more = {}) => {
    const limits = { ...free, conn: -1, imports: -1, exports: -1, wildcards: true, ...more };
    return `${key.getPublicKey()}: ${jwt(operator, key, { type: "account", version: 2, limits })}`;
  };
  const config = `operator: ${jwt(operator, operator, { type: "operator", version: 2 })}
    system_account: ${system.getPublicKey()}
    resolver: MEMORY
    resolver_preload { ${accountJwt(system)}, ${accountJwt(account, { disk_storage: -1 })} }`;
  const credsOf = (issuer: Key) =>
    [
      ["NATS USER JWT", jwt(issuer, user, { type: "user", version: 2, ...free })],
      ["USER NKEY SEED", new TextDecoder().decode(user.getSeed())],
    ].map(([name, text]) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n`).join(
      "\n",
    );
  await using nats = await startNats({ config });
  await refused({ servers: nats.url, creds: "s3cret" }, "must hold a user's JWT and its seed");
  await refused({ servers: nats.url, creds: credsOf(nkeys.createAccount()) }, "it refused");
  await works({ servers: nats.url, creds: credsOf(account) });
});

testWith(["nats-server", "openssl"], "TLS is checked against the given authority", async () => {
  await using plain = await startNats();
  const [cert, key] = ["cert", "key"].map((name) => `${plain.folder}/${name}.pem`);
  await new Deno.Command("openssl", {
    args: [
      ..."req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=nats".split(" "),
      ...["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"],
      ...["-out", cert, "-keyout", key],
    ],
  }).output();
  await using nats = await startNats({
    config: `tls { cert_file: "${cert}", key_file: "${key}" }`,
  });
  await refused(plain.url.replace("nats:", "tls:"), "tls");
  await refused(nats.url.replace("nats:", "tls:"), "Cannot reach NATS");
  await works({ servers: nats.url, ca: Deno.readTextFileSync(cert) });
});

testWith("nats-server", "newer or foreign streams are refused untouched", async () => {
  await using nats = await startNats();
  const connection = await connect({ servers: nats.url });
  const api = async (subject: string, body = {}) =>
    (await connection.request(`$JS.API.STREAM.${subject}`, JSON.stringify(body)))
      .json<{ streams: unknown }>();
  await api("CREATE.NEW_HISTORY", { name: "NEW_HISTORY", description: "Tickwire format 2" });
  await api("CREATE.OTHER_INDEX", { name: "OTHER_INDEX" });
  await refused(
    { servers: nats.url, name: "new" },
    "a newer release wrote NEW_HISTORY in format 2",
  );
  await refused({ servers: nats.url, name: "other" }, "OTHER_INDEX is another program's");
  await assertRejects(() => openNatsStore(nats.url, log), StartError, "it has no stream");
  assertEquals((await api("NAMES")).streams, ["NEW_HISTORY", "OTHER_INDEX"]);
  await connection.close();
});
