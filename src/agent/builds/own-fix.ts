// The user may have finished a failed task by hand. The generator must not overwrite that work.
import { listSome, unique } from "../../base/collections.js";
import { isWithin } from "../../base/paths.js";
import { applySource, changesBetween, targetAt, tipOf, type Context } from "../../engine/index.js";
import type { BuildRecord, TaskExecution } from "../../model/build.js";
import { MfcError } from "../../model/errors/errors.js";
import { filesOfTask, type Task } from "../../model/task.js";
import { isRetryable } from "../retry.js";
import { checksOf, generateAttempt, landOrCheck } from "./attempts.js";
import { checkpointsOf } from "./refresh.js";
import type { BuildSession } from "./session.js";
import { branchOf } from "./summary.js";
import { needsCode } from "./templates.js";

/**
 * If the user has committed changes to a failed task's files, returns an attempt that only validates those changes. If
 * no validation can show whether they finish the task, the attempt has a question.
 */
export async function attemptByHand(session: BuildSession, task: Task): Promise<TaskExecution | undefined> {
  const { record } = session;
  const attempts = record.attempts.filter(({ taskId, error }) => taskId === task.id && error?.code !== "INTERRUPTED");
  const { error, targetCommit, base = null } = attempts.at(-1) ?? {};
  if (!needsCode(task) || !error || !isRetryable(error) || targetCommit === undefined) return undefined;
  const files = await session.look(async (context) =>
    changedByUser(context, record, await filesOfWork(context, task, attempts), targetCommit),
  );
  if (files.length === 0) return undefined;
  const question =
    `You have changed ${listSome(files)} since ${task.id} failed, and no validation shows whether that finishes it. ` +
    "If it does, tick the task or take it off the list, and resume. If not, what is left to do?";
  return generateAttempt(session, task, (await failsOn(session, task, base)) ? "user" : { question });
}

/** The files that the task names or, if there are none, those that its attempts changed. */
async function filesOfWork({ plans }: Context, task: Task, attempts: TaskExecution[]): Promise<string[]> {
  if (filesOfTask(task).length > 0) return filesOfTask(task);
  const records = await Promise.all(attempts.flatMap(({ planId }) => (planId ? plans.loadIfSound(planId) : [])));
  return records.flatMap((plan) => plan?.files.map(({ path }) => path) ?? []);
}

/**
 * Those of `files` that have changed on the target after the commit `since`, or that the user has changed on the
 * build's branch.
 */
async function changedByUser(
  context: Context,
  record: BuildRecord,
  files: string[],
  since: string | null,
): Promise<string[]> {
  const isWanted = (path: string): boolean => files.some((file) => isWithin(path, file));
  const between = async (from: string | null, to: string | null): Promise<string[]> =>
    (await changesBetween(context, from, to)).map(({ path }) => path).filter(isWanted);
  const unseen = await between(record.base, (await tipOf(context, record.target)) ?? record.base);
  if (unseen.length > 0)
    throw new MfcError("MERGE_CONFLICT", `The finished tasks could not be moved onto your fix in ${listSome(unseen)}.`);
  const own = (await checkpointsOf(context, record)).filter(({ taskIds }) => taskIds.length === 0);
  return unique([...(await between(since, record.base)), ...own.flatMap((one) => one.files).filter(isWanted)]);
}

/**
 * Whether the task's validations fail on `commit`. One that passed even before the user's commits, as a type check
 * would, cannot show that the task is done.
 */
async function failsOn(session: BuildSession, task: Task, commit: string | null): Promise<boolean> {
  const { record } = session;
  const checks = checksOf(record, task);
  if (checks.length === 0) return false;
  const plan = { featureId: `${record.specId} ${task.id}, before your commits`, phases: [{ files: [] }] };
  const { error } = await session.step(targetAt(commit, branchOf(record).name), { checks, dryRun: true }, (request) =>
    applySource({ ...request, skipsProjectChecks: true }, plan, { land: landOrCheck(checks) }),
  );
  session.signal.throwIfAborted();
  return error?.code === "CHECK_FAILED";
}
