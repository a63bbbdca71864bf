// The commits of a target in which to look for a source's work.

import { Git } from "../../git/exec/git.js";
import { graphLacking } from "../../git/refs/commit-graph.js";
import { amendments, replacedBy, type ReflogEntry } from "../../git/refs/reflog.js";

export interface TargetHistory {
  tip: string;
  /** The arguments with which `git log` lists those commits. */
  revisions: string[];
  /** Those of the commits that the target no longer has, because an amend has replaced them. */
  replaced: string[];
  /** Sorts a list that is already oldest first, so that each replaced commit comes just before its replacement. */
  compare: (a: string, b: string) => number;
}

/** The commits up to `tip` that `began` lacks. */
export async function targetHistory(
  git: Git,
  tip: string,
  began: string | undefined,
  reflog: ReflogEntry[],
): Promise<TargetHistory> {
  const known = began === undefined ? [] : [began];
  const amended = amendments(reflog);
  const standing = amended.size === 0 ? new Map<string, string[]>() : await graphLacking(git, known, tip);
  const order = [...standing.keys()].flatMap((commit) => [...replacedBy(amended, commit).toReversed(), commit]);
  const replaced = order.filter((commit) => !standing.has(commit));
  const places = new Map(replaced.length === 0 ? [] : order.map((commit, at) => [commit, at]));
  return {
    tip,
    revisions: [tip, ...replaced, ...known.map((commit) => `^${commit}`)],
    replaced,
    compare: (a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0),
  };
}
