import { setTimeout as sleep } from "node:timers/promises";
import { unique } from "../../base/collections.js";
import {
  buildStoreOf,
  makeRequest,
  recoverBeforeReading,
  recoverBeforeWriting,
  type Context,
} from "../../engine/index.js";
import type { AnswerOptions, BuildExecution, BuildOptions, BuildRecord, ResumeOptions } from "../../model/build.js";
import { describeProblem, MfcError, refuseIfAny } from "../../model/errors/errors.js";
import type { Page } from "../../model/options.js";
import { continueBuild } from "./continue-build.js";
import { wrongState } from "./hints.js";
import { loadBuild } from "./load.js";
import { reconcile, runBuild, tidyRefs } from "./run-build.js";
import { isAlike, pairTasks } from "./same-tasks.js";
import { hasLanded, questionIdOf, toExecution } from "./summary.js";

/** A process that only reads a build holds its lock for an instant, so a few tries are enough. */
const LOCK_TRIES = 20;
/** A build announces its question just before it releases its lock, and the answer may come at once. */
const LONG_LOCK_TRIES = 200;

/** This lock is held while a new build is saved, so that two builds which start at once see each other. */
const START_LOCK = "starting";

/** How often to try for a build's lock. With "stop it", the holder is asked to stop, and there is no limit. */
type LockTries = number | "stop it";

/** Runs `work` as the only process that may change the build. */
async function withBuildLock<T>(
  context: Context,
  id: string,
  work: () => Promise<T>,
  tries: LockTries = LOCK_TRIES,
): Promise<T> {
  const store = buildStoreOf(context);
  for (let tried = 0; tries === "stop it" || tried < tries; tried += 1) {
    // Ask again on each try, because any other process that gets the lock first withdraws the request.
    if (tries === "stop it") store.requestStop(id, true);
    const lock = store.tryHold(id);
    if (lock) return work().finally(() => lock.removeAndRelease());
    await sleep(25, undefined, { signal: context.signal });
  }
  throw new MfcError("LOCKED", `Another process is running build ${id}.`, {
    hint: `Wait for it, or stop it with \`git mfc build cancel ${id}\`.`,
  });
}

/** Runs `work` on a stored build under its lock, once the record has been made to agree with git. */
async function changeBuild<T>(
  context: Context,
  prefix: string,
  work: (record: BuildRecord) => Promise<T>,
  tries?: LockTries,
): Promise<T> {
  const store = buildStoreOf(context);
  const { id, status } = await store.find(prefix);
  const change = async (): Promise<T> => {
    store.requestStop(id, false);
    await recoverBeforeWriting(context);
    const record = await store.find(id);
    await reconcile(context, record);
    return work(record);
  };
  return withBuildLock(context, id, change, tries ?? (status === "running" ? LOCK_TRIES : LONG_LOCK_TRIES));
}

export async function startBuild(bare: Context, specPath: string, options: BuildOptions): Promise<BuildExecution> {
  const { signal: _signal, ask, dryRun, force, ...settings } = options;
  const request = await makeRequest(bare, { branch: settings.branch });
  const { record, problems } = await loadBuild(request, specPath, settings);
  if (dryRun) {
    const isInvalid = (code: string): boolean => code === "INVALID_PATH" || code === "PROTECTED_PATH";
    refuseIfAny(problems.filter(({ code }) => isInvalid(code)));
    const unwritten = problems.filter(({ code }) => code === "MISSING_CONTENT");
    const others = problems.filter((problem) => !unwritten.includes(problem)).map(describeProblem);
    const lacking =
      unwritten.length > 0 ? [`${unwritten.length} of the tasks need a generator. ${unwritten[0]?.hint}`] : [];
    return { ...toExecution({ ...record, warnings: unique([...record.warnings, ...lacking, ...others]) }), dryRun };
  }
  refuseIfAny(problems);
  const store = buildStoreOf(bare);
  return withBuildLock(bare, record.id, async () => {
    const register = async (): Promise<void> => {
      if (!force) await refuseDuplicate(bare, record);
      await store.save(record.id, Object.assign(record, { status: "running" }));
    };
    await withBuildLock(bare, START_LOCK, register, LONG_LOCK_TRIES);
    return runBuild(request.context, record, ask);
  });
}

/** Two builds of the same tasks would pay for each task twice, and then conflict. */
async function refuseDuplicate(context: Context, { specPath, target, tasks }: BuildRecord): Promise<void> {
  const store = buildStoreOf(context);
  for (const other of await store.withStatus(["running", "paused", "failed"])) {
    const { id } = other;
    if (other.specPath !== specPath || other.target.ref !== target.ref) continue;
    if (![...pairTasks(other.tasks, tasks)].some(([task, old]) => isAlike(task, old))) continue;
    if (other.status === "running" && store.isHeld(id)) {
      throw new MfcError("ALREADY_RUNNING", `Build ${id} is already running ${specPath}.`, {
        hint: `Follow it with \`git mfc build status ${id}\`, or start a second one with --force.`,
      });
    }
    await reconcile(context, other);
    const hasWork = other.attempts.some(({ status }) => status === "completed" || status === "pending");
    if (other.status === "completed" || (other.status === "failed" && !hasWork)) continue;
    throw new MfcError("ALREADY_RUNNING", `Build ${id} of ${specPath} has stopped, and can be resumed.`, {
      hint: `Go on with \`git mfc build resume ${id}\`, discard it with \`git mfc build cancel ${id}\`, or start a second one with --force.`,
    });
  }
}

/** Returns a build's state. If its process has died, the first caller to see that records it and emits an event. */
async function currentState(context: Context, record: BuildRecord): Promise<BuildExecution> {
  const store = buildStoreOf(context);
  const lock = record.status === "running" && store.tryHold(record.id);
  if (!lock) return toExecution(record);
  try {
    // It may have ended since it was read.
    const fresh = await store.find(record.id);
    if (fresh.status !== "running") return toExecution(fresh);
    const isOutcomeKnown = await hasNoPlanInFlight(context, fresh);
    await reconcile(context, fresh);
    const build = toExecution(fresh);
    if (isOutcomeKnown && build.status === "paused") {
      await store.save(build.id, fresh);
      context.emit({ type: "build:paused", buildId: build.id, build });
    }
    return build;
  } finally {
    lock.removeAndRelease();
  }
}

/** A plan that has not been recovered yet may still turn out to have landed. */
async function hasNoPlanInFlight({ plans }: Context, record: BuildRecord): Promise<boolean> {
  const open = record.attempts.filter(({ status }) => status === "running" || status === "validating");
  const records = [record, ...open].flatMap(({ planId }) => (planId === undefined ? [] : plans.loadIfSound(planId)));
  return (await Promise.all(records)).every((plan) => plan?.status !== "executing");
}

/** Newest first. */
export async function listBuilds(context: Context, { limit = Infinity, before }: Page = {}): Promise<BuildExecution[]> {
  await recoverBeforeReading(context);
  const store = buildStoreOf(context);
  const builds: BuildExecution[] = [];
  for (const id of store.ids(before)) {
    if (builds.length >= limit) break;
    const record = await store.loadIfSound(id);
    if (record) builds.push(await currentState(context, record));
  }
  return builds;
}

async function latestId(context: Context, isWanted: (record: BuildRecord) => boolean, what: string): Promise<string> {
  const store = buildStoreOf(context);
  for (const id of store.ids()) {
    const record = await store.loadIfSound(id);
    if (record && isWanted(record)) return id;
  }
  throw new MfcError("UNKNOWN_BUILD", `There is no ${what}.`, { hint: "Start one with `git mfc build TASKS_FILE`." });
}

export async function showBuild(context: Context, prefix: string | undefined): Promise<BuildExecution> {
  await recoverBeforeReading(context);
  const id = prefix ?? (await latestId(context, () => true, "build"));
  return currentState(context, await buildStoreOf(context).find(id));
}

async function saveAndTidy(context: Context, record: BuildRecord): Promise<BuildExecution> {
  await tidyRefs(context, record);
  await buildStoreOf(context).save(record.id, record);
  return toExecution(record);
}

function refuseCancelled(record: BuildRecord): void {
  if (record.status === "cancelled") throw wrongState(record, "was cancelled", "Start it again from its task list.");
}

export async function resumeBuild(
  context: Context,
  prefix: string | undefined,
  { ask }: ResumeOptions,
): Promise<BuildExecution> {
  const isOpen = ({ status }: BuildRecord): boolean => status !== "completed" && status !== "cancelled";
  return changeBuild(context, prefix ?? (await latestId(context, isOpen, "build to resume")), async (record) => {
    refuseCancelled(record);
    return record.status === "completed" ? saveAndTidy(context, record) : continueBuild(context, record, ask);
  });
}

/** Runs one task again, with the tasks that depend on it, and then continues the build. */
export function retryTask(
  context: Context,
  prefix: string,
  taskId: string,
  { ask }: ResumeOptions,
): Promise<BuildExecution> {
  return changeBuild(context, prefix, async (record) => {
    refuseCancelled(record);
    if (hasLanded(record)) {
      const hint = `Run that task in a new build: git mfc build ${record.specPath} --only ${taskId}`;
      throw wrongState(record, "has landed", hint);
    }
    return continueBuild(context, record, ask, taskId);
  });
}

export function answerBuild(
  context: Context,
  prefix: string,
  answer: string,
  { questionId }: AnswerOptions = {},
): Promise<BuildExecution> {
  return changeBuild(context, prefix, async (record) => {
    const { question, currentTaskId } = record;
    if (question === undefined)
      throw wrongState(record, "has no open question", `See \`git mfc build status ${record.id}\`.`);
    if (questionId !== undefined && questionId !== questionIdOf(record)) {
      const hint = `Read it with \`git mfc build status ${record.id}\`, and answer that.`;
      throw wrongState(record, "now asks another question than the one that you answered", hint);
    }
    record.answers.push({ taskId: currentTaskId ?? "", question, answer });
    Object.assign(record, { question: undefined, error: undefined });
    const build = await saveAndTidy(context, record);
    context.emit({ type: "build:answered", buildId: record.id, build });
    return build;
  });
}

/** Discards a build's checkpoints. If any process is running the build, it is stopped first. */
export function cancelBuild(context: Context, prefix: string): Promise<BuildExecution> {
  const cancel = async (record: BuildRecord): Promise<BuildExecution> => {
    if (hasLanded(record)) {
      const hint = `Take it back with \`git mfc undo${record.planId ? ` ${record.planId}` : ""}\`.`;
      throw wrongState(record, "has landed", hint);
    }
    const wasOpen = record.status !== "cancelled";
    Object.assign(record, {
      status: "cancelled",
      question: undefined,
      error: undefined,
      completedAt: new Date().toISOString(),
    });
    const build = await saveAndTidy(context, record);
    if (wasOpen) context.emit({ type: "build:cancelled", buildId: record.id, build });
    return build;
  };
  return changeBuild(context, prefix, cancel, "stop it");
}
