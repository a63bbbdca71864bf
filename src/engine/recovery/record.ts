import { MfcError } from "../../model/errors/errors.js";
import type { ExecutionResult, PlanLog, RecoveryReport } from "../../model/results.js";
import type { Context } from "../repo/context.js";

/** Updates a killed plan's record to match git: it landed as `commit`, or it did not land. */
export async function recordRecovery(
  context: Context,
  planId: string,
  commit: string | undefined,
  report: RecoveryReport,
): Promise<void> {
  report.recovered.push(commit ? { planId, status: "completed", commit } : { planId, status: "rolled_back" });
  const record = await context.plans.loadIfSound(planId);
  if (!record || record.status === (commit ? "completed" : "rolled_back")) return;
  const now = new Date().toISOString();
  const error = new MfcError("INTERRUPTED", "mfc was killed before the change landed.", {
    hint:
      record.files.length > 0 && !record.options?.pr
        ? `Apply it again with \`git mfc apply ${planId}\`.`
        : "Run it again.",
  });
  const ending: Partial<PlanLog> = commit
    ? {
        status: "completed",
        commit,
        files: record.files.map((row) => ({ ...row, executed: true, executedAt: now, rolledBack: false })),
        error: undefined,
        failureReason: undefined,
        failedAt: undefined,
        rollbackLog: undefined,
      }
    : {
        status: "rolled_back",
        commit: undefined,
        failureReason: error.message,
        error: error.report(),
        rollbackLog: [],
      };
  await context.plans.save(planId, { ...record, executionCompletedAt: now, ...ending });
  const result: ExecutionResult = {
    planId,
    branch: record.branch,
    phasesCompleted: commit ? record.planContent.phases.length : 0,
    filesChanged: commit ? record.files.map((row) => row.path) : [],
    ...(commit ? { status: "completed", commit } : { status: "rolled_back", error: ending.error }),
  };
  context.emit({ type: `plan:${result.status}`, planId, result });
}
