// The one merge of trees: git's own, and then mfc's rules for the conflicts that git leaves.

import { throwawayCommit } from "../git/objects/commit.js";
import { gitMerge } from "../git/objects/git-merge.js";
import type { Sides } from "../git/objects/merge.js";
import type { Git } from "../git/exec/git.js";
import type { GitSession } from "../git/session.js";
import type { Config } from "../model/config.js";
import type { MergePlace, TreeMerge } from "./conflict.js";

/** What a merge takes from an operation's context. */
export interface MergeContext {
  session: GitSession;
  signal: AbortSignal | undefined;
  config?: Config;
}

/** `git` is bound to the checkout whose .gitattributes choose the merge drivers. */
export function mergePlace(
  { session, signal, config }: MergeContext,
  git: Git,
  lockfiles?: MergePlace["lockfiles"],
): MergePlace {
  return { session, git, signal, resolve: config?.resolve, lockfiles };
}

/** Merges two commits that share history. `ours` is the target's side. */
export async function mergeCommits(place: MergePlace, ours: string, theirs: string): Promise<TreeMerge> {
  const merge = await gitMerge(place, ours, theirs);
  if (!merge.unmerged) return { tree: merge.tree };
  const { resolveConflicts } = await import("./resolve-conflicts.js");
  return resolveConflicts(place, merge, ours);
}

/** Merges two trees that both come from `base`. Each may also be given as a commit. */
export async function mergeTrees(place: MergePlace, { base, ours, theirs }: Sides<string>): Promise<TreeMerge> {
  const ancestor = await throwawayCommit(place.git, base, null);
  const onAncestor = (tree: string): Promise<string> => throwawayCommit(place.git, tree, ancestor);
  return mergeCommits(place, ...(await Promise.all([onAncestor(ours), onAncestor(theirs)])));
}
