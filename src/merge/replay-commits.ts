import type { PastCommit } from "../git/refs/history.js";
import { createCommit } from "../git/objects/commit.js";
import { emptyTree } from "../git/objects/diff.js";
import type { Conflict, MergePlace } from "./conflict.js";
import { mergeTrees } from "./merge.js";

export type Replay = { commits: PastCommit[]; conflicts?: undefined } | { conflicts: string[]; unresolved: Conflict[] };

/** Replays `commits` on top of `onto`, as `git rebase` would. A commit whose change is already there is dropped. */
export async function replayCommits(place: MergePlace, commits: PastCommit[], onto: string | null): Promise<Replay> {
  const { repository, settings, objects } = place.session;
  const nothing = emptyTree(repository);
  const made: PastCommit[] = [];
  for (const one of commits) {
    const parent = made.at(-1)?.commit ?? onto;
    if (one.parent === parent) {
      made.push(one);
      continue;
    }
    const merge = await mergeTrees(place, {
      base: one.parent ?? nothing,
      ours: parent ?? nothing,
      theirs: one.tree,
    });
    if (merge.conflicts) return merge;
    const { tree } = merge;
    if (tree === (await objects.at(parent).treeId(""))) continue;
    const commit = await createCommit(place.git, { ...one, tree, parent, sign: settings.isOn("commit.gpgsign") });
    made.push({ ...one, commit, parent, tree });
  }
  return { commits: made };
}
