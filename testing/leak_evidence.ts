/**
 * Tells a leak from a coincidence, given trials of one tick. Each test takes the paths of the
 * secrets that the tick made.
 *
 * @module
 */
import type { Data } from "../wire/schema/codec.ts";
import { type Differences, differences } from "./observation.ts";

/** A text or list this long is unlikely to equal a secret by chance. */
const DISTINCTIVE_LENGTH = 3;
/** What is sent has been rounded. */
const ROUNDING = 0.02;

/** How a run with one source changed differs from the true run. */
export interface Trial {
  readonly ofDraw: boolean;
  readonly world: Differences;
  /** What the viewer is sent, and what a spectator who sees every entity is. */
  readonly seen: Differences;
  readonly published: Differences;
}

/** The paths of something that the viewer is sent, and of the secret that it tells of. */
export interface Leak {
  readonly seen: string;
  readonly secret: string;
}

type Part = "world" | "seen" | "published";

/** A value that equals a secret in every trial. */
export function findCopy(
  trials: readonly Trial[],
  secrets: ReadonlySet<string>,
  viewer: number | null,
): Leak | undefined {
  for (const secret of secrets) {
    const first = trials.find(({ world }) => world.has(secret));
    if (!first) continue;
    const copiesIn = (part: Part): string[] =>
      [...first[part].keys()].filter((path) =>
        trials.every((it) => isSameChange(it.world.get(secret), it[part].get(path)))
      );
    const copies = copiesIn("seen");
    const [seen] = copies;
    if (seen === undefined) continue;
    // Two players may be dealt one secret. The viewer then has a copy that is theirs alone.
    const isViewers = (path: string): boolean =>
      !secrets.has(path) && (!copies.every(isEvent) || isTwin(path, secret, viewer));
    const shared = copiesIn("world").some(isViewers) && copiesIn("published").length === 0;
    if (!shared) return { seen, secret };
  }
}

/** A value, such as a sum, that changes with a draw which changes nothing but secrets. */
export function findDerived(
  trials: readonly Trial[],
  secrets: ReadonlySet<string>,
): Leak | undefined {
  const changesSecret = ({ world }: Trial): boolean =>
    [...world.keys()].some((it) => secrets.has(it));
  for (const { ofDraw, world, seen } of trials) {
    const changed = [...world.keys()];
    if (!ofDraw || changed.length === 0 || !changed.every((it) => secrets.has(it))) continue;
    for (const [path, [was, now]] of seen) {
      // What comes or goes with the draw has come into sight or left it.
      if (!isEvent(path) || was === undefined || now === undefined) continue;
      // A shuffle can trade a secret card for one that is only shown, and never stored.
      const traded = [...world.values()].some(([from, to]) => isNear(from, now) || isNear(to, was));
      const hasOtherSource = trials.some((it) => it.seen.has(path) && !changesSecret(it));
      if (!traded && !hasOtherSource) return { seen: path, secret: changed[0] };
    }
  }
}

/** A secret that no trial changes, sent whole in an event, and found nowhere in the `disguised` world. */
export function findConstant(
  trials: readonly Trial[],
  secrets: ReadonlySet<string>,
  world: Data,
  seen: Data,
  disguised: Data,
): Leak | undefined {
  const isFixed = (path: string): boolean =>
    secrets.has(path) && !trials.some((it) => it.world.has(path));
  const known = new Set(distinctive(disguised).map(({ text }) => text));
  const sent = new Map(
    distinctive(seen).filter(({ path }) => isEvent(path)).map(({ text, path }) => [text, path]),
  );
  for (const { text, path, value } of distinctive(world)) {
    const leaves = [...differences({ [path]: value }, undefined).keys()];
    if (!sent.has(text) || known.has(text) || !leaves.some(isFixed)) continue;
    return { seen: sent.get(text)!, secret: path };
  }
}

function isEvent(path: string): boolean {
  return /^(event|action) /.test(path);
}

/** Whether a path is the secret's own but for naming the viewer's seat, or another entity. */
function isTwin(path: string, secret: string, viewer: number | null): boolean {
  const [own, other] = [path, secret].map((it) => it.split("."));
  return own.length === other.length &&
    own.every((key, at) =>
      key === other[at] || key === String(viewer) || at === 0 && key !== "state"
    );
}

function distinctive(value: unknown, path = ""): { text: string; path: string; value: unknown }[] {
  const long = (typeof value === "string" || Array.isArray(value)) &&
    value.length >= DISTINCTIVE_LENGTH;
  const parts = typeof value === "object" ? Object.entries(value ?? {}) : [];
  return [
    ...long ? [{ text: JSON.stringify(value), path, value }] : [],
    ...parts.flatMap(([key, item]) => distinctive(item, path ? `${path}.${key}` : key)),
  ];
}

function isSameChange(
  a: readonly unknown[] | undefined,
  b: readonly unknown[] | undefined,
): boolean {
  return a && b ? isNear(a[0], b[0]) && isNear(a[1], b[1]) : a === b;
}

export function isNear(a: unknown, b: unknown): boolean {
  return a === b || typeof a === "number" && typeof b === "number" && Math.abs(a - b) <= ROUNDING;
}
