import type { Journal } from "../git/landing/journal.js";
import { landCommit, type CheckoutUpdates } from "../git/landing/land.js";
import { readIdleTarget } from "../git/refs/target.js";
import { refreshTracking } from "../git/remote.js";
import type { Execution } from "./execution/execution.js";
import type { Checked } from "./prepare.js";
import { leftBehind } from "./recovery/push.js";
import { lockTimeoutOf } from "./repo/lock.js";
import { checkoutUpdates } from "./tree/checkout-updates.js";

/** A landing that is done. Its journal stays until the plan's record says so. */
export interface Published extends CheckoutUpdates {
  journal: Journal;
  /** The remote has the commit, but the local branch could not follow. */
  remoteOnly: boolean;
}

/**
 * Moves the branch, and its checkout, to a checked commit. Takes the repository's lock, and runs no check.
 * Gives `undefined`, having done nothing, if the branch or a planned file has changed since the commit was prepared.
 */
export async function publish(execution: Execution, checked: Checked): Promise<Published | undefined> {
  const { context, planId, target, options, report } = execution;
  const { repository, settings } = context.session;
  const { planned, commit, tree, difference } = checked;
  const { base } = planned;
  const lock = await execution.lock.take();
  const from = await readIdleTarget(repository, settings, target);
  if (from.head !== base.head || from.checkout?.root !== base.checkout?.root) return undefined;

  context.emit({ type: "plan:progress", planId, message: `Landing on ${target.name}` });
  const updates = await checkoutUpdates(context, planned, commit, difference.changes);
  const objects = [commit, tree, ...difference.objects];
  const push = options.push === undefined ? undefined : { remote: options.push, expected: base.remoteTip };
  const outcome = await landCommit(
    context.session,
    { planId, from, commit, reason: `mfc: ${checked.subject}`, objects, ...updates, push },
    { lock: lock.fd, timeout: lockTimeoutOf(context, planId), warn: (message) => report.warn(message) },
  );
  if (outcome.status === "outdated") return undefined;
  // A reftable has one lock for all refs, and the landing held it while the push tried to note its result.
  if (push && settings.usesReftable) await refreshTracking(repository.git, { remote: push.remote, ref: target.ref });
  if (outcome.remoteOnly) report.warn(leftBehind(options.push, target.name));
  return { ...updates, journal: outcome.journal, remoteOnly: outcome.remoteOnly };
}
