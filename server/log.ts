/** One thing that the server has to say. */
export interface LogEntry {
  /** How much it matters. */
  readonly level: "info" | "warn" | "error";
  /** Fixed words, never a user's, so that entries can be counted and searched for. */
  readonly message: string;
  /** The particulars, such as `game` and `room`. What was thrown is in `error`. */
  readonly fields: Readonly<Record<string, unknown>>;
}

export type Logger = Record<
  LogEntry["level"],
  (message: string, fields?: LogEntry["fields"]) => void
>;

/** A logger that hands its entries to `write`, or else prints them on standard error. */
export function createLogger(write: (entry: LogEntry) => void = print): Logger {
  const at = (level: LogEntry["level"]): Logger["info"] => (message, fields = {}) => {
    const entry = { level, message, fields };
    try {
      write(entry);
    } catch {
      // Entries are written while a fault is being handled, which must not be cut short.
      print(entry);
    }
  };
  return { info: at("info"), warn: at("warn"), error: at("error") };
}

/**
 * One line, then any error indented under it. Values are quoted and control characters escaped, so
 * that a player's text can neither forge an entry nor drive the terminal.
 */
export function formatEntry({ level, message, fields: { error, ...fields } }: LogEntry): string {
  const pairs = Object.entries(fields).map(([key, value]) => ` ${key}=${JSON.stringify(value)}`);
  const detail = error === undefined ? [] : describe(error).split("\n");
  return [`${level}: ${message}${pairs.join("")}`, ...detail]
    .map((line) => line.replace(/\p{Cc}/gu, (char) => `\\x${char.charCodeAt(0).toString(16)}`))
    .join("\n    ");
}

function describe(error: unknown): string {
  return typeof error === "string" ? error : Deno.inspect(error, { colors: false });
}

function print(entry: LogEntry): void {
  console.error(`${new Date().toISOString()} ${formatEntry(entry)}`);
}
