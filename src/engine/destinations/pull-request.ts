// The destination that is a pull request's branch. Nothing here changes on this machine, so it needs no queue and no lock.

import { runPrePush } from "../../checks/git-hooks.js";
import { compareTrees, diffstat } from "../../git/objects/diff.js";
import { namedTarget } from "../../git/refs/branches.js";
import { push } from "../../git/remote.js";
import { required } from "../../base/collections.js";
import type { Draft } from "../draft.js";
import type { Execution } from "../execution/execution.js";
import { check, commitDraft, type Candidate, type Checked } from "../prepare.js";
import { commitContextOf } from "../repo/base.js";

interface RequestBranch {
  remote: string;
  name: string;
  /** Its commit on the remote. `null` if the remote has no such branch. */
  head: string | null;
}

/**
 * Commits a draft that is based on the request's branch, and checks everything that the request would then change on
 * `tip`. Returns `undefined` if it would change nothing.
 */
export async function checkForRequest(execution: Execution, draft: Draft, tip: string): Promise<Checked | undefined> {
  const { context, report } = execution;
  const made = await commitDraft(execution, draft);
  if (!made && draft.base.commit === tip) return undefined;
  const candidate = made ?? (await baseAsCandidate(execution, draft));
  const { planned, commit, tree } = candidate;
  const stats = await diffstat(context.repository, tip, tree);
  report.propose({ message: "", ...report.proposed, base: { ...draft.base, commit: tip }, tree, commit, stats });
  const whole = { ...candidate, stats, planned: { ...planned, base: { ...planned.base, commit: tip } } };
  const judged = await check(execution, draft.bound, whole);
  if (judged.failure) throw judged.failure;
  return judged.checked;
}

/** Without new work, the candidate is the base itself: the branch's commit, or its merge with the target. */
async function baseAsCandidate({ context }: Execution, { base }: Draft): Promise<Candidate> {
  const commit = required(base.commit ?? undefined);
  const tree = await context.session.objects.treeOf(commit);
  const planned = { base, tree, entries: new Map(), statuses: new Map(), resolved: new Map(), resolvedConflicts: [] };
  const difference = await compareTrees(context.repository, commit, tree);
  return { planned, commit, tree, subject: "", difference, stats: [] };
}

/** Returns false, having changed nothing, if the branch is no longer at its `head`. */
export async function pushForRequest(execution: Execution, checked: Checked, branch: RequestBranch): Promise<boolean> {
  const { context, planId, options, runner } = execution;
  const { remote, name, head } = branch;
  const { commit } = checked;
  if (commit === head) return true;
  const target = namedTarget(name);
  const place = commitContextOf(checked.planned.base);
  if (!options.noVerify)
    await runPrePush(runner, { ...place, at: { ...place.at, target } }, checked, { remote, remoteTip: head });
  await runner.pin(commit);
  runner.release();
  execution.noticeCancel();
  context.emit({ type: "plan:progress", planId, message: `Pushing ${name} to ${remote}` });
  const git = context.repository.git.with({ signal: context.signal });
  return push(git, { remote, ref: target.ref }, { expected: head, commit, forRequest: true });
}
