import { required } from "../../base/collections.js";
import type { ReadOutline } from "../../formats/outlines/outline.js";
import type { Sides } from "../../git/objects/merge.js";
import { resolveRegion, type Versions } from "./resolve-region.js";
import { bringsBackALine, isSound } from "./soundness.js";
import { linesOf, versionsOf, type Line, type Replacement, type Segment } from "./versions.js";

/** No rule is tried on a file with more conflicts than this. */
const MOST_CONFLICTS = 100;

export interface ResolvedText {
  /** The file's segments, in which only the unresolved conflicts remain. */
  segments: Segment[];
  bothAdded: boolean;
}

/**
 * Resolves each conflict that the rules allow, or none if the result would not be sound. `originals` are the files that
 * git merged. Without `read`, no part of the file is known to be a set.
 */
export function resolveText(
  segments: Segment[],
  originals: Sides<string>,
  read: ReadOutline | undefined,
): ResolvedText {
  const unresolved = { segments, bothAdded: false };
  const { lines, regions } = versionsOf(segments);
  if (regions.length > MOST_CONFLICTS) return unresolved;
  const [ours, theirs] = [read?.(lines.ours.join("")), read?.(lines.theirs.join(""))];
  if (read && (!ours || !theirs)) return unresolved;
  const versions: Versions = {
    base: lines.base,
    ours: { lines: lines.ours, outline: ours },
    theirs: { lines: lines.theirs, outline: theirs },
  };
  const proposals = regions.map((region, at) => {
    const room = { from: regions[at - 1]?.base.to ?? 0, to: regions[at + 1]?.base.from ?? lines.base.length };
    return resolveRegion(versions, region, room);
  });
  if (!proposals.some(Boolean)) return unresolved;

  // To check the rest of the result, each unresolved conflict is replaced by our side of it.
  const conflicts = segments.filter((segment) => !Array.isArray(segment));
  const replacements = regions.flatMap(
    ({ base, ours: { from, to } }, at): (Replacement & { conflict?: Segment })[] =>
      proposals[at]?.replacements ?? [
        { ...base, lines: linesOf(versions.ours, "ours", from, to), conflict: required(conflicts[at]) },
      ],
  );
  const parts: { lines: Line[]; conflict?: Segment }[] = [];
  const unchanged = (from: number, to?: number): Line[] => lines.base.slice(from, to).map((text) => ({ text }));
  let done = 0;
  for (const replacement of replacements.toSorted((a, b) => a.from - b.from || a.to - b.to)) {
    if (replacement.from < done) return unresolved;
    parts.push({ lines: unchanged(done, replacement.from) }, replacement);
    done = replacement.to;
  }
  parts.push({ lines: unchanged(done) });

  if (
    bringsBackALine(
      parts.flatMap((part) => (part.conflict ? [] : part.lines)),
      originals,
    )
  )
    return unresolved;
  if (read && ours && theirs) {
    const all = parts.flatMap((part) => part.lines);
    const result = read(all.map(({ text }) => text).join(""));
    if (!result || !isSound(all, result, { ours, theirs }, () => [read(originals.ours), read(originals.theirs)]))
      return unresolved;
  }
  return {
    segments: parts.map((part) => part.conflict ?? part.lines.map(({ text }) => text)),
    bothAdded: proposals.some((proposal) => proposal?.bothAdded),
  };
}
