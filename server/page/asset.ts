import parseRange from "range-parser";
import { createHash } from "node:crypto";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { INLINE_HEADER, inlineSources } from "../gateway/inline_hashes.ts";

/** Some text of a page, held in memory with its compressed form. */
export interface Asset {
  readonly type: string;
  readonly etag: string;
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly gzipped: Uint8Array<ArrayBuffer>;
  /** For HTML: the hashes of its own scripts and styles. */
  readonly inline: string;
}

/** Compresses off the main thread, where rooms are ticking. */
export async function makeAsset(type: string, bytes: Uint8Array<ArrayBuffer>): Promise<Asset> {
  const etag = `W/"${createHash("sha256").update(bytes).digest("hex").slice(0, 24)}"`;
  const inline = type.startsWith("text/html") ? inlineSources(bytes) : "";
  return { type, etag, bytes, inline, gzipped: new Uint8Array(await promisify(gzip)(bytes)) };
}

/** Answers with an asset: compressed if the client can take that, or not at all if it has it. */
export function assetResponse(request: Request, asset: Asset): Response {
  const { type, etag, bytes, gzipped, inline } = asset;
  const headers = cacheHeaders(type, etag);
  if (inline) headers.set(INLINE_HEADER, inline);
  headers.set("vary", "accept-encoding");
  if (isCached(request, etag)) return new Response(null, { status: 304, headers });
  const range = rangeOf(request, etag, bytes.length);
  if (range) {
    return partialResponse(
      range,
      headers,
      bytes.length,
      (start, end) => bytes.subarray(start, end),
    );
  }
  if (!acceptsGzip(request)) {
    return new Response(bytes, { headers });
  }
  headers.set("content-encoding", "gzip");
  return new Response(gzipped, { headers });
}

/** Lets a browser keep a file, provided that it asks each time whether it has changed. */
export function cacheHeaders(type: string, etag: string): Headers {
  return new Headers({
    "content-type": type,
    "cache-control": "no-cache",
    etag,
    "accept-ranges": "bytes",
  });
}

/** Whether the client says that it has this version already. */
export function isCached(request: Request, etag: string): boolean {
  return request.headers.get("if-none-match")?.includes(etag.replace("W/", "")) ?? false;
}

function acceptsGzip({ headers }: Request): boolean {
  return /\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))/i.test(headers.get("accept-encoding") ?? "");
}

/** The bytes from `start` up to `end`, or `"outside"` if the file has none of them. */
export type ByteRange = { readonly start: number; readonly end: number } | "outside";

/** The one range that a request asks for, if it does and its copy is current. A request for several gets the whole file. */
export function rangeOf({ headers }: Request, etag: string, size: number): ByteRange | undefined {
  const header = headers.get("range");
  if (
    !header?.startsWith("bytes=") ||
    (headers.get("if-range") ?? etag).replace("W/", "") !== etag.replace("W/", "")
  ) return undefined;
  const ranges = parseRange(size, header, { combine: true });
  if (typeof ranges === "number") return ranges === -1 ? "outside" : undefined;
  return ranges.length === 1 ? { start: ranges[0].start, end: ranges[0].end + 1 } : undefined;
}

export function partialResponse(
  range: ByteRange,
  headers: Headers,
  size: number,
  read: (start: number, end: number) => BodyInit | null,
): Response {
  headers.set(
    "content-range",
    `bytes ${range === "outside" ? "*" : `${range.start}-${range.end - 1}`}/${size}`,
  );
  headers.set("content-length", String(range === "outside" ? 0 : range.end - range.start));
  return range === "outside"
    ? new Response(null, { status: 416, headers })
    : new Response(read(range.start, range.end), { status: 206, headers });
}
