import type { LockTimeout } from "../../git/landing/index-lock.js";
import { discardJournal, landingFolder, readJournal, type Journal } from "../../git/landing/journal.js";
import { withProvenCheckout } from "../../git/landing/prove-checkout.js";
import { foreignRefLocks } from "../../git/landing/ref-update.js";
import { freeLocksWithoutJournal, settleLanding } from "../../git/landing/settle.js";
import { commitOfPlan } from "../../git/refs/history.js";
import { freeLocksOfKilledWrites } from "../../git/refs/ref-writes.js";
import { resolveCommit, unpinCommit } from "../../git/refs/refs.js";
import { MfcError } from "../../model/errors/errors.js";
import type { RecoveryReport } from "../../model/results.js";
import { Claim } from "../../store/claims.js";
import { setAside } from "../../store/record-store.js";
import { lstat } from "../../system/files.js";
import type { FileLock } from "../../system/lock.js";
import { bestEffort } from "../../system/plain-files.js";
import { workspaceHomes } from "../../workspace/location.js";
import { sweepSlots } from "../../workspace/pool.js";
import { configure, type Context } from "../repo/context.js";
import { lockTimeoutOf, tryRepositoryLock, waitForRepositoryLock } from "../repo/lock.js";
import { recoverPush } from "./push.js";
import { recordRecovery } from "./record.js";

/**
 * Finishes or puts back what killed processes have left. It waits only for children of such a process that are still
 * running.
 */
export async function recover(context: Context): Promise<RecoveryReport> {
  const { repository } = context;
  const report: RecoveryReport = { recovered: [], warnings: [] };
  if (lstat(landingFolder(repository))) {
    const owner = peekJournal(context)?.planId;
    const isOrphan = owner !== undefined && !Claim.isHeld(repository.stateDir, owner);
    const lock = isOrphan ? await waitForRepositoryLock(context, "") : tryRepositoryLock(context);
    if (lock) await settleJournal(context, lock, lockTimeoutOf(context, ""), report).finally(() => lock.release());
  }
  await closeDeadPlans(context, report);
  return report;
}

/** The same, for a plan that has just taken the repository's lock. */
export async function recoverUnderLock(context: Context, lock: FileLock): Promise<RecoveryReport> {
  const report: RecoveryReport = { recovered: [], warnings: [] };
  await settleJournal(context, lock, lockTimeoutOf(context, ""), report);
  await closeDeadPlans(context, report);
  return report;
}

export async function recoverBeforeWriting(context: Context): Promise<void> {
  for (const message of (await recover(context)).warnings) context.emit({ type: "warning", message });
}

/** For a command that only reads: settles what it can without waiting for a lock or a network, and never fails. */
export async function recoverBeforeReading(context: Context): Promise<void> {
  const report: RecoveryReport = { recovered: [], warnings: [] };
  try {
    // An unreadable journal throws here, and so is left for a command whose failure will be seen.
    const isDue = lstat(landingFolder(context.repository)) && readJournal(context.repository)?.remote === undefined;
    const lock = isDue ? tryRepositoryLock(context) : undefined;
    if (lock) await settleJournal(context, lock, { ms: 0 }, report).finally(() => lock.release());
    await closeDeadPlans(context, report);
  } catch {
    report.warnings.push("An interrupted landing has not been finished or put back yet. Run `git mfc recover`.");
  }
  for (const message of report.warnings) context.emit({ type: "warning", message });
}

function peekJournal(context: Context): Journal | undefined {
  return bestEffort(() => readJournal(context.repository));
}

/** Whether a landing that is under way, or was killed, decides how the plan ends. */
export function isInJournal(context: Context, planId: string): boolean {
  const journal = peekJournal(context);
  return journal?.planId === planId || (journal?.carries?.includes(planId) ?? false);
}

async function settleJournal(
  context: Context,
  lock: FileLock,
  timeout: LockTimeout,
  report: RecoveryReport,
): Promise<void> {
  const { repository, session } = context;
  if (!lstat(landingFolder(repository))) return;
  let journal: Journal | undefined;
  try {
    journal = readJournal(repository);
  } catch (error) {
    throw error instanceof MfcError && error.code === "DAMAGED_RECORD" ? await giveUpJournal(context) : error;
  }
  if (journal) {
    await freeLocksOfKilledWrites(repository);
    journal = withProvenCheckout(session, journal);
    const { landed, commit, warnings } = await settleLanding(session, journal, { lock: lock.fd, timeout });
    report.warnings.push(...warnings);
    for (const file of foreignRefLocks(repository, journal)) {
      report.warnings.push(
        `mfc left ${file}, because it may belong to another process. If no git process is running, remove it.`,
      );
    }
    if (!landed && journal.remote !== undefined) await recoverPush(context, journal, { lock, timeout, report });
    else if (!journal.movesSource) await recordRecovery(context, journal.planId, commit, report);
  }
  discardJournal(repository, journal);
}

/**
 * Without the journal, mfc cannot tell how far the landing got. So it touches no file in the checkout, and saves the
 * copies that the landing kept.
 */
async function giveUpJournal({ repository }: Context): Promise<MfcError> {
  await freeLocksWithoutJournal(repository);
  const aside = setAside(repository.stateDir, landingFolder(repository));
  return new MfcError(
    "DAMAGED_RECORD",
    "The journal of an interrupted landing is damaged, so mfc cannot put it back.",
    {
      hint: `Look at \`git status\`: part of a change may be in the checkout. The files it replaced are in ${aside}.`,
    },
  );
}

/** Closes the records of plans that were killed, and removes their refs and worktrees. */
async function closeDeadPlans(context: Context, report: RecoveryReport): Promise<void> {
  const { repository, plans } = context;
  await freeLocksOfKilledWrites(repository);
  for (const planId of Claim.all(repository.stateDir)) {
    const claim = Claim.tryTake(repository.stateDir, planId);
    if (!claim) continue;
    // A plan that is in the journal is recovered from there, under the repository's lock.
    let isClosed = false;
    try {
      if (isInJournal(context, planId)) continue;
      const record = await plans.loadIfSound(planId);
      if (record?.status === "executing") {
        await recordRecovery(context, planId, await landedCommit(context, planId, record.branch), report);
      }
      plans.removePartial(planId);
      await unpinCommit(repository, planId);
      sweepSlots(repository, await knownHomes(context), "crashed");
      isClosed = true;
    } finally {
      if (isClosed) claim.finish();
      else claim.abandon();
    }
  }
}

async function landedCommit(context: Context, planId: string, branch = "HEAD"): Promise<string | undefined> {
  const { git } = context.repository;
  const head = await resolveCommit(git, branch === "HEAD" ? branch : `refs/heads/${branch}`);
  return commitOfPlan(git, head, planId);
}

/** Where worktrees may be. A broken .mfcrc must not stop a clean-up. */
export async function knownHomes(context: Context): Promise<string[]> {
  const usual = workspaceHomes(context.repository, undefined);
  try {
    const directory = (await configure(context)).config.worktree?.directory;
    return directory === undefined ? usual : [...usual, ...workspaceHomes(context.repository, directory)];
  } catch {
    return usual;
  }
}
