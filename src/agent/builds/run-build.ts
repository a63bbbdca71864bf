import {
  buildStoreOf,
  moveBranch,
  setRef,
  tipOf,
  withContext,
  type ConfiguredContext,
  type Context,
} from "../../engine/index.js";
import type { Ask, BuildExecution, BuildRecord } from "../../model/build.js";
import { MfcError, toMfcError } from "../../model/errors/errors.js";
import { endAttempt } from "./attempts.js";
import { withBuildHint } from "./hints.js";
import { dropOutdated } from "./refresh.js";
import { catchUp, seriesOf } from "./replay.js";
import { BuildSession } from "./session.js";
import { branchOf, hasLanded, toExecution } from "./summary.js";
import { TaskLoop, Unanswered } from "./task-loop.js";

const STOP_POLL_MS = 100;

/** Makes a record agree with git after a kill. A checkpoint or a landing may have happened without being recorded. */
export async function reconcile({ plans }: Context, record: BuildRecord): Promise<void> {
  const landed = async (planId: string | undefined): Promise<{ commit?: string } | undefined> => {
    const plan = planId === undefined ? undefined : await plans.loadIfSound(planId);
    return plan?.status === "completed" ? plan : undefined;
  };
  const interruption = new MfcError("INTERRUPTED", "The build was interrupted.", {
    hint: `Go on with \`git mfc build resume ${record.id}\`.`,
  });
  const landing = await landed(record.planId);
  const tasks = new Set(record.tasks.map((task) => task.id));
  for (const attempt of record.attempts.filter(({ status }) => status === "running" || status === "validating")) {
    const plan = await landed(attempt.planId);
    attempt.commit = plan?.commit;
    if (tasks.has(attempt.taskId) ? plan : landing) endAttempt(attempt);
    else if (attempt.status === "validating" && !plan && attempt.planId !== undefined) attempt.status = "pending";
    else endAttempt(attempt, interruption.report());
  }
  if (record.status === "completed" || record.status === "cancelled") return;
  if (landing)
    Object.assign(record, {
      status: "completed",
      commit: landing.commit,
      currentTaskId: null,
      completedAt: new Date().toISOString(),
      error: undefined,
    });
  else if (record.status === "running" || record.status === "pending")
    Object.assign(record, { status: "paused", error: interruption.report() });
}

/** Removes the refs that a build no longer needs. */
export async function tidyRefs(context: Context, record: BuildRecord): Promise<void> {
  const [series, branch] = [seriesOf(record), branchOf(record)];
  if ((await tipOf(context, series)) !== null) await setRef(context, series, null);
  const isEmpty = record.status !== "paused" && (await tipOf(context, branch)) === record.base;
  const isOver = record.status === "cancelled" || hasLanded(record);
  if ((isEmpty || isOver) && !(await moveBranch(context, branch, null)))
    record.warnings.push(`${branch.name} is checked out, so it was not deleted.`);
}

/** Runs a build until it lands, fails or needs an answer. The caller must hold the build's lock. */
export async function runBuild(
  context: ConfiguredContext,
  record: BuildRecord,
  ask: Ask | undefined,
): Promise<BuildExecution> {
  const store = buildStoreOf(context);
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, ...(context.signal ? [context.signal] : [])]);
  const session = new BuildSession(context, store, record, signal);
  const watch = setInterval(() => store.isStopRequested(record.id) && stop.abort(), STOP_POLL_MS).unref();
  let ending: Partial<BuildRecord> = { status: "completed", currentTaskId: null };
  let bug: MfcError | undefined;
  try {
    Object.assign(record, { status: "running", question: undefined, error: undefined, completedAt: null });
    await session.save();
    context.emit({ type: "build:started", buildId: record.id, build: toExecution(record) });
    await restoreBranch(context, record);
    await dropOutdated(session);
    await catchUp(session);
    await new TaskLoop(session, ask).run();
  } catch (thrown) {
    const error = thrown instanceof Unanswered ? undefined : toMfcError(thrown, signal);
    const status = stop.signal.aborted ? "cancelled" : !error || error.code === "INTERRUPTED" ? "paused" : "failed";
    ending = {
      status,
      ...(error && { error: withBuildHint(record, error.report()) }),
      ...(status === "cancelled" && { question: undefined }),
    };
    if (error?.code === "INTERNAL") bug = error;
  } finally {
    clearInterval(watch);
  }
  Object.assign(record, ending, { completedAt: ending.status === "paused" ? null : new Date().toISOString() });
  await withContext(session.opened, undefined, (fresh) => tidyRefs(fresh, record)).finally(() => session.save());
  const build = toExecution(record);
  context.emit({
    type: `build:${record.status as "completed" | "paused" | "failed" | "cancelled"}`,
    buildId: record.id,
    build,
  });
  if (bug) throw bug;
  return build;
}

/** Creates the build's branch if it does not exist. If someone has deleted it, it starts at the last checkpoint. */
export async function restoreBranch(context: Context, record: BuildRecord): Promise<void> {
  const branch = branchOf(record);
  if ((await tipOf(context, branch)) !== null) return;
  const checkpoints = record.attempts.filter((attempt) => attempt.commit !== undefined);
  const latest =
    checkpoints.toSorted((a, b) => (a.completedAt ?? "").localeCompare(b.completedAt ?? "")).at(-1)?.commit ??
    record.base;
  if (latest !== null) await setRef(context, branch, latest);
}
