// Git's own three-way merge of whole trees, with renames and the user's merge drivers. No checkout changes.

import path from "node:path";
import { unique } from "../../base/collections.js";
import { PLAIN_INDEX } from "../checkout/index-file.js";
import { gitFailure, type Git } from "../exec/git.js";
import type { GitSession } from "../session.js";
import { throwawayCommit } from "./commit.js";
import type { Sides } from "./merge.js";

export type TreeMerge = { tree: string; conflicts?: undefined } | { tree?: undefined; conflicts: string[] };

/** `git` stands in the checkout whose .gitattributes choose the merge drivers. */
export interface MergePlace {
  session: GitSession;
  git: Git;
}

/** Merges two commits that share history. */
export async function mergeCommits(place: MergePlace, ours: string, theirs: string): Promise<TreeMerge> {
  const version = await place.session.version();
  if (!version.isAtLeast(2, 38)) return mergeInScratchIndex(place, ours, theirs);
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
  // Git 2.41 and 2.42 crash when told to read attributes from a commit, so they read the checkout's, as 2.40 does.
  const result = await place.git.attempt(args, version.isAtLeast(2, 43) ? { env: { GIT_ATTR_SOURCE: ours } } : {});
  const [tree, ...conflicts] = result.stdout.toString().split("\0").filter(Boolean);
  if (tree === undefined || (result.status !== 0 && result.status !== 1)) throw gitFailure(args, result);
  return result.status === 0 ? { tree } : { conflicts };
}

/** Merges two trees that both come from `base`. Each may also be given as a commit. */
export async function mergeTrees(place: MergePlace, { base, ours, theirs }: Sides<string>): Promise<TreeMerge> {
  const ancestor = await throwawayCommit(place.git, base, null);
  const onAncestor = (tree: string): Promise<string> => throwawayCommit(place.git, tree, ancestor);
  return mergeCommits(place, ...(await Promise.all([onAncestor(ours), onAncestor(theirs)])));
}

/** Before 2.38, git merges only in an index. The files that it writes go to an empty folder. */
async function mergeInScratchIndex(
  { session, git: given }: MergePlace,
  ours: string,
  theirs: string,
): Promise<TreeMerge> {
  const [root, index] = [session.scratch(), path.join(session.scratch(), "index")];
  const git = given.with({ cwd: root, workTree: root, index, settings: [...PLAIN_INDEX, "core.bare=false"] });
  const [bases] = await Promise.all([git.text(["merge-base", "--all", ours, theirs]), git.text(["read-tree", ours])]);
  const args = ["merge-recursive", ...bases.split("\n"), "--", ours, theirs];
  const result = await git.attempt(args, { env: { GIT_LFS_SKIP_SMUDGE: "1" } });
  if (result.status === 0) return { tree: await git.text(["write-tree"]) };
  if (result.status !== 1) throw gitFailure(args, result);
  const unmerged = await git.fields(["ls-files", "-z", "--unmerged"]);
  return { conflicts: unique(unmerged.map((line) => line.slice(line.indexOf("\t") + 1))) };
}
