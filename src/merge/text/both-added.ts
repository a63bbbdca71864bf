// Joins what both sides added at one place, if it is whole members of a set.

import { required } from "../../base/collections.js";
import type { Member } from "../../formats/outlines/outline.js";
import { isBlank, linesOf, type Line, type Side, type Version } from "./versions.js";

/** A member with the comments above it, after the blank lines in `gap`. */
interface Entry {
  member: Member;
  depth: number;
  gap: Line[];
  lines: Line[];
}

/** Added lines that hold nothing but members, and then the blank lines in `tail`. */
export interface Addition {
  entries: Entry[];
  tail: Line[];
}

/** Gives `undefined` unless the lines are whole members, with comments only above them. */
export function additionIn(version: Version, side: Side, from: number, to: number): Addition | undefined {
  const { outline } = version;
  if (!outline || outline.inComment.has(from) || outline.inComment.has(to)) return undefined;
  const inside = outline.members.filter((one) => one.ownsLines && one.from >= from && one.to <= to);
  const entries: Entry[] = [];
  let start = from;
  for (let line = from; line < to; line = Math.max(line + 1, start)) {
    if (outline.isEmpty[line]) continue;
    const member = inside.find((one) => one.from === line);
    if (!member || outline.inComment.has(member.to)) return undefined;
    const all = linesOf(version, side, start, member.to).with(line - start, {
      text: required(version.lines[line]),
      origin: { side, line },
      member,
    });
    const gap = all.splice(
      0,
      all.findIndex(({ text }) => !isBlank(text)),
    );
    entries.push({ member, depth: required(outline.enclosing[line]).length, gap, lines: all });
    start = member.to;
  }
  const tail = linesOf(version, side, start, to);
  return entries.length > 0 && tail.every(({ text }) => isBlank(text)) ? { entries, tail } : undefined;
}

/**
 * Each side keeps its own order, and a member that both added appears once. Gives `undefined` if the order could
 * matter.
 */
export function joinAdditions(ours: Addition, theirs: Addition): Line[] | undefined {
  const [ourTexts, theirTexts] = [ours.entries.map(textOf), theirs.entries.map(textOf)];
  const shared = ourTexts.filter((text) => theirTexts.includes(text));
  if (shared.join("\0") !== theirTexts.filter((text) => ourTexts.includes(text)).join("\0")) return undefined;
  const [a, b] = [[...ours.entries], [...theirs.entries]];
  const takeUntil = (entries: Entry[], text: string | undefined): Entry[] =>
    entries.splice(0, text === undefined ? entries.length : entries.map(textOf).indexOf(text));

  const joined: Entry[] = [];
  for (const text of [...shared, undefined]) {
    const run = joinRuns(takeUntil(a, text), takeUntil(b, text), text === undefined ? ours.tail : []);
    if (!run) return undefined;
    joined.push(...run, ...a.splice(0, 1));
    b.shift();
  }
  const endsInComma = [ours, theirs].every(({ entries }) => hasComma(required(entries.at(-1))));
  const lines = joined.flatMap((entry, at) => [
    ...entry.gap,
    ...withComma(entry, at < joined.length - 1 || endsInComma),
  ]);
  return [...lines, ...theirs.tail];
}

/** `between` is the blank lines that followed `ours`. They separate it from `theirs` if that has none of its own. */
function joinRuns(ours: Entry[], theirs: Entry[], between: Line[]): Entry[] | undefined {
  const all = [...ours, ...theirs];
  const isSequential = (entries: Entry[]): boolean => entries.some(({ member }) => member.order === "sequential");
  if (all.some(({ member }) => member.order === "fixed") || (isSequential(ours) && isSequential(theirs)))
    return undefined;
  const [first, second] = [ours[0], theirs[0]];
  if (!first || !second) return all;

  const isCompact = (entry: Entry): boolean =>
    entry.member.sortKey !== undefined &&
    entry.depth === first.depth &&
    (entry.gap.length === 0 || entry === first || entry === second);
  if (all.every(isCompact) && first.gap.length === second.gap.length) {
    const sorted = [ours, theirs].every((run) => run.toSorted(bySortKey).every((entry, at) => entry === run[at]));
    return (sorted ? all.toSorted(bySortKey) : all).map((entry, at) => ({ ...entry, gap: at === 0 ? first.gap : [] }));
  }
  // A member that continues an inner set, such as the last class or table, must come before one that begins after that
  // set.
  const spaced = { ...second, gap: second.gap.length > 0 ? second.gap : between };
  const [a, b] = [[...ours], [spaced, ...theirs.slice(1)]];
  return all.map(() => required(((b[0]?.depth ?? -1) > (a[0]?.depth ?? -1) ? b : a).shift()));
}

function bySortKey({ member: { sortKey: a = "" } }: Entry, { member: { sortKey: b = "" } }: Entry): number {
  return Number(a > b) - Number(a < b);
}

function textOf(entry: Entry): string {
  return withComma(entry, false)
    .map(({ text }) => text)
    .join("");
}

function hasComma({ member, lines }: Entry): boolean {
  return member.commaColumn !== undefined && lines.at(-1)?.text[member.commaColumn] === ",";
}

function withComma(entry: Entry, isWanted: boolean): Line[] {
  const { member, lines } = entry;
  const [column, last] = [member.commaColumn, required(lines.at(-1))];
  if (column === undefined || hasComma(entry) === isWanted) return lines;
  const rest = isWanted ? `,${last.text.slice(column)}` : last.text.slice(column + 1);
  return lines.with(-1, { ...last, text: last.text.slice(0, column) + rest });
}
