import { createHash } from "node:crypto";

/** From RFC 6455, section 1.3. */
const KEY_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
/** 16 bytes in base64. */
const KEY = /^[A-Za-z\d+/]{22}==$/;
/** An HTTP token. */
const PROTOCOL = /^[\w!#$%&'*+.^`|~-]+$/;

/** The answer that accepts a request for a WebSocket. Throws if the request will not do. */
export function acceptUpgrade(method: string | undefined, headers: Headers): Uint8Array {
  const key = headers.get("sec-websocket-key") ?? "";
  const version = headers.get("sec-websocket-version");
  const protocols = headers.get("sec-websocket-protocol")?.split(/[ \t]*,[ \t]*/) ?? [];
  if (method !== "GET") throw new Error("Invalid HTTP method");
  if (!KEY.test(key)) throw new Error("Missing or invalid Sec-WebSocket-Key header");
  if (version !== "13" && version !== "8") {
    throw new Error("Missing or invalid Sec-WebSocket-Version header");
  }
  if (!protocols.every((it) => PROTOCOL.test(it)) || new Set(protocols).size < protocols.length) {
    throw new Error("Invalid Sec-WebSocket-Protocol header");
  }
  const lines = [
    "HTTP/1.1 101 Switching Protocols",
    "Upgrade: websocket",
    "Connection: Upgrade",
    `Sec-WebSocket-Accept: ${createHash("sha1").update(key + KEY_SUFFIX).digest("base64")}`,
    // A browser that offers subprotocols fails unless one is chosen.
    ...protocols.slice(0, 1).map((it) => `Sec-WebSocket-Protocol: ${it}`),
  ];
  return new TextEncoder().encode(`${lines.join("\r\n")}\r\n\r\n`);
}
