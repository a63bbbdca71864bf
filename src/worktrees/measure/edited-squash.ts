// Recognises a squash in which someone left out or rewrote some of the source's lines.

import { addLine, type ChangedLines } from "../../git/objects/changed-lines.js";
import { isLockfile } from "../../merge/lockfiles.js";

/** Two unrelated changes often have a few lines in common, such as an import. */
const FEWEST_SHARED = 5;

/** The lines that each commit changed, oldest commit first. */
type Changes = Map<string, ChangedLines>;

/**
 * Finds a `commit` of the target that has most, but not all, of what the source changed up to its commit `last`, and
 * that does little else in those files. `landedBefore` gives the source's commits that had landed before a commit of
 * the target.
 */
export function findEditedSquash(
  source: Changes,
  target: Changes,
  landedBefore: (commit: string) => Set<string> | undefined,
): { commit: string; last: string } | undefined {
  const own = [...source].map(([commit, lines]) => ({ commit, lines: outsideLockfiles(lines) }));
  const everChanged = new Set(own.flatMap(({ lines }) => [...lines.keys()]));
  for (const [commit, all] of target) {
    const squash = outsideLockfiles(all);
    const size = sizeOf(squash);
    const isMost = (shared: number): boolean => shared >= FEWEST_SHARED && shared * 2 > size;
    if (!isMost(sizeOf([...squash].filter(([line]) => everChanged.has(line))))) continue;
    // A cherry-pick takes one whole commit, and leaves the others to land.
    if (own.some(({ lines }) => lines.size === squash.size && [...lines].every(([line, n]) => squash.get(line) === n)))
      continue;
    const landed = landedBefore(commit);
    const { last, shared, lacking } = closestPrefix(
      own.filter((one) => !landed?.has(one.commit)),
      squash,
    );
    if (isMost(shared) && lacking > 0 && lacking < shared) return { commit, last };
  }
  return undefined;
}

/**
 * Finds the commit up to which the source's changes are most like `squash`. Also counts how many of those changes the
 * squash has, and how many it lacks.
 */
function closestPrefix(
  commits: { commit: string; lines: ChangedLines }[],
  squash: ChangedLines,
): { last: string; shared: number; lacking: number } {
  const sum: ChangedLines = new Map();
  let [shared, lacking] = [0, 0];
  const tally = (line: string, sign: 1 | -1): void => {
    const [ours = 0, theirs = 0] = [sum.get(line), squash.get(line)];
    const both = ours * theirs > 0 ? Math.min(Math.abs(ours), Math.abs(theirs)) : 0;
    shared += sign * both;
    lacking += sign * (Math.abs(ours) - both);
  };
  let best = { last: "", shared, lacking };
  for (const { commit, lines } of commits) {
    for (const [line, count] of lines) {
      tally(line, -1);
      addLine(sum, line, count);
      tally(line, 1);
    }
    if (shared > best.shared && shared - lacking >= best.shared - best.lacking)
      best = { last: commit, shared, lacking };
  }
  return best;
}

/**
 * A package manager writes the same lines for everyone who adds or updates a package. Each line's key starts with its
 * `diff --git` header, which ends with the file's path.
 */
function outsideLockfiles(lines: ChangedLines): ChangedLines {
  return new Map([...lines].filter(([line]) => !isLockfile(line.slice(0, line.indexOf("\n")))));
}

function sizeOf(lines: Iterable<[string, number]>): number {
  return [...lines].reduce((size, [, count]) => size + Math.abs(count), 0);
}
