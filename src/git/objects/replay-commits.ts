import type { PastCommit } from "../refs/history.js";
import { createCommit } from "./commit.js";
import { emptyTree } from "./diff.js";
import { mergeTrees, type MergePlace } from "./merge-trees.js";

export type Replay = { commits: PastCommit[]; conflicts?: undefined } | { at: PastCommit; conflicts: string[] };

/** Makes `commits` again on top of `onto`, as `git rebase` would. One whose change is there already is dropped. */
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
    const { tree, conflicts } = await mergeTrees(place, {
      base: one.parent ?? nothing,
      ours: parent ?? nothing,
      theirs: one.tree,
    });
    if (conflicts) return { at: one, conflicts };
    if (tree === (await objects.at(parent).treeId(""))) continue;
    const commit = await createCommit(place.git, { ...one, tree, parent, sign: settings.isOn("commit.gpgsign") });
    made.push({ ...one, commit, parent, tree });
  }
  return { commits: made };
}
