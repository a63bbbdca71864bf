import { unique } from "../../base/collections.js";
import type { Target } from "../../engine/index.js";
import type { BuildExecution, BuildRecord, TaskExecution, TaskSummary } from "../../model/build.js";
import { addUsage, type Usage } from "../../model/generation.js";
import type { Task } from "../../model/task.js";

/** The task id of the last step, which checks the whole result. */
export const FINAL_ID = "(final checks)";

/** The branch that holds a build's checkpoints. */
export function branchOf({ id }: Pick<BuildRecord, "id">): Target {
  return { ref: `refs/heads/mfc/${id}`, name: `mfc/${id}` };
}

export function lastAttempt(record: BuildRecord, taskId: string): TaskExecution | undefined {
  return record.attempts.findLast((attempt) => attempt.taskId === taskId && !attempt.isOutdated);
}

export function hasLanded({ status, settings }: BuildRecord): boolean {
  return status === "completed" && settings.autoCommit !== false;
}

export function isFinished(record: BuildRecord, taskId: string): boolean {
  return lastAttempt(record, taskId)?.status === "completed";
}

/** Whether the task's last attempt has a question that needs an answer. If it was asked twice, it needs two answers. */
export function hasOpenQuestion(record: BuildRecord, taskId: string): boolean {
  const question = lastAttempt(record, taskId)?.question;
  const timesIn = (list: { taskId: string; question?: string }[]): number =>
    list.filter((one) => one.taskId === taskId && one.question === question).length;
  return question !== undefined && timesIn(record.answers) < timesIn(record.attempts);
}

/** Each question comes from an attempt, and has that attempt's id. */
export function questionIdOf({ question, attempts, currentTaskId }: BuildRecord): string | undefined {
  return question === undefined ? undefined : attempts.findLast(({ taskId }) => taskId === currentTaskId)?.id;
}

/** A task that was stopped, or that has asked something, has not failed. */
function statusAfter(attempt: TaskExecution | undefined): TaskSummary["status"] {
  return !attempt || attempt.error?.code === "INTERRUPTED" || attempt.question !== undefined
    ? "pending"
    : attempt.status;
}

function summaryOf(
  { id, title, action, file, dependsOn, validations }: Task,
  status: TaskSummary["status"],
): TaskSummary {
  return { id, title, action, file, dependsOn, validations, status };
}

/** A record as callers see it. */
export function toExecution(record: BuildRecord): BuildExecution {
  const { id, specId, specPath, status, currentTaskId, startedAt, completedAt, question, error, attempts } = record;
  const total = record.tasks.length;
  const completed = record.tasks.filter((task) => isFinished(record, task.id)).length;
  return structuredClone({
    id,
    specId,
    specPath,
    status,
    currentTaskId,
    startedAt,
    completedAt,
    errorMessage: error?.message ?? null,
    error,
    question,
    questionId: questionIdOf(record),
    progress: { completed, total, percentage: total === 0 ? 100 : Math.floor((completed / total) * 100) },
    branch: record.target.name,
    buildBranch: branchOf(record).name,
    isLeftOnBranch: record.settings.autoCommit === false,
    planId: record.planId,
    commit: record.commit,
    tasks: record.tasks.map((task) => summaryOf(task, statusAfter(lastAttempt(record, task.id)))),
    skipped: record.skipped.map((task) => summaryOf(task, "skipped")),
    attempts,
    answers: record.answers,
    usage: attempts.flatMap((attempt) => attempt.usage ?? []).reduce<Usage | undefined>(addUsage, undefined),
    warnings: unique(record.warnings),
  });
}
