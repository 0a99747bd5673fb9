/** What replays may take from a server. docs/replays.md lists them. */
export const REPLAY_LIMITS = {
  /** Replays open at once. The operator may open as many again. */
  open: 16,
  /** Of those, from one address. */
  openPerAddress: 4,
  /** How long a replay may stand still with no word from its viewer. */
  idleMs: 600_000,
  /** Files being made at once. The operator may ask for as many again. */
  downloads: 2,
  /** Recordings in a list. */
  listed: 100,
} as const;
