import { diffArrays } from "diff";
import { LIMITS, fileTooLarge } from "../../model/limits.js";
import type { Hunk, HunkLine } from "../../model/patch.js";
import type { Edit } from "../../model/plan.js";
import { unique } from "../../base/collections.js";
import { lineAt, splitLines, toLf } from "../../base/text.js";
import { lineEndingsOf, withLineEnding, type LineEndings } from "./line-endings.js";
import { Lines, MOST_LISTED, TIERS } from "./lines.js";
import { disjoint, firstOf, occurrencesInText } from "./occurrences.js";
import { PagedText } from "./paged-text.js";
import { applyPlaced } from "./placed-hunks.js";
import type { EditReport } from "./edit-report.js";

/** Past this many differing lines, finding those that stay costs more than it is worth. */
const MOST_ALIGNED = 2000;
const REFUSED = Symbol("refused");

type Range = [from: number, to: number];

/** Replaces the offsets `from` to `to` with `text`. */
interface Replacement {
  from: number;
  to: number;
  text: string;
}

/** A replacement as a hunk, so that the lines which it leaves alone keep the file's own bytes. */
function toHunk(old: string[], next: string[]): Hunk {
  const parts = diffArrays(old, next, { maxEditLength: MOST_ALIGNED }) ?? [
    { removed: true, added: false, value: old },
    { removed: false, added: true, value: next },
  ];
  const lines = parts.flatMap(({ added, removed, value }) =>
    value.map((text): HunkLine => ({ kind: added ? "+" : removed ? "-" : " ", text })),
  );
  return { lines, anchors: [] };
}

function wholeLines(text: string): string[] {
  return splitLines(text === "" || text.endsWith("\n") ? text : `${text}\n`);
}

/**
 * Replaces whole lines, at the first tier that has a match. Returns the range of old lines that it touched. Of several
 * matches, it takes the one at an `expected` line, if only one is.
 */
export function replaceLines(
  lines: Lines,
  name: string,
  edit: Edit,
  report: EditReport,
  expected: number[] = [],
): Range | undefined {
  const [old, next] = [wholeLines(toLf(edit.search)), wholeLines(toLf(edit.replace))];
  const match = edit.search.trim() === "" ? undefined : lines.match(old, TIERS, 0, edit.all ? Infinity : MOST_LISTED);
  const named = unique(expected).filter((at) => match && lines.matchesAt(old, match.tier, at));
  if (match && named.length === 1) match.starts = named;
  if (!match || (match.starts.length > 1 && !edit.all)) {
    if (match) report.ambiguous(name, match.starts);
    else report.noMatch(name, lines, { old, next });
    return undefined;
  }
  const starts = [...disjoint(match.starts, old.length)];
  if (starts.length * edit.replace.length > LIMITS.fileBytes)
    return void report.problems.push(fileTooLarge("the result"));
  const hunk = toHunk(old, next);
  applyPlaced(
    lines,
    starts.map((at) => ({ name, hunk, at, tier: match.tier })),
    report,
  );
  return [starts[0] ?? 0, (starts.at(-1) ?? 0) + old.length];
}

/** A plan's edits, in order: exact text anywhere, or else whole lines. Those that fit apply even if others do not. */
export function applyEdits(original: string, edits: Edit[], report: EditReport): string {
  const text = new PagedText(original);
  let endings = lineEndingsOf(original);
  /** The same text, from the first edit that is not exact. Each change to one is carried over to the other. */
  let lines: Lines | undefined;
  for (const [index, edit] of edits.entries()) {
    const name = `edit ${index + 1}`;
    const exact = replaceExactly(text, endings, name, edit, report);
    if (exact === undefined) {
      const { length } = (lines ??= new Lines(text.slice()));
      const [at, end] = replaceLines(lines, name, edit, report) ?? [];
      if (at === undefined || end === undefined) continue;
      if (end === length) text.replace(0, text.length, lines.text());
      else text.replace(text.startOf(at), text.startOf(end), lines.all.slice(at, end + lines.length - length).join(""));
    } else if (exact !== REFUSED) {
      const [at, end] = [text.lineAt(exact.from), text.lineAt(exact.to) + 1];
      const rest = text.length - text.startOf(end);
      text.replace(exact.from, exact.to, exact.text);
      if (rest === 0) lines = undefined;
      lines?.change([{ at, removed: end - at, added: splitLines(text.slice(text.startOf(at), text.length - rest)) }]);
    }
    if (endings.usual === undefined && edit.replace.includes("\n")) endings = lineEndingsOf(edit.replace);
  }
  return text.slice();
}

/** A range of `text` that contains every occurrence of `search`, whatever its line endings. */
function rangeAround(text: PagedText, search: string): Range | undefined {
  const longest = search.split(/[\r\n]/).reduce((best, line) => (line.length > best.length ? line : best));
  const [span, margin] = [text.span(longest), 2 * search.length + 2];
  return span && [Math.max(span[0] - margin, 0), Math.min(span[1] + margin, text.length)];
}

/** `undefined` if the text is not there, line endings aside. */
function replaceExactly(
  whole: PagedText,
  { usual, mixed }: LineEndings,
  name: string,
  edit: Edit,
  report: EditReport,
): Replacement | typeof REFUSED | undefined {
  const search = toLf(edit.search);
  const range = search === "" ? undefined : rangeAround(whole, search);
  if (!range) return undefined;
  const text = whole.slice(...range);
  const plain = toLf(text);
  const some = firstOf(occurrencesInText(plain, search), edit.all ? 1 : MOST_LISTED);
  if (some.length === 0) return undefined;
  if (some.length > 1) {
    const starts = some.map((at) => whole.lineAt(range[0]) + lineAt(plain, at) - 1);
    report.ambiguous(name, starts, 'Add the text around it until only one place fits, or set "all".');
    return REFUSED;
  }

  const replacement = withLineEnding(edit.replace, usual);
  const room = LIMITS.fileBytes - (whole.length - text.length);
  const inOriginal = offsetsIn(text);
  const first = inOriginal(some[0] ?? 0);
  let [result, kept] = ["", first];
  const pieces: string[] = [];
  for (const start of edit.all ? disjoint(occurrencesInText(plain, search), search.length) : some) {
    const [from, to] = [inOriginal(start), inOriginal(start + search.length)];
    pieces.push(text.slice(kept, from), mixed ? withOwnEndings(text.slice(from, to), replacement) : replacement);
    kept = to;
    if (pieces.length * (replacement.length + 1) < 100_000) continue;
    result += pieces.splice(0).join("");
    if (result.length > room) return (report.problems.push(fileTooLarge("the result")), REFUSED);
  }
  return { from: range[0] + first, to: range[0] + kept, text: result + pieces.join("") };
}

/** Turns rising offsets in the text without CRs into offsets in `text`. */
function offsetsIn(text: string): (offset: number) => number {
  let [passed, next] = [0, text.indexOf("\r\n")];
  return (offset) => {
    for (; next !== -1 && next - passed < offset; next = text.indexOf("\r\n", next + 2)) passed += 1;
    return offset + passed;
  };
}

/** In a file with mixed line endings, each new line gets the ending of the line that it replaces. */
function withOwnEndings(found: string, replacement: string): string {
  if (!found.includes("\n")) return replacement;
  const lines = splitLines(found);
  const { lines: steps } = toHunk(splitLines(toLf(found)), splitLines(toLf(replacement)));
  let at = 0;
  return steps
    .map(({ kind, text }) => {
      if (kind !== "+") at += 1;
      const beside = lines[Math.max(at - 1, 0)] ?? "";
      return kind === "-" ? "" : withLineEnding(text, lineEndingsOf(beside).usual ?? lineEndingsOf(found).usual);
    })
    .join("");
}
