// Checks that a proposed result still means what each side wrote.

import { isDeepStrictEqual } from "node:util";
import { required } from "../../base/collections.js";
import type { Member, Outline } from "../../formats/outlines/outline.js";
import type { Sides } from "../../git/objects/merge.js";
import { bare, isBlank, type Line, type Side } from "./versions.js";

/** `originals` gives the outlines of the two files as they were before git merged any part of them. */
export function isSound(
  lines: Line[],
  result: Outline,
  sides: Record<Side, Outline>,
  originals: () => (Outline | undefined)[],
): boolean {
  if (result.isLenient && !sides.ours.isLenient && !sides.theirs.isLenient) return false;
  const repeats = repeatedNames(result);
  const repeated = new Set(repeats.values());
  const keepsItsMeaning = ({ text, origin, member }: Line, at: number): boolean => {
    if (!origin || isBlank(text)) return true;
    const own = sides[origin.side];
    if (!isDeepStrictEqual(own.enclosing[origin.line], result.enclosing[at])) return false;
    if (own.inComment.has(origin.line) !== result.inComment.has(at)) return false;
    if (!member) return true;
    const now = result.members.find(({ from, to }) => from === at && to - from === member.to - member.from);
    return now !== undefined && now.names.every((name) => !repeated.has(keyOf(now, name)));
  };
  if (!lines.every(keepsItsMeaning)) return false;
  if (repeats.size === 0) return true;
  const known = new Set(originals().flatMap((outline) => (outline ? [...repeatedNames(outline).keys()] : [])));
  return [...repeats.keys()].every((repeat) => known.has(repeat));
}

/** Whether the result has a line that one side removed. That happens when the other side has moved the line. */
export function bringsBackALine(lines: Line[], originals: Sides<string>): boolean {
  const count = (text: string): Map<string, number> => {
    const counts = new Map<string, number>();
    for (const line of text.split("\n").map(bare)) counts.set(line, (counts.get(line) ?? 0) + 1);
    return counts;
  };
  const [base, ours, theirs] = [count(originals.base), count(originals.ours), count(originals.theirs)];
  return lines.some(({ text }) => {
    const [before = 0, a = 0, b = 0] = [base, ours, theirs].map((counts) => counts.get(bare(text)));
    return /\w/.test(text) && Math.min(a, b) === 0 && Math.max(a, b) <= before && before > 0;
  });
}

function keyOf({ set }: Member, name: string): string {
  return `${set} ${name}`;
}

/**
 * Has an entry for each use of a name in a set after the first. Its keys can be compared between versions of a file,
 * and its values only within one version.
 */
function repeatedNames({ members, enclosing }: Outline): Map<string, string> {
  const counts = new Map<string, number>();
  const count = (key: string): number => required(counts.set(key, (counts.get(key) ?? 0) + 1).get(key));
  const repeats = new Map<string, string>();
  for (const member of members) {
    for (const name of new Set(member.names)) {
      if (count(keyOf(member, name)) === 1) continue;
      const repeat = JSON.stringify([enclosing[member.from], name]);
      repeats.set(`${repeat} ${count(repeat)}`, keyOf(member, name));
    }
  }
  return repeats;
}
