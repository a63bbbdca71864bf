import { discardJournal } from "../../git/landing/journal.js";
import { createCommit } from "../../git/objects/commit.js";
import { patchOf } from "../../git/objects/diff.js";
import { freeBranchName, unpinCommit } from "../../git/refs/refs.js";
import { messageOf, MfcError, toMfcError } from "../../model/errors/errors.js";
import type { ExecutionResult } from "../../model/results.js";
import { StaleWriteError } from "../../model/stale.js";
import { appendToLedger, ledgerPath } from "../../store/ledger.js";
import type { Checked } from "../checks/run-checks.js";
import { landedHashes } from "../input/expected-hashes.js";
import type { Run } from "./execution.js";

/** `checked` has landed, unless this is a dry run; it is `undefined` if there was nothing to change. */
export type Ending = { checked: Checked | undefined } | { error: unknown };

/** Records how the plan ended and lets go of everything. No mishap in here may misreport what happened to the branch. */
export async function conclude(run: Run, ending: Ending): Promise<ExecutionResult> {
  const { context, plan, report } = run;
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
  const checked = "checked" in ending ? ending.checked : undefined;
  const extras: Partial<ExecutionResult> = {};
  const result = (): ExecutionResult => ({ ...(error ? report.failure(error) : report.success(!!checked)), ...extras });
  if (error instanceof StaleWriteError) await carefully("write to the ledger", () => logConflicts(run, error));
  if (error && run.options.keep) extras.kept = await carefully("keep the worktree", () => keep(run, error));
  if (checked && run.options.dryRun) {
    extras.diff = await carefully("show the diff", () => patchOf(context.repository, checked.commit));
  }

  // Git is the truth and the log follows it: until the record is safe, the journal stays for recovery to use.
  await carefully("update the plan's record", async () => {
    await run.save(report.record(result(), error));
    if (run.journal) discardJournal(context.repository, run.journal);
  });
  run.unlock();
  if (checked && run.journal && run.options.expectedHashes) {
    extras.hashes = await carefully("hash the new files", () => landedHashes(run, checked));
  }
  await carefully("release the worktree", () => run.workplace.release());
  if (run.isPinned) await carefully("remove the plan's ref", () => unpinCommit(context.repository, plan.id));
  await carefully("clean up", () => (isTidy ? run.claim.finish() : run.claim.abandon()));
  await carefully("run the post-merge hook", () => run.afterLanding?.());

  const final = result();
  context.emit({ type: `plan:${final.status}`, planId: plan.id, result: final });
  if (error && (error instanceof StaleWriteError || error.code === "INTERNAL")) throw error;
  return final;
}

/** An interruption promises that nothing changed, so it must not hide a landing that could not be put back. */
function explain(error: unknown, signal: AbortSignal | undefined): MfcError {
  return error instanceof MfcError && error.code === "RECOVERY_NEEDED" ? error : toMfcError(error, signal);
}

function logConflicts({ context, plan }: Run, error: StaleWriteError): void {
  const { root, repository, config } = context;
  appendToLedger(ledgerPath({ root, stateDir: repository.stateDir, configured: config.ledger }), error.files, plan.id);
}

async function keep(run: Run, error: MfcError): Promise<ExecutionResult["kept"]> {
  const { latest, context, plan, workplace } = run;
  if (!latest || error.code === "INTERRUPTED") {
    run.report.warn("Nothing was kept: the plan did not get as far as a result.");
    return undefined;
  }
  const { site, parent, tree, message } = latest;
  const commit = latest.commit ?? (await createCommit(context.repository.git, { tree, parent, message, sign: false }));
  const worktree = workplace.current ?? (await workplace.fill(site, { head: commit, tree }));
  // The same plan can fail, and be kept, more than once.
  const branch = await freeBranchName(context.repository.git, `mfc/${plan.id}`);
  return { branch, worktree: await worktree.keepAs(branch, commit) };
}
