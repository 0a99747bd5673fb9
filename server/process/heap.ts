/**
 * For `deno run`: caps each half of V8's young heap at 8 MB. Every open socket has a timer and a
 * promise alive at each collection, which V8 takes as a reason to double that heap again and again.
 * It cannot be set once the process has started. See "Memory" in docs/deployment.md.
 */
export const HEAP_FLAG = "--v8-flags=--max-semi-space-size=8";
