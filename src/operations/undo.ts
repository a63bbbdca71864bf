import { isDeepStrictEqual } from "node:util";
import { execute } from "../engine/execute.js";
import { makeRequest, makeRequestFor } from "../engine/input/make-request.js";
import { orderInput } from "../engine/input/read-input.js";
import type { PlanRequest } from "../engine/input/request.js";
import { baseAt } from "../engine/repo/base.js";
import { storedChange, tipOf } from "../engine/repo/commits.js";
import type { Context } from "../engine/repo/context.js";
import { targetRules } from "../engine/repo/rules.js";
import { mergeChanges } from "../engine/tree/merge-steps.js";
import { compareTrees, diffstat, emptyTree } from "../git/objects/diff.js";
import { listBranches, namedTarget } from "../git/refs/branches.js";
import { parentOf, planCommits, type PlanCommit } from "../git/refs/history.js";
import { resolveCommit } from "../git/refs/refs.js";
import { chooseTarget, type Target } from "../git/refs/target.js";
import type { EntryChange } from "../model/entry.js";
import { MfcError } from "../model/errors/errors.js";
import type { LandOptions } from "../model/options.js";
import type { ExecutionResult, PlanLog } from "../model/results.js";
import { isIdLike, newestFirst } from "../store/ids.js";
import { plansLandedFromHere } from "../worktrees/own-plans.js";
import { fromTarget } from "../worktrees/targets/rules.js";

/** Lands the reverse of a plan's commit, merged with whatever came after it. */
export async function undo(
  context: Context,
  prefix: string | undefined,
  options: LandOptions,
): Promise<ExecutionResult> {
  const here = await makeRequest(context, options);
  const own = options.branch === undefined ? await plansLandedFromHere(context) : undefined;
  if (own) return undoInWorktree(here, own, prefix);
  const head = await tipOf(context, here.target);
  const found = await (prefix === undefined ? latestStanding(here, head) : commitOf(here, head, prefix));
  if (found) return landReverse(here, found);
  throw nothingLeft(here.target.name);
}

/** A linked worktree's plans are those that landed its work, and those that were applied on its own branch. */
async function undoInWorktree(
  here: PlanRequest,
  landed: Set<string>,
  prefix: string | undefined,
): Promise<ExecutionResult> {
  const { context, options } = here;
  const { plans, repository } = context;
  const current = await chooseTarget(repository, undefined);
  const { local } = await listBranches(context.session);
  const undoOn = (target: Target, find: (request: PlanRequest) => Promise<PlanCommit>): Promise<ExecutionResult> =>
    fromTarget(context, target, async (there) => {
      const request = await makeRequestFor(there, target, options, targetRules(there));
      return landReverse(request, await find(request));
    });
  const targetOfPlan = (log: PlanLog | undefined): Target =>
    log?.branch !== undefined && local.has(log.branch) ? namedTarget(log.branch) : current;
  if (prefix !== undefined) {
    const target = targetOfPlan(await plans.find(prefix).catch(() => undefined));
    return undoOn(target, async (request) => commitOf(request, await tipOf(context, target), prefix));
  }
  const logs = await Promise.all([...landed].map((id) => plans.loadIfSound(id)));
  const targets = new Map([current, ...logs.map(targetOfPlan)].map((target) => [target.ref, target]));
  const found: [Target, PlanCommit][] = [];
  for (const target of targets.values()) {
    const isOwn = async (id: string): Promise<boolean> =>
      target.ref === current.ref ? (await plans.loadIfSound(id))?.branch === current.name : landed.has(id);
    const plan = await latestStanding({ ...here, target }, await tipOf(context, target), isOwn);
    if (plan) found.push([target, plan]);
  }
  const [latest] = found.toSorted(([, a], [, b]) => newestFirst(a.planId, b.planId));
  if (!latest) throw nothingLeft("This worktree");
  return undoOn(latest[0], () => Promise.resolve(latest[1]));
}

function nothingLeft(where: string): MfcError {
  const hint = "`git mfc log` lists the plans; name one to undo it.";
  return new MfcError("NOTHING_TO_UNDO", `${where} has no plan left to undo.`, { hint });
}

async function landReverse(request: PlanRequest, found: PlanCommit): Promise<ExecutionResult> {
  // The reverse is merged with whatever the files hold now, so it rests on nothing that the caller has read.
  const unpinned = { ...request, options: { ...request.options, expectedHashes: undefined } };
  const ordered = await orderInput(unpinned, {
    featureId: `undo ${found.planId}`,
    message: `Revert "${found.subject}"\n\nThis reverts commit ${found.commit}.`,
    files: (await reversalOf(request.context, found)).map(storedChange),
  });
  return execute(request, ordered, { undoes: found.planId });
}

async function reversalOf(context: Context, found: PlanCommit): Promise<EntryChange[]> {
  const { repository } = context;
  const commit = await ownCommit(context, found);
  return (await compareTrees(repository, commit, (await commitBefore(context, commit, found)) ?? emptyTree(repository)))
    .changes;
}

/** The commit that the plan was built on. A plan that kept its source's commits is all of them. */
async function commitBefore({ repository }: Context, commit: string, { count }: PlanCommit): Promise<string | null> {
  let before: string | null = commit;
  for (let left = count; left > 0 && before !== null; left -= 1) before = await parentOf(repository.git, before);
  return before;
}

/** A commit that holds the plan's change and no other. After a squash or an amend, that is the one it first made. */
async function ownCommit(context: Context, found: PlanCommit): Promise<string> {
  const { repository, plans } = context;
  const { commit, planId, isShared } = found;
  const record = await plans.loadIfSound(planId);
  if (record?.commit === commit) return commit;
  const stats = await diffstat(repository, await commitBefore(context, commit, found), commit);
  if (!isShared && isDeepStrictEqual(stats, record?.diffstat ?? stats)) return commit;
  const original = record?.commit === undefined ? null : await resolveCommit(repository.git, record.commit);
  if (original !== null) return original;
  const message = `Plan ${planId} is mixed with other work in ${commit}, and its own commit is gone.`;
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
async function latestStanding(
  request: PlanRequest,
  head: string | null,
  isOwn?: (planId: string) => Promise<boolean>,
): Promise<PlanCommit | undefined> {
  const { context } = request;
  const logged = new Set(context.plans.ids());
  const undone = new Set<string>();
  for await (const found of planCommits(context.repository.git, head)) {
    // An undo that was itself undone no longer counts against its plan.
    if (undone.has(found.planId)) continue;
    if (found.undoes !== undefined) undone.add(found.undoes);
    else if (
      logged.has(found.planId) &&
      (!isOwn || (await isOwn(found.planId))) &&
      !(await isTakenBack(request, head, found))
    )
      return found;
  }
  return undefined;
}

async function commitOf({ context, target }: PlanRequest, head: string | null, prefix: string): Promise<PlanCommit> {
  const search = async (planId: string): Promise<PlanCommit | undefined> => {
    for await (const found of planCommits(context.repository.git, head, planId))
      if (found.planId === planId) return found;
    return undefined;
  };
  // A whole id needs no record: the plan may come from another clone, or be older than the log.
  const direct = isIdLike(prefix) ? await search(prefix) : undefined;
  if (direct) return direct;
  const { planId, commit, status, branch } = await context.plans.find(prefix);
  const found = await search(planId);
  if (found) return found;
  const [why, hint] = commit
    ? [`is not in the history of ${target.name}`, `It landed on ${branch}; name the branch that has it with --branch.`]
    : [`made no commit (it is ${status})`, "There is nothing to take back."];
  throw new MfcError("NOTHING_TO_UNDO", `Plan ${planId} ${why}.`, { hint });
}
