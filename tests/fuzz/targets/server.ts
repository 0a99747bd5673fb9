/** What a server reads from a request's head, and from its operator. */
import { parseCommandLine, UsageError } from "../../../cli/command_line.ts";
import { createLogger } from "../../../server/base/log.ts";
import { checkHost, originKindOf } from "../../../server/gateway/origins.ts";
import { createRouter } from "../../../server/http/router.ts";
import { joinOfWatchUrl, readTarget } from "../../../server/join/join_room.ts";
import { networkOf, parseAddress, parseRange } from "../../../server/net/address.ts";
import { readJsonBody } from "../../../server/net/body.ts";
import { SessionCookies } from "../../../server/net/cookie.ts";
import { headOf } from "../../../server/net/node_http.ts";
import { peerReader } from "../../../server/net/peer.ts";
import { json } from "../../../server/net/responses.ts";
import { PageFolder } from "../../../server/page/page_folder.ts";
import { Refusal } from "../../../wire/protocol/connection.ts";
import { assert, assertEquals } from "../../support/assert.ts";
import type { Loose } from "../../support/server.ts";
import { attempt, type Target } from "../target.ts";

const ADDRESSES = ["192.0.2.7", "192.0.2.7:80", "[2001:db8::1]:443", "::ffff:192.0.2.7"]
  .concat(["fe80::1%eth0", "2002:c000:207::", "64:ff9b::c000:207", "2001:0:1:2:3:4:5:6"]);
const cookies = new SessionCookies(new Uint8Array(32));
const log = createLogger({ log() {} });

/** As it would be after crossing HTTP, which carries one line of bytes. */
const asHeader = (text: string) => text.replace(/[^\t -~\x80-\xff]/g, "\xe9");

export const addresses: Target = {
  share: 60_000,
  prepare: () => (dice) => {
    const text = dice.damageText(dice.pick(ADDRESSES) + dice.pick(["", "", "/24"]));
    attempt(RangeError, () => parseRange(text));
    const address = parseAddress(text);
    if (address) assertEquals(networkOf(parseAddress(String(address))!), networkOf(address));
    return !!address;
  },
};

export const headers: Target = {
  share: 40_000,
  prepare() {
    const trusted = [parseRange("10.0.0.0/8")];
    const read = peerReader({ trusted, exemptLoopback: true, cookies, log });
    const rules = { allowed: ["https://friend.test"], own: () => [], loopbackOnly: true };
    const url = new URL("http://localhost/");
    return (dice) => {
      const headers = new Headers();
      const valid = {
        "x-forwarded-for": `${dice.pick(ADDRESSES)}, 10.0.0.2`,
        "x-forwarded-host": "play.test:8443",
        "x-forwarded-proto": "https",
        "origin": "https://play.test:8443",
      };
      for (const [name, value] of Object.entries(valid)) {
        headers.set(name, dice.oneIn(2) ? value : asHeader(dice.damageText(value)));
      }
      const proxied = !dice.oneIn(4);
      const peer = read({ url, headers, remoteAddress: proxied ? "10.0.0.1" : "198.51.100.1" });
      if (!proxied) assertEquals([peer.address, peer.origin], ["198.51.100.1", url.origin]);
      assertEquals(new URL(peer.origin).origin, peer.origin);
      attempt(Refusal, () => checkHost(peer, rules));
      return originKindOf(peer, rules) === "same";
    };
  },
};

export const cookie: Target = {
  share: 40_000,
  prepare() {
    const id = "0123456789abcdef01234567";
    const [pair] = cookies.write(id, { secure: false, crossSite: false }).split(";");
    return (dice) => {
      const cookie = asHeader(dice.damageText(`theme=dark; ${pair}; other=1`));
      const session = cookies.read(new Headers({ cookie }));
      assert(session === undefined || (session === id && cookie.includes(pair)), cookie);
      return session !== undefined;
    };
  },
};

export const flags: Target = {
  share: 40_000,
  // `parseArgs` takes "-abc" for three flags, and spends about 3 kB on each.
  allocationMb: 128,
  prepare() {
    // The two TLS flags are left out: they name files to read, and parse nothing.
    const valid = [
      ...["--port 80", "--host [::1]", "--relay a:4:migration,b:2", "--seats-per-address 2"],
      ...["--trust-proxy 10.0.0.0/8,::1", "--public-url https://a.test/b", "--transport ws"],
      ...["--allow-origin https://a.test,*", "--limit rooms=5,joinMs=9", "--log-level warn"],
      ...["--admin-token 0123456789abcdef", "--csp off", "--data=d game.ts", "-- a.ts"],
    ];
    return (dice) => {
      const [flag, value] = dice.pick(valid).split(" ");
      const args = [dice.oneIn(6) ? dice.damageText(flag) : flag, dice.damageText(value)];
      if (dice.oneIn(2)) args.unshift(...dice.pick(valid).split(" "));
      const env = () => dice.oneIn(60) ? dice.text() : undefined;
      return !!attempt(UsageError, () => parseCommandLine(args, env));
    };
  },
};

export const socketUrls: Target = {
  share: 30_000,
  prepare: () => (dice) => {
    const path = dice.damageText(dice.pick(["play/game/room-1", "watch/game/r?format=compact"]));
    const rawHeaders = ["Host", dice.oneIn(4) ? asHeader(dice.damageText("a.test:80")) : "a.test"];
    const incoming = { url: dice.oneIn(8) ? path : `/${path}`, rawHeaders, socket: {} };
    const url = attempt(Refusal, () => headOf(incoming as Loose, false).url);
    if (!url) return false;
    assertEquals(url.origin, new URL(`http://${rawHeaders[1].trim()}`).origin);
    const target = attempt(Refusal, () => readTarget(url, { game: () => ({}) } as Loose));
    assert(!target || /^[\w-]{1,64}$/.test(target.room));
    return !!target && !!attempt(Refusal, () => joinOfWatchUrl(url));
  },
};

/** The router, a JSON body and a page's folder, which has a dotfile and a neighbour to keep. */
export const http: Target = {
  share: 10_000,
  async prepare(folder) {
    Deno.mkdirSync(`${folder}/page/art`, { recursive: true });
    for (const name of ["page/index.html", "page/art/a.css", "page/.hidden", "outside"]) {
      Deno.writeTextFileSync(`${folder}/${name}`, /hidden|outside/.test(name) ? "SECRET" : "fine");
    }
    const page = new PageFolder(`${folder}/page`, log);
    const answer = await createRouter(
      [{
        method: "POST",
        path: "/api/games/:game/match",
        answer: async ({ request }) => json(await readJsonBody(request)),
      }],
      (call) => page.answer(call),
      log,
    );
    const paths = ["", "art/a.css", "art/..%2f.hidden", "%2e%2e%2foutside", "api/games/g/match"];
    return async (dice) => {
      const valid = dice.pick(paths);
      const path = dice.oneIn(3) ? valid : dice.damageText(valid);
      const body = dice.damageMessage('{"name":"Ann","options":{"a":[1]}}') as string;
      const init = valid.startsWith("api") ? { method: "POST", body } : {};
      const response = await answer(new Request(`http://localhost/${path}`, init), {} as Loose);
      const text = await response.text();
      assert(response.status < 500 && !text.includes("SECRET"), `${path}: ${text}`);
      return response.ok;
    };
  },
};
