import {
  applySource,
  changesBetween,
  landPlan,
  pathValidator,
  storedChange,
  targetAt,
  tipOf,
  uncommittedAmong,
  type LandPlan,
  type PlanRequest,
} from "../../engine/index.js";
import type { BuildRecord } from "../../model/build.js";
import { isRegular } from "../../model/entry.js";
import { MfcError } from "../../model/errors/errors.js";
import type { ApplyOptions } from "../../model/options.js";
import type { FileChange, PlanInput } from "../../model/plan.js";
import type { ExecutionResult } from "../../model/results.js";
import type { Task } from "../../model/task.js";
import { pathFault } from "../../plan/path-rules.js";
import { newId } from "../../store/ids.js";
import { tasksOfMessage } from "./attempts.js";
import { readTasks } from "./load.js";
import { targetTip, replay } from "./replay.js";
import { isAlike, isSameWork, pairTasks } from "./same-tasks.js";
import type { BuildSession } from "./session.js";
import { branchOf } from "./summary.js";

const MOST_SERIES_TRIES = 5;
const MOST_LISTED = 100;

function commitMessageOf({ settings, title, specId, tasks }: BuildRecord): string {
  const lines = tasks.slice(0, MOST_LISTED).map((task) => `- ${task.id}: ${task.title}`.replace(/\s+/g, " "));
  return settings.message ?? `feat: ${title ?? specId}\n\n${lines.join("\n")}`;
}

/** Runs the project's checks on the whole result, and lands it unless it is to stay on the build's branch. */
export async function landBuild(session: BuildSession): Promise<ExecutionResult> {
  const { record } = session;
  const { autoCommit = true, commitPerTask, checks, skipChecks, noVerify, dirty } = record.settings;
  const options: ApplyOptions = { checks, skipChecks, noVerify, dirty, local: true };
  const ids = record.tasks.map((task) => task.id);
  const tip = await session.look((context) => tipOf(context, branchOf(record)));
  await targetTip(session);
  if (autoCommit && commitPerTask && tip !== null && tip !== record.base) return landSeries(session, options);

  const target = autoCommit ? record.target : targetAt(record.base, branchOf(record).name);
  const result = await session.step(target, { ...options, dryRun: !autoCommit }, async (request) => {
    const files = await changesBetween(request.context, record.base, tip);
    const plan = {
      featureId: record.specId,
      message: commitMessageOf(record),
      files: autoCommit ? await withTicks(session, request, files, ids) : files,
    };
    return land(session, request, plan);
  });
  if (autoCommit || result.error) return result;
  await session.step(branchOf(record), { skipChecks: true, noVerify: true }, async (request) => {
    const files = await withTicks(session, request, [], ids);
    if (files.length > 0)
      await applySource(request, { featureId: record.specId, message: "Tick the finished tasks", files });
  });
  return result;
}

/** The plan's id is saved first, so that after a kill the plan's record shows whether the build has landed. */
async function land(
  session: BuildSession,
  request: PlanRequest,
  plan: PlanInput,
  how?: LandPlan,
): Promise<ExecutionResult> {
  const planId = (session.record.planId = newId());
  await session.save();
  return applySource(request, plan, { planId, land: how });
}

/** Lands one commit for each task. If the target moves meanwhile, the commits are made again. */
async function landSeries(session: BuildSession, options: ApplyOptions): Promise<ExecutionResult> {
  const { record } = session;
  for (let tries = 1; ; tries += 1) {
    const from = await targetTip(session);
    const ticked: string[] = [];
    const { steps, failure } = await replay(session, from, {
      noVerify: options.noVerify,
      amend(request, files, message) {
        ticked.push(...tasksOfMessage(message ?? ""));
        return withTicks(session, request, files, message === undefined ? record.tasks.map((task) => task.id) : ticked);
      },
    });
    if (failure) return failure;
    // The last commit is made again, this time with the checks. Landing it lands the earlier commits too.
    const { plan: last, parent = from, commit = from } = steps.findLast((step) => step.commit !== step.parent) ?? {};
    const how: LandPlan = (execution, ordered) =>
      landPlan(execution, async (base) => {
        if (base.commit === from) return { ordered, base: { ...base, parent } };
        throw new MfcError("BRANCH_MOVED", `${base.target.name} has moved since the commits were made.`, {
          hint: "Try again.",
        });
      });
    const result = await session.step(record.target, options, async (request) =>
      land(session, request, { ...last, files: await changesBetween(request.context, from, commit) }, how),
    );
    if (result.error?.code !== "BRANCH_MOVED" || tries === MOST_SERIES_TRIES) return result;
  }
}

/**
 * Looks for the build's tasks `ids` in the list as it is now. `listed` has their ids in the list, and `changed` has the
 * tasks that were removed or edited.
 */
function asListed(record: BuildRecord, tasks: Task[], ids: string[]): { listed: string[]; changed: string[] } {
  const unmatched = new Set(ids);
  const listed: string[] = [];
  for (const [task, built] of pairTasks([...record.tasks, ...record.skipped], tasks)) {
    const isBuilt = task.isDone ? isAlike(task, built) : isSameWork(task, built);
    if (isBuilt && unmatched.delete(built.id)) listed.push(task.id);
  }
  return { listed, changed: [...unmatched] };
}

/** Adds a change to `files` that ticks the tasks `ids`, if the task list is tracked and has no uncommitted changes. */
async function withTicks(
  session: BuildSession,
  { context, target }: PlanRequest,
  files: FileChange[],
  ids: string[],
): Promise<FileChange[]> {
  const { specPath: path, target: destination, settings } = session.record;
  if (pathFault(path) !== undefined || pathValidator(context)({ path, operation: "modify" }).length > 0) return files;
  const { objects } = context.session;
  const own = files.find((file) => file.path === path)?.stored;
  const entry = own ? own.after : await objects.at(await tipOf(context, target)).entry(path);
  if (!entry || !isRegular(entry.mode)) return files;
  try {
    const bytes = await objects.reader.read(entry.id);
    const { listed, changed } = asListed(session.record, (await readTasks(context, bytes, path)).tasks, ids);
    const ticked = (await import("../../formats/tasks/tick-tasks.js")).tickTasks(bytes, listed);
    if (ticked.equals(bytes) && changed.length === 0) return files;
    if (settings.autoCommit !== false && (await uncommittedAmong(context, destination, [path])).length > 0) {
      session.warn(`${path} has uncommitted changes, so its tasks were not ticked.`);
      return files;
    }
    for (const task of changed) session.warn(`${task} was not ticked, since ${path} no longer has it as it was built.`);
    if (ticked.equals(bytes)) return files;
    const [id = ""] = await (await objects.writer()).writeBlobs([ticked]);
    const change = storedChange({ path, before: own ? own.before : entry, after: { ...entry, id } });
    return [...files.filter((file) => file.path !== path), { ...change, reason: "tick the finished tasks" }];
  } catch (error) {
    if (!(error instanceof MfcError) || error.exitCode !== 2) throw error;
    session.warn(`The tasks in ${path} were not ticked: ${error.message}`);
    return files;
  }
}
