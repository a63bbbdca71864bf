import type { LockTimeout } from "../../git/landing/index-lock.js";
import { discardJournal, restartJournal, type Journal } from "../../git/landing/journal.js";
import { landCommit } from "../../git/landing/land.js";
import { compareTrees } from "../../git/objects/diff.js";
import { branchTarget, readIdleTarget } from "../../git/refs/target.js";
import { remoteHas } from "../../git/remote.js";
import { messageOf, MfcError } from "../../model/errors/errors.js";
import type { RecoveryReport } from "../../model/results.js";
import type { FileLock } from "../../system/lock.js";
import { baseAt } from "../repo/base.js";
import type { Context } from "../repo/context.js";
import { checkoutUpdates } from "../tree/checkout-updates.js";
import { recordRecovery } from "./record.js";

interface Recovery {
  lock: FileLock;
  timeout: LockTimeout;
  report: RecoveryReport;
}

/**
 * Recovers a landing with `--push` that did not reach the local branch. It has landed if the remote has the commit, and
 * the branch then follows.
 */
export async function recoverPush(context: Context, journal: Journal, recovery: Recovery): Promise<void> {
  const { planId, ref, newCommit, remote = "" } = journal;
  const { report } = recovery;
  const git = context.repository.git.with({ signal: context.signal });
  const accepted = await remoteHas(git, { remote, ref }, newCommit).catch((error: unknown) => {
    context.signal?.throwIfAborted();
    const advice = `Run \`git fetch ${remote}\` and look for the commit ${newCommit} before you apply it again.`;
    report.warnings.push(
      `Landing ${planId} was killed while pushing, and may have landed. ${messageOf(error)} ${advice}`,
    );
    return false;
  });
  await recordRecovery(context, planId, accepted ? newCommit : undefined, report);
  if (!accepted) return;
  await restartJournal(context.repository, journal);
  const followed = await follow(context, journal, recovery).catch((error: unknown) => {
    if (error instanceof MfcError && error.code === "RECOVERY_NEEDED") throw error;
    return false;
  });
  if (!followed) report.warnings.push(`Landing ${planId}: ${leftBehind(remote, branchTarget(ref).name)}`);
}

async function follow(context: Context, journal: Journal, { lock, timeout, report }: Recovery): Promise<boolean> {
  const { session, repository } = context;
  const { planId, newCommit: commit, remote = "" } = journal;
  const from = await readIdleTarget(repository, session.settings, branchTarget(journal.ref));
  if (from.head !== journal.oldCommit) return false;
  const { changes } = await compareTrees(repository, from.head, commit);
  const unplanned = { base: baseAt(from), statuses: new Map(), resolved: new Map(), entries: new Map() };
  const updates = await checkoutUpdates(context, unplanned, commit, changes);
  // Pushing again changes nothing, and keeps the remote in the journal in case this is killed too.
  const push = { remote, expected: commit };
  lock.label(planId);
  const outcome = await landCommit(
    session,
    { planId, from, commit, reason: `mfc: recover ${planId}`, objects: [], ...updates, push },
    { lock: lock.fd, timeout, warn: (message) => void report.warnings.push(message) },
  );
  if (outcome.status === "outdated") return false;
  discardJournal(repository, outcome.journal);
  return !outcome.remoteOnly;
}

export function leftBehind(remote: string | undefined, branch: string): string {
  return `${remote} has the commit, but your ${branch} could not follow it. Run \`git pull\` when you are ready.`;
}
