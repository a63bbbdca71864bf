import { getOrCreate } from "../../base/collections.js";
import { sideOf, type Diff, type Hunk } from "../../model/patch.js";
import { endOfSection, findAnchor, MOST_ANCHORS } from "./anchors.js";
import { EXACT, LITERAL, MOST_LISTED, UNINDENTED, type Lines, type Match, type Tier, type Placed } from "./lines.js";
import type { EditReport } from "./edit-report.js";

/** If a hunk has wrong counts and several matches, its line number picks one only within this many lines. */
const SLACK = 10;

interface Search extends Match {
  name: string;
  hunk: Hunk;
  old: string[];
}

/** Finds each hunk of a unified diff. Where several places fit, the diff must say which: by number, title or order. */
export function placeHunks(lines: Lines, diff: Diff, tiers: Tier[], report: EditReport): Placed[] {
  let drift = 0;
  const matches = new Map<string, { match: Match | undefined }>();
  const find = (old: string[]): Match | undefined =>
    getOrCreate(matches, JSON.stringify(old), () => ({ match: lines.match(old, tiers) })).match;
  const searches = diff.hunks.flatMap((hunk, index): Search[] => {
    const [name, old] = [`hunk ${index + 1}`, sideOf(hunk, "old")];
    const stated = hunk.start === undefined ? undefined : hunk.start + drift;
    const match =
      old.length === 0 ? insertionPoint(lines, hunk, stated, tiers) : candidates(lines, hunk, stated, tiers, find);
    if (!match) {
      if (tiers[0] === LITERAL) report.refuse(name);
      else if (old.length > 0) report.noMatch(name, lines, { old, next: sideOf(hunk, "new") });
      else report.refuse(`${name} only adds lines, and does not say where`, { hint: "Give it lines of context." });
      return [];
    }
    const starts = narrow(lines, { ...match, name, hunk, old }, stated, diff.ids !== undefined);
    if (starts.length === 1 && hunk.start !== undefined) drift = (starts[0] ?? 0) - hunk.start;
    return [{ ...match, starts, name, hunk, old }];
  });
  narrowByOrder(searches);
  return searches.flatMap(({ name, hunk, tier, starts }): Placed[] => {
    const [at] = starts;
    if (at !== undefined && starts.length === 1) return [{ name, hunk, tier, at }];
    report.ambiguous(name, starts.slice(0, MOST_LISTED));
    return [];
  });
}

function insertionPoint(
  lines: Lines,
  hunk: Hunk,
  stated: number | undefined,
  [tier = EXACT]: Tier[],
): Match | undefined {
  if (lines.length === 0) return { tier, starts: [0] };
  if (stated !== undefined && hunk.isCounted)
    return stated >= 0 && stated <= lines.length ? { tier, starts: [stated] } : undefined;
  const anchor = hunk.anchors[0] === undefined ? undefined : findAnchor(lines, hunk.anchors[0], 0);
  return anchor && { tier, starts: anchor.starts.map((at) => at + 1) };
}

function candidates(
  lines: Lines,
  hunk: Hunk,
  stated: number | undefined,
  [strictest = EXACT]: Tier[],
  find: (old: string[]) => Match | undefined,
): Match | undefined {
  const old = sideOf(hunk, "old");
  const fitsEnd = (at: number): boolean => !mentionsEnd(hunk) || at + old.length === lines.length;
  const isPlain = stated !== undefined && !lacksTrailingContext(hunk) && fitsEnd(stated);
  if (isPlain && lines.matchesAt(old, strictest, stated)) return { tier: strictest, starts: [stated] };
  const match = find(old);
  if (!match || !mentionsEnd(hunk)) return match;
  const atEnd = match.starts.slice(-1).filter(fitsEnd);
  if (atEnd.length === 0 && strictest === LITERAL) return undefined;
  return atEnd.length > 0 ? { ...match, starts: atEnd } : match;
}

/** The hunk has a "No newline at end of file" mark. */
function mentionsEnd(hunk: Hunk): boolean {
  return hunk.lines.some((line) => !line.text.endsWith("\n"));
}

function lacksTrailingContext(hunk: Hunk): boolean {
  return hunk.lines[0]?.kind === " " && hunk.lines.at(-1)?.kind !== " ";
}

function narrow(lines: Lines, search: Search, stated: number | undefined, isFromGit: boolean): number[] {
  const { starts, hunk, old, tier } = search;
  const end = lines.length - old.length;
  // Git leaves out trailing context only at the end of a file.
  if (isFromGit && lacksTrailingContext(hunk) && starts.at(-1) === end) return [end];
  if (stated !== undefined && starts[indexFrom(starts, stated)] === stated) return [stated];
  // The stated line has a match that differs only in whitespace, so either could be meant.
  if (
    stated !== undefined &&
    old.length > 0 &&
    !(isFromGit && tier === LITERAL) &&
    lines.matchesAt(old, UNINDENTED, stated)
  ) {
    return [...starts, stated].toSorted((a, b) => a - b);
  }
  if (starts.length === 1) return starts;
  const titled = underAnchor(lines, search);
  if (stated === undefined || (titled.length === 1 && !isFromGit)) return titled;
  const away = (at: number): number => Math.abs(at - stated);
  const index = indexFrom(starts, stated);
  const [nearest = 0, next = 0] = starts.slice(Math.max(index - 2, 0), index + 2).toSorted((a, b) => away(a) - away(b));
  const isClear = isFromGit && hunk.isCounted ? away(next) > away(nearest) : away(next) > 2 * away(nearest);
  return isClear && (hunk.isCounted || away(nearest) <= SLACK) ? [nearest] : titled;
}

/** The index of the first of the sorted `starts` that is not before `line`. */
function indexFrom(starts: number[], line: number): number {
  let [low, high] = [0, starts.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((starts[middle] ?? line) < line) low = middle + 1;
    else high = middle;
  }
  return low;
}

function underAnchor(lines: Lines, { starts, hunk }: Search): number[] {
  const anchors = hunk.anchors[0] === undefined ? [] : (findAnchor(lines, hunk.anchors[0], 0)?.starts ?? []);
  if (anchors.length > MOST_ANCHORS) return starts;
  const under = anchors.flatMap((anchor) =>
    starts.slice(indexFrom(starts, anchor), indexFrom(starts, endOfSection(lines, anchor) + 1)),
  );
  return under.length > 0 ? [...new Set(under)].toSorted((a, b) => a - b) : starts;
}

/** Hunks come in the order of the file, so a hunk lies between its neighbours, if those are in order themselves. */
function narrowByOrder(searches: Search[]): void {
  const sure = searches.flatMap(({ starts }) => (starts.length === 1 ? starts : []));
  if (sure.length === searches.length || sure.some((at, index) => at <= (sure[index - 1] ?? -1))) return;
  let earliest = -1;
  const firsts = searches.map(({ starts }) => {
    const first = indexFrom(starts, earliest + 1);
    earliest = starts[first] ?? Infinity;
    return first;
  });
  if (earliest === Infinity) return;
  let latest = Infinity;
  for (const [index, search] of [...searches.entries()].toReversed()) {
    const [first = 0, end] = [firsts[index], indexFrom(search.starts, latest)];
    latest = search.starts[end - 1] ?? latest;
    search.starts = search.starts.slice(first, Math.min(end, first + MOST_LISTED));
  }
}
