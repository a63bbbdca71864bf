import type { Context } from "../../engine/index.js";
import type { Ask, BuildExecution, BuildRecord } from "../../model/build.js";
import { MfcError, refuseIfAny } from "../../model/errors/errors.js";
import { withBuildHint, wrongState } from "./hints.js";
import { pathProblems, unknownTask } from "./load.js";
import { refuseOtherCheckout, rulesOf } from "./own-target.js";
import { outdateTasks, rereadTasks, withdrawQuestion } from "./refresh.js";
import { findBase } from "./replay.js";
import { restoreBranch, runBuild } from "./run-build.js";
import { FINAL_ID, isFinished } from "./summary.js";

/** Continues a build with its task list as that is now. `retriedId` names a task to run once more. */
export async function continueBuild(
  bare: Context,
  record: BuildRecord,
  ask: Ask | undefined,
  retriedId?: string,
): Promise<BuildExecution> {
  refuseOtherCheckout(bare, record);
  const config = await rulesOf(bare, record).catch((error: unknown) => {
    if (!(error instanceof MfcError)) throw error;
    throw new MfcError(error.code, error.message, withBuildHint(record, error.report()));
  });
  const context = { ...bare, config };
  // A warning that still applies is given again.
  record.warnings = [];
  // Records from earlier releases have no `targetCommit`.
  for (const one of record.attempts)
    if (!one.isOutdated && one.targetCommit === undefined) one.targetCommit = record.base;
  await restoreBranch(context, record);
  await findBase(context, record);
  const changed = await rereadTasks(context, record);
  const isTask = retriedId !== undefined && retriedId !== FINAL_ID;
  if (isTask) refuseUnlisted(record, retriedId);
  // A retry uses the generator, even if the user has committed a fix.
  for (const one of record.attempts) if (one.taskId === retriedId) one.targetCommit = undefined;
  await outdateTasks(context, record, isTask ? [retriedId, ...changed] : changed);
  if (retriedId === FINAL_ID) withdrawQuestion(record, retriedId);
  for (const task of record.tasks)
    if (!isFinished(record, task.id)) refuseIfAny(await pathProblems(context, record, task));
  return runBuild(context, record, ask);
}

function refuseUnlisted(record: BuildRecord, taskId: string): void {
  const { id, specPath, tasks, skipped, attempts, settings } = record;
  if (tasks.some((task) => task.id === taskId)) return;
  const resume = `go on without it with \`git mfc build resume ${id}\``;
  const isListed = skipped.some((task) => task.id === taskId);
  if (isListed && settings.only !== undefined)
    throw wrongState(record, `runs only ${settings.only}`, `Run ${taskId} in a new build.`);
  if (isListed)
    throw wrongState(
      record,
      `leaves ${taskId} to you, since it is ticked in ${specPath}`,
      `Untick it and retry, or ${resume}.`,
    );
  if (attempts.some((attempt) => attempt.taskId === taskId))
    throw wrongState(record, `had ${taskId}, but ${specPath} no longer does`, `Put it back, or ${resume}.`);
  throw unknownTask(taskId, tasks);
}
