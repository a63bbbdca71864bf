// Finds the commit of a plan that is to be undone, and what it changed.

import { isDeepStrictEqual } from "node:util";
import type { PlanRequest } from "../../engine/input/request.js";
import { baseAt } from "../../engine/repo/base.js";
import type { Context } from "../../engine/repo/context.js";
import { mergeChanges } from "../../engine/tree/merge-steps.js";
import { compareTrees, diffstat, emptyTree } from "../../git/objects/diff.js";
import { parentOf, planCommits, type PlanCommit } from "../../git/refs/history.js";
import { resolveCommit } from "../../git/refs/refs.js";
import type { EntryChange } from "../../model/entry.js";
import { MfcError } from "../../model/errors/errors.js";
import { requestName } from "../../model/team/pull-requests.js";
import { isIdLike } from "../../store/ids.js";

export async function reversalOf(context: Context, found: PlanCommit): Promise<EntryChange[]> {
  const commit = await ownCommit(context, found);
  const before = (await commitBefore(context, commit, found)) ?? emptyTree(context.repository);
  return (await compareTrees(context.repository, commit, before)).changes;
}

/** The commit that the plan was built on. After `--keep-commits`, one plan spans `count` commits. */
async function commitBefore({ repository }: Context, commit: string, { count }: PlanCommit): Promise<string | null> {
  let before: string | null = commit;
  for (let left = count; left > 0 && before !== null; left -= 1) before = await parentOf(repository.git, before);
  return before;
}

/** A commit that holds the plan's change and no other. After a squash or an amend, that is the plan's original commit. */
async function ownCommit(context: Context, found: PlanCommit): Promise<string> {
  const { repository, plans } = context;
  const { commit, planId, isShared } = found;
  const record = await plans.loadIfSound(planId);
  if (record?.commit === commit) return commit;
  const stats = await diffstat(repository, await commitBefore(context, commit, found), commit);
  if (!isShared && isDeepStrictEqual(stats, record?.diffstat ?? stats)) return commit;
  const original = record?.commit === undefined ? null : await resolveCommit(repository.git, record.commit);
  if (original !== null) return original;
  const message = `Landing ${planId} is mixed with other work in ${commit}, and its own commit is gone.`;
  throw new MfcError("NOTHING_TO_UNDO", message, {
    hint: "Reverse all of that commit with `git revert`, or edit by hand.",
  });
}

/** Whether `git revert`, or an edit by hand, has already taken the plan's change back. */
async function isTakenBack({ context, target }: PlanRequest, head: string | null, found: PlanCommit): Promise<boolean> {
  const merged = await mergeChanges(
    context,
    baseAt({ target, head, checkout: null }),
    await reversalOf(context, found),
  );
  return merged !== undefined && !merged.conflicts && merged.changes.length === 0;
}

/** The latest plan of this repository's log that is neither undone nor an undo. */
export async function latestUndoable(
  request: PlanRequest,
  head: string | null,
  isOwn?: (planId: string) => Promise<boolean>,
): Promise<PlanCommit | undefined> {
  const { context } = request;
  const logged = new Set(context.plans.ids());
  const undone = new Set<string>();
  for await (const found of planCommits(context.repository.git, head)) {
    // An undo that was itself undone leaves its plan in effect.
    if (undone.has(found.planId)) continue;
    for (const id of found.undoes) undone.add(id);
    if (
      found.undoes.length === 0 &&
      logged.has(found.planId) &&
      (!isOwn || (await isOwn(found.planId))) &&
      !(await isTakenBack(request, head, found))
    )
      return found;
  }
  return undefined;
}

export async function commitOf(
  { context, target }: PlanRequest,
  head: string | null,
  prefix: string,
): Promise<PlanCommit> {
  const search = async (planId: string): Promise<PlanCommit | undefined> => {
    for await (const found of planCommits(context.repository.git, head, planId))
      if (found.planId === planId) return found;
    return undefined;
  };
  // A whole id needs no record: the plan may come from another clone, or be older than the log.
  const direct = isIdLike(prefix) ? await search(prefix) : undefined;
  if (direct) return direct;
  const { planId, commit, status, branch, pullRequest } = await context.plans.find(prefix);
  const found = await search(planId);
  if (found) return found;
  if (pullRequest) {
    const hint = `Close the request, or change the files and land again. If it was merged, \`git revert\` that in a worktree.`;
    throw new MfcError("NOTHING_TO_UNDO", `Landing ${planId} went to ${requestName(pullRequest)}.`, { hint });
  }
  const [why, hint] = commit
    ? [`is not in the history of ${target.name}`, `It landed on ${branch}; name the branch that has it with --branch.`]
    : [`made no commit (it is ${status})`, "There is nothing to take back."];
  throw new MfcError("NOTHING_TO_UNDO", `Landing ${planId} ${why}.`, { hint });
}

export function nothingLeft(where: string): MfcError {
  const hint = "`git mfc log` lists the landings. Name one to undo it.";
  return new MfcError("NOTHING_TO_UNDO", `${where} has no landing left to undo.`, { hint });
}
