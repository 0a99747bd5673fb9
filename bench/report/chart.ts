import { figure, type Result } from "./report.ts";

const COLOURS = ["#c3c9d4", "#7d8798", "#5cc2b8", "#0b7a75"];
const PANELS = [
  { title: "Server CPU, µs per client per tick", key: "cpuUsPerClientTick", left: 130 },
  { title: "Bytes per client per second", key: "bytesPerClientSecond", left: 500 },
] as const;
const WIDTH = 870;
const TOP = 52;
const BAR_LENGTH = 270;
const BAR_PITCH = 17;
const GROUP_GAP = 16;

/** An SVG of bars. Workloads differ too much to share a scale, so each has its own. */
export function chartOf(results: readonly Result[]): string {
  const groups = [...Map.groupBy(results, ({ contest }) => contest.name)];
  const parts = PANELS.map(({ title, left }) => text(left, 32, title, 'font-weight="600"'));
  let y = TOP;
  for (const [name, group] of groups) {
    parts.push(text(20, y + group.length * BAR_PITCH / 2 + 3, name, 'font-weight="600"'));
    for (const { key, left } of PANELS) {
      const greatest = Math.max(...group.map((result) => result[key]));
      group.forEach((result, index) => {
        const length = Math.max(1, Math.round(BAR_LENGTH * result[key] / greatest));
        const top = y + index * BAR_PITCH;
        parts.push(bar(left, top, length, index));
        parts.push(text(left + length + 6, top + 11, figure(result[key])));
      });
    }
    y += group.length * BAR_PITCH + GROUP_GAP;
  }
  groups[0][1].forEach(({ variant }, index) => {
    const left = PANELS[0].left + 150 * index;
    parts.push(bar(left, y, 14, index), text(left + 20, y + 11, variant.label));
  });
  parts.push(text(WIDTH - 20, y + 11, "Shorter is better", 'text-anchor="end"'));
  const height = y + 34;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}"` +
    ' font-family="system-ui, sans-serif" font-size="13" fill="#1f2733" role="img">',
    "<title>CPU and bytes of Tickwire and Colyseus</title>",
    `<rect width="${WIDTH}" height="${height}" rx="8" fill="#fff"/>`,
    ...parts,
    "</svg>\n",
  ].join("\n");
}

function bar(x: number, y: number, length: number, series: number): string {
  const colour = COLOURS[series % COLOURS.length];
  return `<rect x="${x}" y="${y}" width="${length}" height="14" rx="2" fill="${colour}"/>`;
}

function text(x: number, y: number, words: string, attributes = ""): string {
  return `<text x="${x}" y="${y}" ${attributes}>${words}</text>`;
}
