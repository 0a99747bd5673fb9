/** How long the server waits, and how much it keeps, for anyone. docs/server.md lists them. */
export const LIMITS = {
  /** From a `/play` socket's opening to its `join`. */
  joinMs: 5000,
  /** For the `authenticate` hook to answer. */
  authenticateMs: 5000,
  /** Messages kept from a client that sends before it has been let in. */
  earlyMessages: 256,
  /** Their total size. */
  earlyBytes: 65_536,
  /** The body of an HTTP request. */
  bodyBytes: 16_384,
  /** Silence, pings unanswered, before a socket is taken for dead. */
  silenceMs: 30_000,
  /** For the bundler, which may first have to download packages. */
  bundleMs: 120_000,
  /** For sockets and `onEvent` hooks to finish when the server closes. */
  closeMs: 2000,
} as const;
