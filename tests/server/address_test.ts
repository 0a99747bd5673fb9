import { clientAddress, networkOf, parseAddress, parseRange } from "../../server/net/address.ts";
import { assertEquals, assertThrows } from "../support/assert.ts";

Deno.test("every spelling of an address counts against one network", () => {
  const spellings = {
    "192.0.2.1": `192.0.2.1 192.0.2.1:8080 ::ffff:192.0.2.1 [::FFFF:c000:201]:443 3221225985
      0:0:0:0:0:ffff:c000:0201 64:ff9b::192.0.2.1 2002:c000:201:7::1 2001:0:1:2:3:4:3fff:fdfe`,
    "2001:db8:0:1::/64": `2001:db8:0:1::1 2001:0DB8:0000:0001:a:b:c:d [2001:db8:0:1::2]
      [2001:db8:0:1::2]:443 2001:db8:0:1::3%eth0 [2001:db8:0:1::3%25en-0]:1`,
    "2001:db8:0:2::/64": "2001:db8:0:2::1",
  };
  for (const [network, list] of Object.entries(spellings)) {
    for (const it of list.split(/\s+/)) assertEquals(networkOf(parseAddress(it)!), network, it);
  }
  for (const it of ["", "unknown", "_hidden", "1.2.3.4.5", "[::1", "1::2::3", "256.0.0.1"]) {
    assertEquals(parseAddress(it), undefined, it);
  }
});

Deno.test("X-Forwarded-For is read from the right, through trusted proxies only", () => {
  const trusted = ["10.0.0.0/8", "fd00::/8", "::ffff:172.16.0.0/108"].map(parseRange);
  const cases: [socket: string, header: string | null, client: string | undefined][] = [
    ["192.0.2.1", "198.51.100.1", "192.0.2.1"],
    ["10.0.0.1", null, "10.0.0.1"],
    ["::ffff:10.0.0.1", "198.51.100.1", "198.51.100.1"],
    ["172.17.0.1", "127.0.0.1, 10.0.0.9, 198.51.100.1:99, [fd00::2], 10.0.0.2", "198.51.100.1"],
    ["10.0.0.1", "10.0.0.3,10.0.0.2", "10.0.0.3"],
    ["10.0.0.1", "127.0.0.1, unknown", undefined],
  ];
  for (const [socket, header, client] of cases) {
    assertEquals(clientAddress(parseAddress(socket), header, trusted)?.toString(), client);
  }
});

Deno.test("a range that an operator cannot have meant is refused", () => {
  for (const it of ["", "10", "010.0.0.1", "10.0.0.0/", "10.0.0.0/33", "::/129", "proxy.example"]) {
    assertThrows(() => parseRange(it), RangeError, "10.0.0.0/8");
  }
});
