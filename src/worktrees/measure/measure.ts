// Separates a source's own, unlanded work from the rest of what it holds. Temporary commits make that rest an ancestor
// of both sides of the merge, so that git's own merge brings only the work.

import { required, unique } from "../../base/collections.js";
import type { Context } from "../../engine/repo/context.js";
import { Git } from "../../git/exec/git.js";
import { throwawayCommit } from "../../git/objects/commit.js";
import { graphLacking, reachableIn, tipsAmong, type CommitGraph } from "../../git/refs/commit-graph.js";
import { commitsLacking, plansNamedIn, type PastCommit } from "../../git/refs/history.js";
import { amendments, readReflog, replacedBy } from "../../git/refs/reflog.js";
import { isAncestor, mergeBase, resolveTree } from "../../git/refs/refs.js";
import type { MergePlace, TreeMerge } from "../../merge/conflict.js";
import { mergeCommits, mergePlace } from "../../merge/merge.js";
import type { EntryChange } from "../../model/entry.js";
import { MfcError } from "../../model/errors/errors.js";
import type { SourceNote } from "../notes.js";
import type { Source } from "../source.js";
import type { Taken } from "../take.js";
import { broughtBy } from "./arrival.js";
import { copiesOfInherited, findInherited, formerCommits, inheritedRefusal } from "./inherited.js";
import { findArrivals } from "./landed-commits.js";
import { divergedRefusal } from "./upstream.js";
import { revertedRefusal, whatHasLanded } from "./what-has-landed.js";

export interface Measured {
  /** The source's own commits that have not landed, oldest first. */
  commits: PastCommit[];
  /** The number of `commits`. If there are none, but landing would change something, its merge commits count instead. */
  ahead: number;
  /** The work merged with the target. */
  merge: TreeMerge;
  /** The last of the source's commits that is not its work, if git's history does not show that. */
  after: string | undefined;
  /** Whether every commit that the source has and the target lacks is its own, unlanded work. */
  hasOnlyOwn: boolean;
  /** Changes that have landed and are still uncommitted in the worktree, in files that were not chosen this time. */
  unchosen: EntryChange[];
  /** For the note: the commits and plans that will have landed once this work has. */
  brings: Required<Pick<SourceNote, "commits" | "includes">>;
}

export interface MeasureOptions {
  /** Counts work that has landed and was then reverted as work again. */
  again?: boolean;
  /** A commit that the target must have. See `upstreamAhead`. */
  upstream?: string;
  /** The default is `foresee`, which runs no tool. */
  lockfiles?: MergePlace["lockfiles"];
}

/**
 * Measures the work against `tip`, and refuses it if it includes commits that are not its own. `git` chooses the merge
 * drivers.
 */
export async function measure(
  context: Context,
  git: Git,
  taken: Taken,
  tip: string | null,
  options: MeasureOptions,
): Promise<Measured> {
  const { source, work } = taken;
  const { head } = work;
  const plain = { after: undefined, hasOnlyOwn: true, unchosen: [], merge: { tree: work.tree } };
  if (tip === null || head === tip) {
    const commits = head === null || head === tip ? [] : await commitsLacking(git, [], head);
    return { ...plain, commits, ahead: commits.length, brings: { commits: [], includes: [] } };
  }
  const shared = head === null ? null : await mergeBase(git, tip, head);
  if (head === null || shared === null) throw unrelated(source);
  if (options.upstream !== undefined && !(await isAncestor(git, options.upstream, tip))) throw divergedRefusal(taken);

  const [own, all] =
    shared === head
      ? [new Map<string, string[]>(), []]
      : await Promise.all([graphLacking(git, [tip], head), commitsLacking(git, [tip], head)]);
  // An amended commit is treated as a child of the commits that it has replaced.
  const amended = amendments(source.reflog, source.headLog);
  const replaced = unique([...own.keys()].flatMap((one) => replacedBy(amended, one))).filter((one) => !own.has(one));
  const graph = replaced.length === 0 ? own : await graphLacking(git, [tip], head, ...replaced);
  const targetLog = await readReflog(context.repository, taken.route.target.ref);
  const arrivals = await findArrivals(context, graph, { head, tip, targetLog, amended });
  const { landed, merged, snapshots, unchosen, remade } = await whatHasLanded(
    context,
    taken,
    { tip, shared, graph, replaced, arrivals },
    options.again ?? false,
  );

  const open = new Set([...graph.keys()].filter((commit) => !landed.has(commit)));
  const { left, restored } = await commitsThatLeftTarget(context, taken, graph, open, options);
  for (const commit of left) open.delete(commit);
  const unexplained = new Set([...open].filter((commit) => !restored.has(commit)));
  const commits = all.filter(({ commit }) => open.has(commit));
  const inherited =
    (await findInherited(context, taken, graph, unexplained)) ??
    (await copiesOfInherited(
      context,
      taken,
      graph,
      commits.filter(({ commit }) => !restored.has(commit)),
      { tip, targetLog },
    ));
  if (inherited) throw inheritedRefusal(taken, graph, inherited);

  // Once mfc has landed an amended commit, the one that it replaced must not be a merge base too. Git would merge the
  // two, which brings back lines that have been taken out since.
  const settled = [...graph.keys()].filter((commit) => !open.has(commit));
  const noted = broughtBy(arrivals.filter(({ notes }) => notes.length > 0));
  const outdated = new Set(
    settled.flatMap((commit) => (noted.has(commit) ? replacedBy(amended, commit) : [])).filter((one) => !own.has(one)),
  );
  const grafts = tipsAmong(graph, new Set(settled.filter((commit) => !merged.has(commit) && !outdated.has(commit))));
  const continued = [...replaced.filter((commit) => !outdated.has(commit)), ...snapshots];
  const names = { ours: taken.route.target.name, theirs: source.name };
  const place = { ...mergePlace(context, git, options.lockfiles ?? "foresee"), names };
  const mergeWith = async (ours: string[], theirs: string[]): Promise<TreeMerge> => {
    if (shared === tip && ours.length === 0) return { tree: work.tree };
    const graft = async (commit: string, parents: string[]): Promise<string> =>
      parents.length === 0 ? commit : throwawayCommit(git, commit, commit, ...parents);
    return mergeCommits(place, ...(await Promise.all([graft(tip, ours), graft(work.snapshot, theirs)])));
  };
  let merge = await mergeWith([...grafts, ...snapshots], [...continued, ...remade]);
  // A source that has merged the target has already resolved these conflicts. A merge that it has inherited has not.
  const ownMerges = [...own].filter(([commit, parents]) => parents.length > 1 && open.has(commit)).length;
  if (merge.conflicts && grafts.length > 0 && ownMerges > 0) merge = await mergeWith(snapshots, continued);
  const includes = all.flatMap(({ message }) => plansNamedIn(message));
  const after = grafts.length === 1 && own.has(required(grafts[0])) ? grafts[0] : undefined;
  const hasOnlyOwn = open.size === graph.size;
  // A merge commit can hold work of its own, for example if it was amended.
  const ahead = commits.length || (ownMerges > 0 && merge.tree !== (await resolveTree(git, tip)) ? ownMerges : 0);
  return { commits, ahead, merge, after, hasOnlyOwn, unchosen, brings: { commits: [...graph.keys()], includes } };
}

function unrelated({ name }: Source): MfcError {
  const hint =
    "In a shallow clone, run `git fetch --unshallow`. Otherwise join them with `git merge --allow-unrelated-histories`.";
  return new MfcError("UNRELATED_HISTORY", `${name} shares no history with the branch that it is to land on.`, {
    hint,
  });
}

/**
 * Splits the commits among `open` that were once on the target into those that stay off it, and those that `again`
 * restores.
 */
async function commitsThatLeftTarget(
  { repository }: Context,
  taken: Taken,
  graph: CommitGraph,
  open: Set<string>,
  { again }: MeasureOptions,
): Promise<{ left: Set<string>; restored: Set<string> }> {
  const { record, target } = taken.route;
  const began = record?.forkWasOnTarget && record.target === target.name && record.forkPoint ? [record.forkPoint] : [];
  const known = reachableIn(graph, began);
  const unknown = taken.source.key === undefined ? [] : [...open].filter((commit) => !known.has(commit));
  const { rewritten, reset } = await formerCommits(repository, target, graph, unknown);
  const left = reachableIn(graph, [...began, ...rewritten]);
  const restored = new Set(reset.filter((commit) => !left.has(commit)));
  const [last] = tipsAmong(graph, restored);
  if (last !== undefined && !again) throw revertedRefusal(taken, last, "and a reset took it off again", last);
  return { left, restored };
}
