import { sideOf, type Hunk } from "../../model/patch.js";
import { endOfSection, findAnchor, MOST_ANCHORS } from "./anchors.js";
import { EXACT, MOST_LISTED, TIERS, type Lines, type Match, type Placed } from "./lines.js";
import { firstOf } from "./occurrences.js";
import type { EditReport } from "./edit-report.js";

/** Finds Begin Patch's hunks, each after the last. */
export function placeForward(lines: Lines, hunks: Hunk[], report: EditReport): Placed[] {
  const placed: Placed[] = [];
  let last: Placed | undefined;
  for (const [index, hunk] of hunks.entries()) {
    const found = place(lines, { name: `hunk ${index + 1}`, hunk }, last, report);
    if (found) placed.push(found);
    if (found && found.at < lines.length) last = found;
  }
  return placed;
}

function withoutTrailing(hunk: Hunk, isDropped: (text: string) => boolean): Hunk {
  const end = hunk.lines.findLastIndex(({ kind, text }) => kind !== " " || !isDropped(text));
  return { ...hunk, lines: hunk.lines.slice(0, end + 1) };
}

function endOf({ at, hunk }: Placed): number {
  return at + sideOf(hunk, "old").length;
}

function place(
  lines: Lines,
  given: Pick<Placed, "name" | "hunk">,
  last: Placed | undefined,
  report: EditReport,
): Placed | void {
  const { name } = given;
  const cursor = last ? endOf(last) : 0;
  // The next hunk may share the last one's trailing context.
  const earliest = last ? endOf({ ...last, hunk: withoutTrailing(last.hunk, () => true) }) : 0;
  const anchor = followAnchors(lines, given.hunk.anchors, cursor);
  if (typeof anchor === "string") {
    return report.noMatch(`the @@ line of ${name}`, lines, { old: [anchor], next: [] });
  }

  // Empty lines at the end may be context, or only space before the next hunk.
  const trimmed = withoutTrailing(given.hunk, (text) => text === "\n");
  const old = sideOf(trimmed, "old");
  if (old.length === 0) {
    const starts = anchor && !trimmed.atEnd ? anchor.map((at) => at + 1) : [lines.length];
    if (starts.length === 1) return { name, hunk: trimmed, tier: EXACT, at: starts[0] ?? 0 };
    return report.ambiguous(name, starts);
  }
  const attempts = [given.hunk, trimmed].flatMap((hunk) => [cursor, earliest].map((from) => ({ hunk, from })));
  for (const { hunk, from } of attempts) {
    const match = search(lines, hunk, from, anchor);
    const [at, second] = match?.starts ?? [];
    if (!match || at === undefined) continue;
    if (second === undefined) return { name, hunk, tier: match.tier, at };
    if (match.tier !== EXACT || anchor) return report.ambiguous(name, match.starts);
    if (!last) report.notes.push(`${name} fits at line ${second + 1} too; the first place, line ${at + 1}, was taken.`);
    return { name, hunk, tier: match.tier, at };
  }

  const elsewhere = lines.match(old, TIERS, 0, 1)?.starts[0];
  if (elsewhere === undefined) return report.noMatch(name, lines, { old, next: sideOf(trimmed, "new") });
  const why = trimmed.atEnd ? "not at the end of the file" : anchor ? "above its @@ line" : "above the hunk before it";
  const hint = "Put the hunks in the order of the file, each below its @@ line.";
  return report.refuse(`${name} matches only at line ${elsewhere + 1}, ${why}`, { line: elsewhere + 1, hint });
}

/** The lines that the innermost anchor may mean, or the text of an anchor that is not there. */
function followAnchors(lines: Lines, anchors: string[], cursor: number): number[] | string | undefined {
  let found: number[] | undefined;
  for (const anchor of anchors) {
    const inner = found?.slice(0, MOST_ANCHORS).flatMap((outer) => {
      return linesMeant(lines, anchor, cursor, outer + 1, endOfSection(lines, outer));
    });
    // Stacked anchors need not be nested.
    const from = (found?.[0] ?? -1) + 1;
    found = inner?.length ? [...new Set(inner)] : linesMeant(lines, anchor, cursor, from, lines.length);
    if (found.length === 0) return anchor;
  }
  return found;
}

/** Between `from` and `to`. An exact anchor, or one under another, is the next that fits. */
function linesMeant(lines: Lines, anchor: string, cursor: number, from: number, to: number): number[] {
  const match = findAnchor(lines, anchor, Math.max(cursor, from));
  const ahead = match?.starts.filter((at) => at < to) ?? [];
  if (ahead.length > 0) return match?.tier === EXACT || from > 0 ? ahead.slice(0, 1) : ahead;
  // A second hunk in the same function repeats the anchor, which is by now before the cursor.
  const behind = from < cursor ? findAnchor(lines, anchor, from)?.starts : undefined;
  return behind?.filter((at) => at < Math.min(to, cursor)).slice(-1) ?? [];
}

function search(lines: Lines, hunk: Hunk, cursor: number, anchors: number[] | undefined): Match | undefined {
  const old = sideOf(hunk, "old");
  if (hunk.atEnd) {
    const ends = [lines.length, lines.all.findLastIndex((line) => line.trim() !== "") + 1];
    const starts = ends.map((end) => end - old.length).filter((at) => at >= cursor);
    const fits = TIERS.flatMap((tier) =>
      starts.filter((at) => lines.matchesAt(old, tier, at)).map((at) => ({ tier, starts: [at] })),
    );
    return fits[0];
  }
  if (!anchors) {
    const exact = firstOf(lines.find(old, EXACT, cursor), cursor === 0 ? 2 : 1);
    return exact.length > 0 ? { tier: EXACT, starts: exact } : lines.match(old, TIERS, cursor, MOST_LISTED);
  }
  // The hunk may repeat its anchor as context. A loose match in the anchor's own section beats an exact one beyond it.
  const from = (anchor: number): number => Math.max(anchor - old.length + 1, cursor);
  if (anchors.length > MOST_ANCHORS) return lines.match(old, TIERS, from(anchors[0] ?? 0), MOST_LISTED);
  for (const isBounded of [true, false]) {
    for (const tier of TIERS) {
      const starts = anchors.flatMap((anchor) =>
        firstOf(lines.find(old, tier, from(anchor)), 1).filter((at) => !isBounded || at < endOfSection(lines, anchor)),
      );
      if (starts.length > 0) return { tier, starts: [...new Set(starts)] };
    }
  }
  return undefined;
}
