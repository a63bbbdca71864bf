import { required, unique } from "../../base/collections.js";
import { filesPointedAt } from "../../formats/file-at-fault.js";
import { isDirty } from "../../git/checkout/path-status.js";
import { compareTrees } from "../../git/objects/diff.js";
import { planCommits } from "../../git/refs/history.js";
import { isAncestor } from "../../git/refs/refs.js";
import type { Ticket, TicketState } from "../../model/queue.js";
import type { Draft } from "../draft.js";
import type { Execution } from "../execution/execution.js";
import { checksKey } from "../prepare.js";
import { isInJournal } from "../recovery/recover.js";
import { tipOf } from "../repo/commits.js";
import { suspectsAmong } from "./rules.js";

/**
 * The key under which the plan may share a batch. The plan that publishes a batch knows only the others' commits, so
 * one that pushes, or that takes in or keeps uncommitted work, lands by itself.
 */
export function batchKeyOf(execution: Execution, draft: Draft | undefined): string | undefined {
  const { context, options } = execution;
  if (context.config.queue?.batch === false || !draft?.planned || options.push !== undefined || draft.base.ownWork)
    return undefined;
  return [...draft.planned.statuses.values()].some(isDirty) ? undefined : checksKey(execution, draft);
}

/**
 * Whether a batch has landed the commit, which must already be off the plan's ticket. It waits for a landing that is
 * under way, even if the plan was interrupted, so that the result and the record are true.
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
    break;
  }
  return true;
}

/** Which plans of a batch the output of its failed check points at. `undefined` stands for the plan that ran the checks. */
export async function suspectsOf(
  { context, report }: Execution,
  members: Ticket[],
  own: TicketState,
): Promise<(Ticket | undefined)[]> {
  const batch = [];
  for (const ticket of [...members, undefined]) {
    const { base = null, commit, isSuspect } = ticket ?? own;
    const { changes } = await compareTrees(context.repository, base, required(commit));
    batch.push({ ticket, isSuspect, files: changes.map((change) => change.path) });
  }
  const output = report.checks.findLast(({ status }) => status === "failed" || status === "timed_out")?.output ?? "";
  const named = filesPointedAt(output, unique(batch.flatMap(({ files }) => files)));
  return suspectsAmong(batch, named).map(({ ticket }) => ticket);
}
