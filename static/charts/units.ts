const BRIEF = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export function showCount(count: number): string {
  return WHOLE.format(count);
}

export function showMs(timeMs: number): string {
  return `${BRIEF.format(Math.round(timeMs * 100) / 100)} ms`;
}

export function showBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${BRIEF.format(Math.round(bytes) / 1000 ** power)} ${["B", "kB", "MB", "GB"][power]}`;
}

export function showShare(share: number): string {
  return `${BRIEF.format(Math.round(share * 1000) / 10)}%`;
}

/** The two largest units, as in `3 h 20 min`. */
export function showSpan(timeMs: number): string {
  const seconds = Math.floor(timeMs / 1000);
  const parts = [
    [Math.floor(seconds / 86_400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "min"],
    [seconds % 60, "s"],
  ] as const;
  const first = parts.findIndex(([count, unit]) => count > 0 || unit === "s");
  return parts.slice(first, first + 2).flat().join(" ");
}

/** A rate as people read it, such as `"12.3 kB/s"`, or a dash for none. */
export function showRate(bytesPerSecond: number | undefined): string {
  if (bytesPerSecond === undefined) return "–";
  if (bytesPerSecond < 1e3) return `${Math.round(bytesPerSecond)} B/s`;
  if (bytesPerSecond < 1e6) return `${(bytesPerSecond / 1e3).toFixed(1)} kB/s`;
  return `${(bytesPerSecond / 1e6).toFixed(2)} MB/s`;
}
