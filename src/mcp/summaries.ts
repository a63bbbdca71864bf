import { stripVTControlCharacters } from "node:util";
import { clip, clipStart } from "../base/text.js";
import type { ChangePlan, ExecutionResult, FileStat, PlanLog, ShownPlan } from "../index.js";
import { filesOf } from "../model/plan.js";
import { firstFew } from "./bounds.js";
import { describeError } from "./failure.js";

const MOST_FILES = 50;
const MOST_CHECKS = 20;
const DIFF_LENGTH = 16_000;
const OUTPUT_LENGTH = { failed: 12_000, passed: 300 };

function nameOf({ path, from }: { path: string; from?: string }): string {
  return clip(from === undefined ? path : `${from} → ${path}`, 300);
}

function describeStat(stat: FileStat): string {
  return `${nameOf(stat)} ${stat.added === null ? "(binary)" : `+${stat.added} -${stat.removed}`}`;
}

function describeChange(file: { operation: string; path: string; from?: string }): string {
  return `${file.operation} ${nameOf(file)}`;
}

function firstMessages(notes: string[] | undefined): unknown[] | undefined {
  return firstFew(notes, 10, (note) => clip(note, 500));
}

function outcomeOf({ error, commit, diffstat, source, pullRequest }: ExecutionResult): string {
  if (pullRequest && error) return "The work passed and was pushed, but its pull request is not up to date.";
  if (pullRequest?.state === "pushed")
    return "Checked and pushed. It has not landed: the user must open a pull request.";
  if (pullRequest) return "Checked and pushed to a pull request. It lands when that is merged.";
  if (error) return error.code === "RECOVERY_NEEDED" ? "Stop, and tell the user." : "Nothing was changed.";
  if (commit) return "Committed, and the files are updated.";
  if (!diffstat?.length) return "The files already hold this, so no commit was made.";
  if (source)
    return "This would be committed, but nothing was changed. To commit it, call land_changes without dryRun.";
  return "This would be committed, but nothing was changed. To commit it, call apply_changes with this planId.";
}

export function summariseResult(result: ExecutionResult): object {
  const { planId, status, dryRun, branch, commit, error, diff } = result;
  return {
    status,
    outcome: outcomeOf(result),
    planId,
    dryRun,
    branch,
    commit,
    pullRequest: result.pullRequest && { ...result.pullRequest, checks: undefined },
    files: firstFew(result.diffstat, MOST_FILES, describeStat),
    checks: firstFew(result.checks, MOST_CHECKS, (check) => `${clip(check.name, 200)}: ${check.status}`),
    warnings: firstMessages(result.warnings),
    error: error && describeError(error),
    diff: diff ? clip(diff, DIFF_LENGTH) : undefined,
  };
}

export function summarisePlan(plan: ChangePlan): object {
  const { valid, errors, warnings } = plan.validationResult;
  return {
    planId: plan.id,
    valid,
    outcome: valid
      ? "Nothing was changed or checked. To commit it, call apply_changes with this planId."
      : "Nothing was changed. Correct the errors and send the whole change again.",
    files: firstFew(filesOf(plan), MOST_FILES, describeChange),
    errors: firstMessages(errors),
    warnings: firstMessages(warnings),
  };
}

export function summariseRow(record: PlanLog): object {
  const { planId, status, createdAt, commit, undoes, dryRun, featureId, planContent } = record;
  return {
    planId,
    status,
    createdAt,
    featureId: clip(featureId, 100),
    subject: planContent.message && clip(planContent.message.split("\n", 1).join(""), 100),
    totalFiles: record.files.length,
    commit,
    undoes,
    dryRun,
    failure: record.error?.code,
  };
}

export function summariseRecord(record: ShownPlan): object {
  const { error, staleFiles, diff } = record;
  // A generator's retries can leave several failed checks. The last one is why the plan failed.
  const lastFailure = record.checks?.findLast(({ status }) => status === "failed" || status === "timed_out");
  return {
    ...summariseRow(record),
    branch: record.branch,
    files: firstFew(record.files, MOST_FILES, describeChange),
    checks: firstFew(record.checks, MOST_CHECKS, (check) => ({
      name: clip(check.name, 200),
      status: check.status,
      exitCode: check.exitCode,
      output:
        clipStart(
          stripVTControlCharacters(check.output),
          check === lastFailure ? OUTPUT_LENGTH.failed : OUTPUT_LENGTH.passed,
        ) || undefined,
    })),
    warnings: firstMessages(record.warnings),
    staleFiles: firstFew(staleFiles, MOST_FILES, (file) => file.file_path),
    error: error && !staleFiles ? describeError(lastFailure ? { ...error, problems: [] } : error) : undefined,
    diff: diff && clip(diff, DIFF_LENGTH),
  };
}
