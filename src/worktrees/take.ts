import type { TakenWork } from "../engine/repo/base.js";
import type { ConfiguredContext, Context } from "../engine/repo/context.js";
import { treeOf } from "../engine/tree/write-tree.js";
import type { Git } from "../git/exec/git.js";
import { commitOfPlan } from "../git/landing/settle.js";
import { buildTree } from "../git/objects/build-tree.js";
import { throwawayCommit } from "../git/objects/commit.js";
import { compareTrees } from "../git/objects/diff.js";
import { mergeCommits, mergeTrees, type MergePlace, type TreeMerge } from "../git/objects/merge-trees.js";
import { commitsLacking, type PastCommit } from "../git/refs/history.js";
import { isAncestor, mergeBase, resolveCommit } from "../git/refs/refs.js";
import { sameEntry, type EntryChange } from "../model/entry.js";
import { MfcError } from "../model/errors/errors.js";
import { sourceNotes, type SourceNote } from "./notes.js";
import type { Source } from "./source.js";
import { isChosen, readUncommitted } from "./uncommitted.js";

/** What a source holds at one moment. */
export interface Work extends TakenWork {
  /** The source's commit. `snapshot` is this one, or a child of it with the uncommitted work. */
  head: string | null;
  tree: string;
  warnings: string[];
  /** What an earlier plan landed from this source, which could not move afterwards. */
  landedEarlier: SourceNote | undefined;
}

/** Takes the source as a commit, and changes nothing there. With `only`, no other uncommitted work is taken. */
export async function takeWork(
  context: ConfiguredContext,
  source: Source,
  tip: string | null,
  only?: string[],
): Promise<Work> {
  const { repository, session } = context;
  const { head, checkout } = source;
  const landedEarlier = await findLanded(context, source, tip);
  const committed = session.objects.at(head);
  let { tree, changes, warnings } =
    checkout && only?.length !== 0
      ? await readUncommitted(context, checkout, head, only)
      : { tree: await treeOf(context, committed), changes: [], warnings: [] };
  if (only && landedEarlier) {
    changes = [
      ...changes,
      ...(await stillUncommitted(context, head, landedEarlier)).filter(({ path }) => !isChosen(only, path)),
    ];
    tree = await buildTree(
      await session.objects.writer(),
      committed,
      changes.map(({ path, after }) => [path, after]),
    );
  }
  const snapshot = head !== null && changes.length === 0 ? head : await throwawayCommit(repository.git, tree, head);
  return { head, snapshot, tree, paths: changes.map(({ path }) => path), landedEarlier, warnings };
}

/** Uncommitted work that has landed. To leave it out of a later snapshot would be to take it back. */
async function stillUncommitted(
  { repository, session }: Context,
  head: string | null,
  note: SourceNote | undefined,
): Promise<EntryChange[]> {
  const { changes = [] } = note ? await compareTrees(repository, note.head, note.snapshot) : {};
  const current = await Promise.all(changes.map(({ path }) => session.objects.at(head).entry(path)));
  return changes.filter(({ before }, at) => sameEntry(before, current[at] ?? null));
}

/** The latest note whose plan is on the target, if the source has only gone on from there. */
async function findLanded(
  { repository }: Context,
  { key, head }: Source,
  tip: string | null,
): Promise<SourceNote | undefined> {
  const { git } = repository;
  if (head === null || tip === null) return undefined;
  for (const note of sourceNotes(repository).filter(({ source }) => source === key)) {
    if (note.head === null || !(await isAncestor(git, note.head, head))) continue;
    // Once the source has been merged with the plan's commit, git's own history says what has landed.
    const isLanded = await commitOfPlan(git, `${head}..${tip}`, note.planId);
    if (isLanded && (await resolveCommit(git, note.snapshot))) return note;
  }
  return undefined;
}

/** The work merged with `commit`, as `git merge` would. */
export async function mergeWork(
  place: MergePlace,
  source: Source,
  work: Work,
  commit: string | null,
): Promise<TreeMerge> {
  const { head, snapshot, tree, landedEarlier } = work;
  if (commit === null) return { tree };
  if (landedEarlier) return mergeTrees(place, { base: landedEarlier.snapshot, ours: commit, theirs: snapshot });
  const shared = head === commit ? commit : await mergeBase(place.git, commit, snapshot);
  if (shared === commit) return { tree };
  if (shared !== null) return mergeCommits(place, commit, snapshot);
  const hint =
    "In a shallow clone, run `git fetch --unshallow`. Otherwise join them with `git merge --allow-unrelated-histories`.";
  throw new MfcError("UNRELATED_HISTORY", `${source.name} shares no history with the branch that it is to land on.`, {
    hint,
  });
}

/** The source's commits that have not landed on `commit`. */
export async function commitsOf(git: Git, { head, landedEarlier }: Work, commit: string | null): Promise<PastCommit[]> {
  return head === null || head === commit ? [] : commitsLacking(git, [commit, landedEarlier?.head ?? null], head);
}
