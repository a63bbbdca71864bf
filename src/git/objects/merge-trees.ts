// Git's merge with none of mfc's rules, for asking whether a change has landed or was reverted.

import { commitsOfTrees, gitMerge, type GitMergePlace } from "./git-merge.js";
import type { Sides } from "./merge.js";

/** Gives no tree if there are conflicts. */
export async function mergeCommits(place: GitMergePlace, ours: string, theirs: string): Promise<{ tree?: string }> {
  const { tree, unmerged } = await gitMerge(place, ours, theirs);
  return unmerged ? {} : { tree };
}

export async function mergeTrees(place: GitMergePlace, trees: Sides<string>): Promise<{ tree?: string }> {
  return mergeCommits(place, ...(await commitsOfTrees(place.git, trees)));
}
