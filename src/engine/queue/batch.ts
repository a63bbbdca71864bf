import { isDirty } from "../../git/checkout/path-status.js";
import { planCommits } from "../../git/refs/history.js";
import { isAncestor } from "../../git/refs/refs.js";
import type { Draft } from "../draft.js";
import type { Execution } from "../execution/execution.js";
import { checksKey } from "../prepare.js";
import { isInJournal } from "../recovery/recover.js";
import { tipOf } from "../repo/commits.js";

/**
 * The key under which the plan may share a batch. The plan that publishes a batch knows only the others' commits, so
 * one that pushes, or that takes in or keeps uncommitted work, lands by itself.
 */
export function batchKeyOf(execution: Execution, draft: Draft | undefined): string | undefined {
  const { context, options } = execution;
  if (!context.config.queue?.batch || !draft?.planned || options.push !== undefined || draft.base.ownWork)
    return undefined;
  return [...draft.planned.statuses.values()].some(isDirty) ? undefined : checksKey(execution, draft);
}

/**
 * For a plan that no longer offers its commit: whether a batch has landed it. Waits for a landing that is under way,
 * even if the plan was interrupted, so that its result and its record are true.
 */
export async function wasCarried(execution: Execution, commit: string): Promise<boolean> {
  const { planId, target, lock, report } = execution;
  const context = { ...execution.context, signal: undefined };
  const git = context.repository.git.with({ detached: true });
  if (isInJournal(context, planId)) await lock.take({ despiteInterruption: true }).finally(() => lock.release());
  const tip = await tipOf(context, target);
  if (tip === null || !(await isAncestor(git, commit, tip))) return false;
  for await (const later of planCommits(git, `${commit}..${tip}`)) {
    const { queue, checks = [] } = (await context.plans.loadIfSound(later.planId)) ?? {};
    if (queue?.batch?.at(-1) !== later.planId || !queue.batch.includes(planId)) continue;
    report.queue.batch = queue.batch;
    report.checks = [...report.checks, ...checks.slice(report.checks.length)];
  }
  return true;
}
