import {
  applySource,
  checkBase,
  landPlan,
  targetAt,
  tipOf,
  type Context,
  type LandPlan,
  type PlanRequest,
} from "../../engine/index.js";
import type { BuildRecord, TaskExecution } from "../../model/build.js";
import { MfcError, toMfcError, type ErrorReport } from "../../model/errors/errors.js";
import type { MfcEvent } from "../../model/events.js";
import { addUsage, type GenerationContext, type Generator } from "../../model/generation.js";
import type { ExecutionResult } from "../../model/results.js";
import type { Task } from "../../model/task.js";
import { newId } from "../../store/ids.js";
import { generate } from "../generate.js";
import { generatedFiles } from "../generated-files.js";
import type { BuildSession } from "./session.js";
import { branchOf, isFinished, lastAttempt } from "./summary.js";
import { changeWithoutGenerator } from "./templates.js";

const TASK_TRAILER = "Build-Task";
const LONGEST_OUTPUT = 64_000;

type Checks = { run: string; expected: string | undefined }[];

/** The ids of the tasks that a checkpoint's commit message names. */
export function tasksOfMessage(message: string): string[] {
  return message.match(new RegExp(`(?<=^${TASK_TRAILER}: ).+`, "gm")) ?? [];
}

type TaskFacts = Omit<MfcEvent<"task:started">, "type" | "at">;

/** The fields that every `task:` event has. */
export function eventFacts({ title }: Task, { buildId, taskId, attempt }: TaskExecution): TaskFacts {
  return { buildId, taskId, title, attempt };
}

export function endAttempt(attempt: TaskExecution, error?: ErrorReport): void {
  Object.assign(attempt, {
    status: error ? "failed" : "completed",
    completedAt: new Date().toISOString(),
    error,
    errorMessage: error?.message ?? null,
  });
}

export function checksOf({ settings }: BuildRecord, { validations }: Task): Checks {
  return settings.skipValidation ? [] : validations.map(({ command, expected }) => ({ run: command, expected }));
}

/** Lands a plan, and runs the checks even if the plan changes nothing. */
export function landOrCheck(checks: Checks): LandPlan {
  return async (execution, ordered) => {
    const outcome = await landPlan(execution, ordered);
    if (!outcome.checked && !outcome.carried && checks.length > 0) await checkBase(execution, outcome.base, checks);
    return outcome;
  };
}

/**
 * Where an attempt's change comes from. A change by the user is already committed. An attempt with a question has no
 * change.
 */
type ChangeSource = "generator" | "task" | "user" | { question: string };

/** Begins an attempt and gets its change. The attempt is then `pending`, or `failed` with an error or a question. */
export async function generateAttempt(
  session: BuildSession,
  task: Task,
  source: ChangeSource,
  signal = session.signal,
): Promise<TaskExecution> {
  const { record, opened } = session;
  const generator = source === "generator" ? session.generator : undefined;
  const previous = record.attempts.findLast(({ taskId }) => taskId === task.id);
  const attempt: TaskExecution = {
    id: newId(),
    buildId: record.id,
    taskId: task.id,
    attempt: (previous?.attempt ?? 0) + 1,
    status: "running",
    startedAt: new Date().toISOString(),
    completedAt: null,
    generatedCode: null,
    validationOutput: null,
    errorMessage: null,
    targetCommit: record.base,
  };
  record.attempts.push(attempt);
  if (generator || record.tasks.includes(task)) opened.emit({ type: "task:started", ...eventFacts(task, attempt) });
  try {
    await session.save();
    await session.step(branchOf(record), { signal }, async (request) => {
      const { context, target } = request;
      const base = (attempt.base = await tipOf(context, target));
      if (generator)
        await askGenerator({ ...request, target: targetAt(base, target.name) }, generator, record, task, attempt);
      else if (typeof source === "object") attempt.question = source.question;
      else if (source !== "user") attempt.generatedCode = await changeWithoutGenerator(context, base, task);
    });
    if (attempt.question === undefined) attempt.status = "pending";
    else
      Object.assign(attempt, {
        status: "failed",
        completedAt: new Date().toISOString(),
        errorMessage: `The ${generator ? "generator" : "build"} has a question.`,
      });
  } catch (error) {
    endAttempt(attempt, toMfcError(error, signal).report());
  }
  await session.save();
  return attempt;
}

async function askGenerator(
  request: PlanRequest,
  generator: Generator,
  record: BuildRecord,
  task: Task,
  attempt: TaskExecution,
): Promise<void> {
  const own = record.attempts.filter((one) => one.taskId === task.id && !one.isOutdated);
  await generate(request, generator, attempt, {
    task,
    earlierAttempts: own.slice(own.findLastIndex((one) => one.status === "completed") + 1),
    answers: record.answers,
    base: record.base,
    earlierTasks: await finishedWork(request.context, record),
    onUsage: (usage) => void (attempt.usage = addUsage(attempt.usage, usage)),
  });
}

async function finishedWork({ plans }: Context, record: BuildRecord): Promise<GenerationContext["earlierTasks"]> {
  const work: GenerationContext["earlierTasks"] = [];
  for (const { id, title } of record.tasks.filter((one) => isFinished(record, one.id))) {
    const planId = lastAttempt(record, id)?.planId;
    const rows = (planId === undefined ? undefined : await plans.loadIfSound(planId))?.files ?? [];
    work.push({ id, title, files: rows.filter((row) => row.operation !== "delete").map((row) => row.path) });
  }
  return work;
}

/** Applies a pending attempt to the build's branch. Throws if it does not apply, or if the task's validations fail. */
export async function applyAttempt(session: BuildSession, task: Task, attempt: TaskExecution): Promise<void> {
  const { record, opened } = session;
  const checks = checksOf(record, task);
  if (attempt.generatedCode === null && checks.length === 0) return;
  // The id is saved first, so that after a kill the plan's record shows whether the task is finished.
  const planId = newId();
  Object.assign(attempt, { status: "validating", planId });
  await session.save();
  opened.emit({ type: "task:validating", ...eventFacts(task, attempt) });

  const result = await session.step(branchOf(record), { checks, noVerify: true }, async (request) => {
    const { files, base, warnings } = await generatedFiles(request, attempt, task);
    const title = task.title.replace(/\s+/g, " ").trim() || task.id;
    const message = `${title}\n\n${TASK_TRAILER}: ${task.id}`;
    const plan = { featureId: `${record.specId} ${task.id}`, message, base, phases: [{ files }] };
    // Tests may be meant to fail between two tasks, so the project's own checks run only at the end of the build.
    const applied = await applySource({ ...request, skipsProjectChecks: true }, plan, {
      planId,
      land: landOrCheck(checks),
    });
    return { ...applied, warnings: [...warnings, ...(applied.warnings ?? [])] };
  });
  recordResult(session, attempt, result, `${task.id}: `);
  attempt.commit = result.commit;
}

/** Records the output of a plan's checks in the attempt. Throws if the plan failed. */
export function recordResult(
  session: BuildSession,
  attempt: TaskExecution,
  result: ExecutionResult,
  prefix = "",
): void {
  const { checks = [], warnings = [], error } = result;
  const ran = checks.filter((check) => check.status !== "skipped");
  if (ran.length > 0)
    attempt.validationOutput = ran
      .map((check) => `$ ${check.command}\n${check.output}`)
      .join("\n")
      .slice(-LONGEST_OUTPUT);
  if (error) throw new MfcError(error.code, error.message, error);
  for (const warning of warnings) session.warn(prefix + warning);
}
