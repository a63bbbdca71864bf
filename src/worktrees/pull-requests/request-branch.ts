// Joins work to what its pull request's branch already has. For any commit that the source once had, the source's
// present state wins. Commits that it never had, such as a reviewer's, are merged in.

import { listSome, required } from "../../base/collections.js";
import type { ConfiguredContext, Context } from "../../engine/repo/context.js";
import type { Git } from "../../git/exec/git.js";
import {
  addLine,
  changedLines,
  changedLinesOf,
  sharedPart,
  type ChangedLines,
} from "../../git/objects/changed-lines.js";
import { throwawayCommit } from "../../git/objects/commit.js";
import { graphLacking, tipsAmong, type CommitGraph } from "../../git/refs/commit-graph.js";
import { commitsLacking } from "../../git/refs/history.js";
import { madeItsCommit, type ReflogEntry } from "../../git/refs/reflog.js";
import { isAncestor, resolveCommit, resolveTree } from "../../git/refs/refs.js";
import { shellWords } from "../../base/text.js";
import type { MergePlace, TreeMerge } from "../../merge/conflict.js";
import { describeConflicts } from "../../merge/describe.js";
import { mergeCommits } from "../../merge/merge.js";
import { MfcError } from "../../model/errors/errors.js";
import { unlandedCommits } from "../measure/landed-commits.js";
import type { Merged } from "../plan-for-base.js";
import { commitMerge, withTargetsSide } from "../sync/prepare.js";
import { isProposal } from "../sync/reflog.js";
import type { Taken } from "../take.js";
import type { Proposal } from "./proposals.js";

/** A request's branch on the remote, compared with the source. */
export interface Compared {
  /** The name of its remote-tracking branch, such as `origin/tax`. */
  name: string;
  head: string;
  /** Its commits that the target lacks. `news` has those of them that the source has never had. */
  graph: CommitGraph;
  news: Set<string>;
  /** The commits that both began from. Git's history may not show them after a squash, a rebase or a kill. */
  shared: string[];
}

/** The source's reflog up to the moment when the work was taken, which for an old snapshot may be long ago. */
function pastOf({ source, work }: Taken): ReflogEntry[] {
  const log = source.branch === undefined ? source.headLog : source.reflog;
  const at = log.findIndex(({ commit }) => commit === work.head);
  return at === -1 ? [] : log.slice(at);
}

export async function compareWithBranch(
  { repository: { git } }: Context,
  taken: Taken,
  { remote, branch, pushes, pushed }: Proposal,
  { head, tip }: { head: string; tip: string },
): Promise<Compared> {
  const past = new Set([taken.work.head ?? tip, ...pastOf(taken).map(({ commit }) => commit)]);
  const [graph, unseen] = await Promise.all([graphLacking(git, [tip], head), graphLacking(git, [tip, ...past], head)]);
  const shared = tipsAmong(graph, new Set([...graph.keys()].filter((commit) => !unseen.has(commit))));
  const name = `${remote}/${branch}`;
  const accepted = pushes.findLastIndex(({ commit }) => commit === pushed);
  const last = pushes.findLast(({ commit }, at) => graph.has(commit) || (past.has(commit) && at <= accepted));
  if (last && !graph.has(last.commit) && unseen.size > 0) {
    const sent = await graphLacking(git, [tip], last.commit);
    const own = pushes.flatMap(({ made }) => made.filter((commit) => sent.has(commit)));
    if (!(await haveMade(git, [...graph.keys()], own))) throw rewritten(taken, name);
  }
  // If the source never moved to the last push, its work at that time is the common start. Otherwise the pushed commit
  // is, even if the remote's branch was rewritten since.
  const origin = last && (unseen.has(last.commit) ? last.snapshot : last.commit);
  if (origin !== undefined && (await resolveCommit(git, origin)) !== null) shared.push(origin);
  return { name, head, graph, news: new Set(unseen.keys()), shared };
}

/** Whether `copies` make every change that `originals` make together, as they do after a rebase or a squash. */
async function haveMade(git: Git, copies: string[], originals: string[]): Promise<boolean> {
  if (originals.length === 0) return true;
  const [theirs, ours] = await Promise.all([changedLinesOf(git, copies), changedLinesOf(git, originals)]);
  const together: ChangedLines = new Map();
  for (const lines of ours.values()) for (const [line, count] of lines) addLine(together, line, count);
  return [...together].every(([line, count]) => [...theirs.values()].some((one) => count * (one.get(line) ?? 0) > 0));
}

/** Whoever forced the push may have meant to remove the work, or may never have seen it, so the user must choose. */
function rewritten({ source }: Taken, name: string): MfcError {
  const [merge, reset] = [shellWords(["git", "merge", name]), shellWords(["git", "reset", "--keep", name])];
  return new MfcError("BRANCH_MOVED", `${name} was replaced, and no longer has all that ${source.name} pushed.`, {
    hint: `To keep both, commit your work and run \`${merge}\`. To give yours up, run \`${reset}\`. If that branch now has other work, run \`git switch -c NAME\` to get a request of your own.`,
  });
}

/** Merges the request's branch, as `ours`, with `tree`, which includes everything in `parents`. */
export async function mergeWithBranch(
  place: MergePlace,
  { head, shared }: Compared,
  tree: string,
  ...parents: string[]
): Promise<TreeMerge> {
  const [ours, theirs] = await Promise.all([
    throwawayCommit(place.git, head, head, ...shared),
    throwawayCommit(place.git, tree, ...parents, ...shared),
  ]);
  return mergeCommits(place, ours, theirs);
}

interface Onto {
  proposal: Proposal;
  head: string | null;
  tip: string;
}

/**
 * Gives the work, which is already merged with `tip`, a parent on the request's branch. That branch normally only
 * grows. It restarts from `tip` if some of its commits have landed in another form, and none of the rest is someone
 * else's.
 */
export async function ontoBranch(
  context: ConfiguredContext,
  place: MergePlace,
  taken: Taken,
  own: Merged,
  { proposal, head, tip }: Onto,
): Promise<Merged> {
  const { git } = place;
  if (head === null) return own;
  const compared = await compareWithBranch(context, taken, proposal, { head, tip });
  const { name, graph, news, shared } = compared;
  const all = [proposal, ...taken.route.overview.proposals.filter(({ record }) => record === proposal.record)];
  const made = new Set(all.flatMap(({ pushes }) => pushes.flatMap((push) => push.made)));
  const merged = new Set(all.flatMap(({ answer }) => answer?.merged?.brings ?? []));
  const open = new Set(await unlandedCommits(context, head, tip));
  const canGo = (commit: string): boolean =>
    made.has(commit) || (!open.has(commit) && (!news.has(commit) || merged.has(commit)));
  if (graph.size === 0 || (open.size < graph.size && [...graph.keys()].every(canGo))) return own;
  if (shared.length === 0 && ![...graph.keys()].some((commit) => made.has(commit)))
    throw otherWorkRefusal(taken, proposal, open.size === 0);

  const merge: TreeMerge = news.size === 0 ? own : await mergeWithBranch(place, compared, own.tree, tip);
  if (merge.conflicts) {
    const names = { ours: name, theirs: taken.source.name };
    const message = `${names.theirs} conflicts with what was pushed to ${name}, in ${listSome(merge.conflicts) || "a folder that was renamed"}.`;
    const sync = shellWords(["git", "mfc", "sync", taken.source.branch ?? taken.source.checkout?.root ?? "."]);
    throw new MfcError("MERGE_CONFLICT", message, {
      hint: `Run \`${sync}\`, which marks the places in the files. Then edit them, and land again.`,
      problems: await describeConflicts(git, merge.unresolved, { tip: head, names }),
    });
  }
  const { tree } = merge;
  await refuseDropping(context, taken, compared, { tree, tip, made });
  if (tree === (await resolveTree(git, tip))) return { ...own, tree };
  return {
    tree,
    resolved: [...(own.resolved ?? []), ...(merge === own ? [] : (merge.resolved ?? []))],
    commits: own.commits.filter(({ commit }) => !graph.has(commit)),
    parent: await withTarget(context, place, compared, taken, tip),
  };
}

/**
 * Gives the branch's head with `tip` merged in. That merge holds no work, because a forge that rebases a request drops
 * its merges.
 */
async function withTarget(
  context: ConfiguredContext,
  place: MergePlace,
  { head }: Compared,
  { source, route }: Taken,
  tip: string,
): Promise<string> {
  if (await isAncestor(place.git, tip, head)) return head;
  const merge = await mergeCommits(place, tip, head);
  const tree = merge.tree ?? (await withTargetsSide(context, merge, tip));
  return commitMerge(context, place.git, { tree, parents: [head, tip], from: route.target.name, into: source.name });
}

function otherWorkRefusal({ source }: Taken, { remote, branch }: Proposal, hasLanded: boolean): MfcError {
  const name = `${remote}/${branch}`;
  const rename = source.branch === undefined ? "git switch -c NAME" : "git branch -m NAME";
  const other = hasLanded
    ? `Or, since all of that branch has landed, delete it with \`${shellWords(["git", "push", remote, "--delete", branch])}\`.`
    : `If the two belong together, run \`${shellWords(["git", "merge", name])}\`.`;
  return new MfcError("BRANCH_EXISTS", `${name} exists already, and has other work than that of ${source.name}.`, {
    hint: `Give this work another name with \`${rename}\`. ${other}`,
  });
}

/**
 * Refuses work that has lost someone else's commit. A reset that was meant for the source's own commits drops a
 * reviewer's too.
 */
async function refuseDropping(
  context: Context,
  taken: Taken,
  { name, head, news }: Compared,
  { tree, tip, made }: { tree: string; tip: string; made: Set<string> },
): Promise<void> {
  const { git } = context.repository;
  // When mfc moves a source to the request's branch, the reflog entry may name a reviewer's commit.
  const written = new Set(
    pastOf(taken).flatMap((entry) => (madeItsCommit(entry) && !isProposal(entry) ? entry.commit : [])),
  );
  const gone = await commitsLacking(git, [tip, taken.work.head], head);
  const others = gone.filter(({ commit }) => !news.has(commit) && !made.has(commit) && !written.has(commit));
  if (others.length === 0) return;
  const [lost, changes] = await Promise.all([
    changedLines(git, tree, head),
    changedLinesOf(
      git,
      others.map(({ commit }) => commit),
    ),
  ]);
  for (const { commit, message } of others) {
    const lines = changes.get(commit);
    if (!lines?.size || sharedPart(lines, lost) === "none") continue;
    const subject = required(message.split("\n")[0]);
    throw new MfcError("BRANCH_MOVED", `${taken.source.name} has lost "${subject}", which someone pushed to ${name}.`, {
      hint: `Bring it back with \`${shellWords(["git", "merge", name])}\`. If it is meant to go, \`git revert\` it after that.`,
    });
  }
}
