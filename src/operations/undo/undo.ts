import { execute } from "../../engine/execute.js";
import { makeRequest, makeRequestFor } from "../../engine/input/make-request.js";
import { orderInput } from "../../engine/input/read-input.js";
import type { PlanRequest } from "../../engine/input/request.js";
import { storedChange, tipOf } from "../../engine/repo/commits.js";
import type { Context } from "../../engine/repo/context.js";
import { targetRules } from "../../engine/repo/rules.js";
import { listBranches, namedTarget } from "../../git/refs/branches.js";
import type { PlanCommit } from "../../git/refs/history.js";
import { chooseTarget, type Target } from "../../git/refs/target.js";
import type { ExecutionResult, PlanLog } from "../../model/results.js";
import type { UndoOptions } from "../../model/work-options.js";
import { newestFirst } from "../../store/ids.js";
import { noteOf } from "../../worktrees/notes.js";
import { plansLandedFromHere } from "../../worktrees/own-plans.js";
import { fromTarget } from "../../worktrees/targets/rules.js";
import { commitOf, latestUndoable, nothingLeft, reversalOf } from "./plan-commits.js";
import { undoSeveral } from "./several.js";

/** Lands the reverse of a plan's commit, merged with whatever came after it. */
export async function undo(
  context: Context,
  ids: string[],
  { worktree, session, ...options }: UndoOptions,
): Promise<ExecutionResult> {
  if (ids.length > 1 || (worktree ?? session) !== undefined)
    return undoSeveral(context, { ids, worktree, session }, options);
  const [prefix] = ids;
  const here = await makeRequest(context, options);
  const own = options.branch === undefined ? await plansLandedFromHere(context) : undefined;
  if (own) return undoInWorktree(here, own, prefix);
  const head = await tipOf(context, here.target);
  const found = await (prefix === undefined ? latestUndoable(here, head) : commitOf(here, head, prefix));
  if (found) return landReverse(here, found);
  throw nothingLeft(here.target.name);
}

/** In a linked worktree, the default is the latest plan that landed its work or was applied on its own branch. */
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
    const isOwn = async (id: string): Promise<boolean> => {
      if (target.ref !== current.ref) return landed.has(id);
      // A stacked worktree lands on this branch too, but its work is not this worktree's to undo.
      if (!landed.has(id) && noteOf(repository, id)) return false;
      return (await plans.loadIfSound(id))?.branch === current.name;
    };
    const plan = await latestUndoable({ ...here, target }, await tipOf(context, target), isOwn);
    if (plan) found.push([target, plan]);
  }
  const [latest] = found.toSorted(([, a], [, b]) => newestFirst(a.planId, b.planId));
  if (!latest) throw nothingLeft("This worktree");
  return undoOn(latest[0], () => Promise.resolve(latest[1]));
}

async function landReverse(request: PlanRequest, found: PlanCommit): Promise<ExecutionResult> {
  // The reverse is merged with the files as they are now, so the hashes of what the caller has read do not apply.
  const unpinned = { ...request, options: { ...request.options, expectedHashes: undefined } };
  const ordered = await orderInput(unpinned, {
    featureId: `undo ${found.planId}`,
    message: `Revert "${found.subject}"\n\nThis reverts commit ${found.commit}.`,
    files: (await reversalOf(request.context, found)).map(storedChange),
  });
  return execute(request, ordered, { undoes: found.planId });
}
