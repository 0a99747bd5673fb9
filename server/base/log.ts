/** The levels, from the most talkative to the least. */
export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;
export const LOG_FORMATS = ["text", "json"] as const;

/** One thing that the server has to say. */
export interface LogEntry {
  /** How much it matters. */
  readonly level: "debug" | "info" | "warn" | "error";
  /** Fixed words, never a user's, so that entries can be counted and searched for. */
  readonly message: string;
  /** The particulars, such as `game` and `room`. What was thrown is in `error`. */
  readonly fields: Readonly<Record<string, unknown>>;
}

/** What a server logs, and where. */
export interface LogOptions {
  /** The least that an entry must matter to be logged. `"info"` by default. */
  logLevel?: LogEntry["level"];
  /** How standard error is written: for people, the default, or as one JSON object a line. */
  logFormat?: "text" | "json";
  /** Takes the server's log, which otherwise goes to standard error. */
  log?(entry: LogEntry): void;
}

export type Logger = Record<
  LogEntry["level"],
  (message: string, fields?: LogEntry["fields"]) => void
>;

/** The most characters that are printed of one field, or of an error. */
const VALUE_LENGTH_MAX = 8192;
/** Controls, line separators, and the marks that make a terminal reorder text. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
/** A JWT or a bearer token, which an author's hook may well quote in what it throws. */
const CREDENTIAL = /\beyJ[\w-]+\.[\w-]*\.[\w-]*|(?<=\bBearer )[\w.~+/=-]{8,}/g;

/** A logger that hands its entries to `log`, or else prints them, without `adminToken`. */
export function createLogger(options: LogOptions & { adminToken?: string } = {}): Logger {
  const { logLevel = "info", logFormat, adminToken } = options;
  const print = (entry: LogEntry): void => {
    const time = new Date().toISOString();
    console.error(
      "%s",
      logFormat === "json"
        ? formatJson(entry, time, adminToken)
        : `${time} ${formatEntry(entry, adminToken)}`,
    );
  };
  const { log: write = print } = options;
  const at = (level: LogEntry["level"]): Logger["info"] => {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(logLevel)) return () => {};
    return (message, fields = {}) => {
      const entry = { level, message, fields };
      try {
        write(entry);
      } catch {
        // Entries are written while a fault is being handled, which must not be cut short.
        print(entry);
      }
    };
  };
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

/**
 * One line, then any error indented under it. Values are quoted and control characters escaped, so
 * that a player's text can neither forge an entry nor drive the terminal.
 */
export function formatEntry({ level, message, fields: given }: LogEntry, secret?: string): string {
  const { error, ...fields } = printable(given, secret);
  const pairs = Object.entries(fields).map(([key, value]) => ` ${key}=${JSON.stringify(value)}`);
  const detail = error === undefined ? [] : String(error).split("\n");
  return [`${level}: ${message}${pairs.join("")}`, ...detail].map(escapeUnsafe).join("\n    ");
}

/** One line of JSON: `time`, `level` and `message`, which no field can replace, then the fields. */
export function formatJson(entry: LogEntry, time: string, secret?: string): string {
  const head = { time, level: entry.level, message: entry.message };
  return JSON.stringify({ ...head, ...printable(entry.fields, secret), ...head })
    .replace(UNSAFE, unicodeEscape);
}

/** Makes text safe to print on one line of a terminal. */
export function escapeUnsafe(text: string): string {
  return text.replace(
    UNSAFE,
    (char) => char > "\xff" ? unicodeEscape(char) : `\\x${char.charCodeAt(0).toString(16)}`,
  );
}

function unicodeEscape(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** The fields as scalars of a bounded length, with credentials taken out. */
function printable(fields: LogEntry["fields"], secret?: string): Record<string, unknown> {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries.map(([key, value]) => {
    if (value === null || typeof value === "number" || typeof value === "boolean") {
      return [key, value];
    }
    const whole = typeof value === "string" ? value : describe(value);
    const text = secret ? whole.replaceAll(secret, "[redacted]") : whole;
    const shown = text.length > VALUE_LENGTH_MAX ? `${text.slice(0, VALUE_LENGTH_MAX)}…` : text;
    return [key, shown.replace(CREDENTIAL, "[redacted]")];
  }));
}

function describe(value: unknown): string {
  try {
    return Deno.inspect(value, { colors: false });
  } catch {
    return "[a value that throws when it is read]";
  }
}
