import { createHash } from "node:crypto";

/** Carries a page's {@link inlineSources} to the gateway, which moves them into the policy. */
export const INLINE_HEADER = "x-tickwire-inline";

/** More would make a header that proxies refuse. */
const BLOCKS_MAX = 24;
const BLOCK = /<!--[^]*?-->|<(script|style)\b[^>]*>([^]*?)<\/\1\s*>/gi;

/**
 * The hashes of the scripts and styles that an author wrote into a page, as a content security
 * policy lists them. They then run, while anything that is put into the page later does not.
 */
export function inlineSources(html: Uint8Array): string {
  // A browser hashes the text after it has made every line end alike.
  const text = new TextDecoder().decode(html).replace(/\r\n?/g, "\n");
  return text.matchAll(BLOCK).filter(([, , block]) => block).take(BLOCKS_MAX)
    .map(([, , block]) => `'sha256-${createHash("sha256").update(block).digest("base64")}'`)
    .toArray().join(" ");
}
