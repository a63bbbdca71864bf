// The destination that is a branch of this repository, with its checkout.

import { setTimeout as sleep } from "node:timers/promises";
import type { Journal } from "../../git/landing/journal.js";
import { landCommit, type CheckoutUpdates, type Landing } from "../../git/landing/land.js";
import { objectsSince } from "../../git/refs/history.js";
import { readIdleTarget } from "../../git/refs/target.js";
import { MfcError } from "../../model/errors/errors.js";
import { haveRulesChanged } from "../draft.js";
import type { Execution } from "../execution/execution.js";
import type { Candidate, Checked } from "../prepare.js";
import { leftBehind } from "../recovery/push.js";
import type { Base } from "../repo/base.js";
import { isCommitBeingChecked, lockTimeoutOf } from "../repo/lock.js";
import { checkoutUpdates } from "../tree/checkout-updates.js";

/** A landing that is done. Its journal stays until the plan's record says so. */
export interface Published extends CheckoutUpdates {
  journal: Journal;
  /** The remote has the commit, but the local branch could not follow. */
  remoteOnly: boolean;
}

/** How a plan ended, if it did not fail. */
export interface PlanOutcome {
  /** What it was prepared on in the end. */
  base: Base;
  /** Absent if there was nothing to change. */
  checked?: Checked;
  /** Also absent for a dry run, for a pull request, and for a plan that another plan of its batch has published. */
  published?: Published;
  /** The plan's commit, if another plan of its batch has checked and published it. */
  carried?: Candidate;
  /** For a dry run: the change as a patch. */
  diff?: string;
}

/**
 * Moves the branch, and its checkout, to a checked commit. Takes the repository's lock, and runs no check. Returns
 * `undefined`, having done nothing, if the branch, its rules or a planned file have changed since the commit was
 * prepared.
 */
export async function publish(
  execution: Execution,
  checked: Checked,
  carries?: Landing["carries"],
): Promise<Published | undefined> {
  const { context, planId, lock } = execution;
  const mustWait = (): boolean => isCommitBeingChecked(context, checked.planned.base.checkout);
  for (;;) {
    if (mustWait()) context.emit({ type: "plan:waiting", planId, message: "Waiting for the checks of a `git commit`" });
    while (mustWait()) await sleep(50, undefined, { signal: context.signal });
    try {
      return await publishNow(execution, checked, carries);
    } catch (error) {
      if (!(error instanceof MfcError) || error.code !== "LOCKED" || !mustWait()) throw error;
      lock.release();
    }
  }
}

async function publishNow(
  execution: Execution,
  checked: Checked,
  carries: Landing["carries"],
): Promise<Published | undefined> {
  const { context, planId, target, options, report } = execution;
  const { repository, settings } = context.session;
  const { planned, commit, tree, difference } = checked;
  const { base } = planned;
  const lock = await execution.lock.take();
  execution.noticeCancel();
  const from = await readIdleTarget(repository, settings, target);
  if (from.head !== base.head || from.checkout?.root !== base.checkout?.root) return undefined;
  if (await haveRulesChanged(execution, base)) return undefined;

  context.emit({ type: "plan:progress", planId, message: `Landing on ${target.name}` });
  const updates = await checkoutUpdates(context, planned, commit, difference.changes);
  const isSeries = carries !== undefined || base.parent !== base.commit;
  const objects = isSeries
    ? await objectsSince(repository.git, base.head, commit)
    : [commit, tree, ...difference.objects];
  const push = options.push === undefined ? undefined : { remote: options.push, expected: base.remoteTip };
  const outcome = await landCommit(
    context.session,
    { planId, from, commit, reason: `mfc: ${checked.subject}`, objects, ...updates, push, carries },
    { lock: lock.fd, timeout: lockTimeoutOf(context, planId), warn: (message) => report.warn(message) },
  );
  if (outcome.status === "outdated") return undefined;
  if (outcome.remoteOnly) report.warn(leftBehind(options.push, target.name));
  return { ...updates, journal: outcome.journal, remoteOnly: outcome.remoteOnly };
}
