/** The most code points in a name. */
export const NAME_LENGTH_MAX = 16;

let graphemes: Intl.Segmenter | undefined;

/** The name of the bot in a seat. No person is given one of this form. */
export function botName(player: number): string {
  return `Bot ${player + 1}`;
}

const INVISIBLE =
  /(?!\u200d\p{Extended_Pictographic}|(?<=(?![\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Han}\p{sc=Zinh}])[\p{L}\p{M}])[\u200c\u200d])[\p{Cc}\p{Cf}\u115f\u1160\u3164\uffa0]/gu;

/** Makes a wanted name fit to show, and different from `taken`, by adding a number if need be. */
export function uniqueName(wanted: string | undefined, taken: Iterable<string>): string {
  // Control and invisible characters would let two names look the same, or reorder a whole line.
  // Joiners stay where they change how a name is drawn: between emoji, and in scripts such as Persian and Hindi.
  const base = (wanted ?? "").slice(0, 256).toWellFormed().normalize("NFC")
    .replace(/[\s\u2800]+/g, " ")
    .replace(INVISIBLE, "")
    .replace(/ +/g, " ").trim();
  const kept = cut(base, NAME_LENGTH_MAX);
  const used = new Set(Array.from(taken, fold));
  // A default name that was numbered in the last room gets a new number, and not a second one.
  const isDefault = fold(kept) === "" || isDefaultName(kept) && used.has(fold(kept));
  const stem = isDefault ? "Player" : kept;
  for (let number = 1;; number++) {
    const suffix = number === 1 ? "" : ` ${number}`;
    let name = (cut(stem, NAME_LENGTH_MAX - suffix.length) + suffix).trim();
    if (/^bot \d+$/.test(fold(name))) name = `Player${suffix}`;
    if (!used.has(fold(name))) return name;
  }
}

/** Whether it is one that a room gives to someone who has none. */
export function isDefaultName(name: string): boolean {
  return /^Player( \d+)?$/.test(name);
}

function fold(name: string): string {
  return name.normalize("NFKC").toLowerCase().replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/ +/g, " ").trim();
}

/** As many whole characters as fit in `max` code points. */
function cut(text: string, max: number): string {
  graphemes ??= new Intl.Segmenter("en");
  let kept = "";
  for (const { segment } of graphemes.segment(text)) {
    max -= [...segment].length;
    if (max < 0) break;
    kept += segment;
  }
  return kept.trimEnd();
}
