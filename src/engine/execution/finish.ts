import { runPostMerge } from "../../checks/git-hooks.js";
import { discardJournal } from "../../git/landing/journal.js";
import { createCommit } from "../../git/objects/commit.js";
import { freeBranchName } from "../../git/refs/refs.js";
import { messageOf, MfcError, toMfcError } from "../../model/errors/errors.js";
import type { ExecutionResult } from "../../model/results.js";
import { StaleWriteError } from "../../model/stale.js";
import { appendToLedger, ledgerPath } from "../../store/ledger.js";
import { noteOutcome } from "../holds/failed-checks.js";
import type { PlanOutcome } from "../destinations/local-branch.js";
import type { Execution } from "./execution.js";
import { landedHashes } from "./landed-hashes.js";

/**
 * Records how the plan ended, and releases everything that it holds. A failure in here must not change what the result
 * says about the branch.
 */
export async function finish(execution: Execution, ending: PlanOutcome | { error: unknown }): Promise<ExecutionResult> {
  const { context, planId, options, report, claim, runner } = execution;
  let isTidy = true;
  const carefully = async <T>(what: string, action: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      return await action();
    } catch (cause) {
      report.warn(`Could not ${what}: ${messageOf(cause)}`);
      isTidy = false;
      return undefined;
    }
  };

  const error = "error" in ending ? explain(ending.error, context.signal) : undefined;
  const { checked, published, carried, diff }: Partial<PlanOutcome> = "error" in ending ? {} : ending;
  const extras: Partial<ExecutionResult> = diff === undefined ? {} : { diff };
  const result = (): ExecutionResult => ({
    ...(error ? report.failure(error) : report.success(!!(checked ?? carried))),
    ...extras,
  });
  if (error instanceof StaleWriteError) await carefully("write to the ledger", () => logConflicts(execution, error));
  // If git has pruned the tree, the result lists the planned files instead.
  if (error) await report.noteDiscarded().catch(() => {});
  if (error && options.keep) extras.kept = await carefully("keep the worktree", () => keep(execution, error));

  // The journal is kept until the record is saved, so that recovery can still bring the record in line with git.
  await carefully("update the log", async () => {
    await report.save(result(), error);
    if (published) discardJournal(context.repository, published.journal);
  });
  execution.lock.release();
  const landed = published ? checked : carried;
  await carefully("add to the worktree's history", () => noteOutcome(execution, error, result().commit));
  if (landed && options.expectedHashes) {
    extras.hashes = await carefully("hash the new files", () => landedHashes(execution, landed, published));
  }
  await carefully("release the workspace", () => runner.release());
  await carefully("remove its temporary ref", () => runner.unpin());
  await carefully("clean up", () => (isTidy ? claim.finish() : claim.abandon()));
  if (checked && published?.remoteOnly === false)
    await carefully("run the post-merge hook", () => runPostMerge(execution, checked.planned.base));

  const final = result();
  context.emit({ type: `plan:${final.status}`, planId, result: final });
  if (error && (error instanceof StaleWriteError || error.code === "INTERNAL")) throw error;
  return final;
}

/** An interruption promises that nothing changed, so it must not hide a landing that could not be put back. */
function explain(error: unknown, signal: AbortSignal | undefined): MfcError {
  return error instanceof MfcError && error.code === "RECOVERY_NEEDED" ? error : toMfcError(error, signal);
}

function logConflicts({ context, planId }: Execution, error: StaleWriteError): void {
  const { root, repository, config } = context;
  appendToLedger(ledgerPath({ root, stateDir: repository.stateDir, configured: config.ledger }), error.files, planId);
}

async function keep({ context, planId, report, runner }: Execution, error: MfcError): Promise<ExecutionResult["kept"]> {
  if (!report.proposed || error.code === "INTERRUPTED") {
    report.warn("Nothing was kept, because the change was interrupted or could not be applied.");
    return undefined;
  }
  const { base, tree, message } = report.proposed;
  const { git } = context.repository;
  const commit =
    report.proposed.commit ?? (await createCommit(git, { tree, parent: base.parent, message, sign: false }));
  // The same plan can fail, and be kept, more than once.
  const branch = await freeBranchName(git, `mfc/${planId}`);
  return { branch, worktree: await runner.keepAs(branch, base, { head: commit, tree }) };
}
