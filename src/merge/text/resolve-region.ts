// The rules for one region that git could not merge. They only propose lines, which `isSound` must then accept.

import { additionIn, joinAdditions, type Addition } from "./both-added.js";
import { changesBetween, type Change } from "./changes.js";
import { linesOf, type Line, type Region, type Replacement, type Side, type Span, type Version } from "./versions.js";

export interface Versions extends Record<Side, Version> {
  base: string[];
}

export interface Proposal {
  replacements: Replacement[];
  bothAdded: boolean;
}

interface SideChange extends Change {
  side: Side;
  /**
   * The lines of the base that it touches. An insertion that repeats the lines beside it could equally be placed above
   * or below them, so it reaches those too.
   */
  reach: Span;
}

/** A conflict with more lines on one side is left as it is, so that no file takes long. */
const MOST_LINES = 2000;

/** `room` is the lines of the base between the regions before and after this one. */
export function resolveRegion(versions: Versions, region: Region, room: Span): Proposal | undefined {
  if (Object.values(region).some(({ from, to }: Span) => to - from > MOST_LINES)) return undefined;
  let [ours, theirs] = [changesOf(versions, "ours", region, room), changesOf(versions, "theirs", region, room)];
  // If no two changes touch, git must have paired the lines differently, so the pairing is ambiguous.
  if (!ours.some((a) => theirs.some((b) => touch(a, b)))) return undefined;

  const proposal: Proposal = { replacements: [], bothAdded: false };
  for (const a of ours) {
    const b = theirs.find((other) => isSameEdit(versions, a, other) || (areInsertions(a, other) && touch(a, other)));
    if (!b) continue;
    const isSame = isSameEdit(versions, a, b);
    const replacement = isSame ? replacementOf(versions, a) : joinInsertions(versions, a, b);
    if (!replacement) return undefined;
    proposal.replacements.push(replacement);
    proposal.bothAdded ||= !isSame;
    [ours, theirs] = [ours.filter((one) => one !== a), theirs.filter((one) => one !== b)];
  }

  const free = new Set([...ours, ...theirs].filter((change) => freeMembersOf(versions, change)));
  // Leave the conflict if both sides add lines. They may be two fixes for one bug, which would both compile.
  const grows = (change: SideChange): boolean => !free.has(change) && change.count > change.to - change.from;
  if (ours.some(grows) && theirs.some(grows)) return undefined;
  if (repeatEachOther(versions, ours, theirs, free)) return undefined;
  for (const [own, other] of [
    [ours, theirs],
    [theirs, ours],
  ] as const) {
    if (hasMoved(versions, own, other)) return undefined;
    if (!own.every((change) => fitsBeside(versions, change, other))) return undefined;
    proposal.replacements.push(...own.map((change) => replacementOf(versions, change)));
  }
  return proposal;
}

function changesOf(versions: Versions, side: Side, region: Region, room: Span): SideChange[] {
  const [{ base }, { lines }, { from, to }] = [versions, versions[side], region[side]];
  const before = base.slice(region.base.from, region.base.to);
  return changesBetween(before, lines.slice(from, to), region.base.from, from).map((change, index, all) => {
    const reach = { from: change.from, to: change.to };
    if (change.kind !== "insertion") return { ...change, side, reach };
    const repeats = (offset: number): boolean => lines[change.at + offset] === lines[change.at + change.count + offset];
    const [top, bottom] = [all[index - 1]?.to ?? room.from, all[index + 1]?.from ?? room.to];
    while (reach.from > Math.max(top, change.from - MOST_LINES) && repeats(reach.from - change.from - 1))
      reach.from -= 1;
    while (reach.to < Math.min(bottom, change.from + MOST_LINES) && repeats(reach.to - change.from)) reach.to += 1;
    return { ...change, side, reach };
  });
}

function touch({ reach: a }: SideChange, { reach: b }: SideChange): boolean {
  return a.from <= b.to && b.from <= a.to;
}

function areInsertions(a: Change, b: Change): boolean {
  return a.kind === "insertion" && b.kind === "insertion";
}

function newLines(versions: Versions, { side, at, count }: SideChange): Line[] {
  return linesOf(versions[side], side, at, at + count);
}

function replacementOf(versions: Versions, change: SideChange): Replacement {
  return { from: change.from, to: change.to, lines: newLines(versions, change) };
}

/** Two removals never count as the same edit, since one side may have moved the lines, or replaced them. */
function isSameEdit(versions: Versions, a: SideChange, b: SideChange): boolean {
  if (a.kind !== b.kind || a.from !== b.from || (a.kind !== "edit" && a.kind !== "insertion")) return false;
  const textOf = (change: SideChange): string =>
    versions[change.side].lines.slice(change.at, change.at + change.count).join("");
  return textOf(a) === textOf(b);
}

/**
 * Reads the insertion as whole members, supposing that it is at line `place`. Gives `undefined` if it is anything else.
 */
function additionAt(versions: Versions, { side, from, at, count }: SideChange, place: number): Addition | undefined {
  return additionIn(versions[side], side, at + place - from, at + place - from + count);
}

function joinInsertions(versions: Versions, a: SideChange, b: SideChange): Replacement | undefined {
  for (let place = Math.min(a.reach.to, b.reach.to); place >= Math.max(a.reach.from, b.reach.from); place -= 1) {
    const [ours, theirs] = [additionAt(versions, a, place), additionAt(versions, b, place)];
    const lines = ours && theirs && joinAdditions(ours, theirs);
    if (lines) return { from: place, to: place, lines };
  }
  return undefined;
}

/** Reads the insertion as members whose order does not matter. Gives `undefined` if it is anything else. */
function freeMembersOf(versions: Versions, change: SideChange): Addition | undefined {
  const addition = change.kind === "insertion" ? additionAt(versions, change, change.from) : undefined;
  return addition?.entries.every(({ member }) => member.order === undefined) ? addition : undefined;
}

/** Whether both sides wrote the same line at different places, so that the result would have it twice. */
function repeatEachOther(versions: Versions, ours: SideChange[], theirs: SideChange[], free: Set<Change>): boolean {
  const written = (changes: SideChange[]): string[] =>
    changes.flatMap((change) => (free.has(change) ? [] : newLines(versions, change).map(({ text }) => text.trim())));
  const ourLines = new Set(written(ours));
  return written(theirs).some((text) => /\w/.test(text) && ourLines.has(text));
}

/** Whether one side changed a line that the other side has moved. The moved line would lack that change. */
function hasMoved(versions: Versions, changes: SideChange[], others: SideChange[]): boolean {
  const written = new Set(others.flatMap((other) => newLines(versions, other).map(({ text }) => text.trim())));
  return changes.some(({ from, to }) =>
    versions.base.slice(from, to).some((text) => /\w/.test(text) && written.has(text.trim())),
  );
}

function removes({ kind }: Change): boolean {
  return kind === "rewrite" || kind === "deletion";
}

/** The changes in `near`, with those that adjoin them, and so on. */
function passageOf(near: SideChange[], all: SideChange[]): SideChange[] {
  const passage = new Set(near);
  for (const one of passage) for (const other of all) if (touch(one, other)) passage.add(other);
  return [...passage];
}

function fitsBeside(versions: Versions, change: SideChange, others: SideChange[]): boolean {
  const near = others.filter((other) => touch(change, other));
  if (near.some((other) => change.from < other.to && other.from < change.to)) return false;
  if (change.kind !== "insertion") {
    // A rewrite that changes the number of lines may have added some to the code that the other side has removed.
    if (change.kind === "rewrite" && change.count !== change.to - change.from && near.some(removes)) return false;
    // A line that survives in the middle of a rewritten passage may match only by chance.
    const removals = others.filter(removes);
    return !(removals.some((other) => other.to <= change.from) && removals.some((other) => other.from >= change.to));
  }
  const removals = passageOf(near, others).filter(removes);
  const free = freeMembersOf(versions, change);
  if (free) {
    // Inside a definition, a rewrite beside a new member may be another solution to the same problem.
    const standsAlone = free.entries.every(({ depth, member }) => depth === 0 || member.sortKey !== undefined);
    const depth = Math.max(...free.entries.map((entry) => entry.depth));
    return (
      near.every(({ kind }) => kind !== "insertion" && (kind !== "rewrite" || standsAlone)) &&
      removals.every((removal) => liesWithin(versions, removal, change, depth))
    );
  }
  // Any other new lines depend on their neighbours. So at most one neighbour may have changed, and only by an edit.
  const { from, to } = change.reach;
  const isBeside = (other: Change): boolean => other.kind === "edit" && (other.to <= from || other.from >= to);
  return removals.length === 0 && near.length <= 1 && near.every(isBeside);
}

/** Whether the removed lines are all inside the set that `insertion` adds to. If not, that set itself may be gone. */
function liesWithin(versions: Versions, removal: Change, insertion: SideChange, depth: number): boolean {
  const { outline } = versions[insertion.side];
  const shift = insertion.at - insertion.from + (removal.from < insertion.from ? 0 : insertion.count);
  for (let line = removal.from + shift; line < removal.to + shift; line += 1)
    if (!outline?.isEmpty[line] && (outline?.enclosing[line]?.length ?? 0) < depth) return false;
  return true;
}
