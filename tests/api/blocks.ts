/** A fenced block of code in a page of the manual. */
export interface Block {
  language: string;
  code: string;
  line: number;
  /** The file that its first line names, as in `// game.ts`. */
  name?: string;
  /** The file of this repository that it is an excerpt of, from the mark `from=PATH`. */
  from?: string;
  /** False if it has the mark `no-run`. */
  runs: boolean;
}

export function blocksOf(markdown: string): Block[] {
  return [...markdown.matchAll(/^```(\w+)(.*)\n([^]*?)^```/gm)].map((
    { 1: language, 2: marks, 3: code, index },
  ) => ({
    language,
    code,
    line: markdown.slice(0, index).split("\n").length,
    name: /^\/\/ ([\w/.-]+\.ts)\b/.exec(code)?.[1],
    from: /\bfrom=(\S+)/.exec(marks)?.[1],
    runs: !marks.includes("no-run"),
  }));
}
