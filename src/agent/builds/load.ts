import fs from "node:fs";
import path from "node:path";
import { listSome, unique } from "../../base/collections.js";
import { ancestorsOf } from "../../base/paths.js";
import {
  argumentPath,
  pathValidator,
  repositoryPath,
  tipOf,
  uncommittedAmong,
  type ConfiguredContext,
  type Context,
  type PlanRequest,
} from "../../engine/index.js";
import type { BuildRecord, BuildSettings } from "../../model/build.js";
import { messageOf, MfcError, refusal, systemCode, type Problem } from "../../model/errors/errors.js";
import { nearestWord } from "../../model/errors/validate.js";
import { LIMITS, planTooLarge } from "../../model/limits.js";
import { changesNoFile, filesOfTask, mismatchOf, type Task, type TaskList } from "../../model/task.js";
import { orderTasks } from "../../plan/order/task-order.js";
import { newId } from "../../store/ids.js";
import { chooseGenerator } from "../choose-generator.js";
import { foreignListBranch } from "./own-target.js";
import { holdsTemplate, needsCode, templateProblem } from "./templates.js";

interface LoadedBuild {
  record: BuildRecord;
  /** The reasons why the build cannot start. */
  problems: Problem[];
}

function readList(file: string, shown: string): Buffer {
  try {
    if (fs.statSync(file).size > LIMITS.planBytes) throw refusal([planTooLarge()]);
    return fs.readFileSync(file);
  } catch (error) {
    if (error instanceof MfcError) throw error;
    const cause = systemCode(error) === "ENOENT" ? "there is no such file" : messageOf(error);
    throw new MfcError("INPUT_UNREADABLE", `Cannot read ${shown}: ${cause}.`, {
      hint: "Name a task list in Markdown, or Task Master's tasks.json.",
    });
  }
}

/** The tasks of a list, in the order in which they run. `source` is its text, or an absolute path. */
export async function readTasks({ root }: Context, source: string | Buffer, shown: string): Promise<TaskList> {
  const { readTaskList } = await import("../../formats/tasks/read-tasks.js");
  const list = readTaskList(typeof source === "string" ? readList(source, shown) : source);
  const tidy = (name: string): string => repositoryPath(root, name);
  const tasks = orderTasks(list.tasks).map((task) => ({
    ...task,
    file: task.file && tidy(task.file),
    otherFiles: task.otherFiles.map(tidy),
  }));
  return { ...list, tasks };
}

/** Reads a task list into a new build's record, and finds the problems that can be known before anything runs. */
export async function loadBuild(request: PlanRequest, given: string, settings: BuildSettings): Promise<LoadedBuild> {
  const { context, target } = request;
  const file = path.resolve(context.cwd, given);
  const { tasks: all, ...list } = await readTasks(context, file, given);
  const { only } = settings;
  if (only !== undefined && !all.some((task) => task.id === only)) throw unknownTask(only, all);
  const isDue = (task: Task): boolean => (only === undefined ? !task.isDone : task.id === only);

  const specPath = argumentPath(context, file);
  const record: BuildRecord = {
    id: newId(),
    specId: list.id ?? (path.basename(specPath.replace(/(?:(?:^|\/)tasks)?\.(?:md|json)$/i, "")) || "tasks"),
    specPath,
    title: list.title,
    status: "pending",
    startedAt: new Date().toISOString(),
    completedAt: null,
    currentTaskId: null,
    settings,
    target,
    base: await tipOf(context, target),
    startedIn: context.root,
    hadNoConfig: Object.keys(context.config).length === 0,
    listBranch: await foreignListBranch(request, specPath),
    tasks: all.filter(isDue),
    skipped: all.filter((task) => !isDue(task)),
    attempts: [],
    answers: [],
    warnings: [...list.warnings],
  };
  const unmet = record.skipped.filter((task) => !task.isDone && record.tasks[0]?.dependsOn.includes(task.id));
  if (only !== undefined && unmet.length > 0)
    record.warnings.push(`${only} depends on ${listSome(unmet.map((task) => task.id))}, which is not done.`);
  return { record, problems: await predictProblems(request, record) };
}

export function unknownTask(id: string, tasks: Task[]): MfcError {
  const ids = tasks.map((task) => task.id);
  const near = nearestWord(id, ids);
  const hint = near ? `Did you mean ${near}?` : `The tasks are ${listSome(ids, 20)}.`;
  return new MfcError("UNKNOWN_TASK", `There is no task ${id}.`, { hint });
}

/** The problems with a task's paths. They would stop any change, whatever a generator wrote. */
export async function pathProblems(context: ConfiguredContext, record: BuildRecord, task: Task): Promise<Problem[]> {
  const { id: at, file, otherFiles, line } = task;
  if (changesNoFile(task)) return [];
  const validate = (path: string): Problem[] => pathValidator(context)({ path, operation: "modify" });
  const hint = 'Take that path out of the task, or change "protect" in .mfcrc.';
  // The task's other files may come from a sentence and need not be real paths, so only protection counts for them.
  const problems = [
    ...(file === undefined ? [] : validate(file)),
    ...otherFiles.flatMap(validate).filter(({ code }) => code === "PROTECTED_PATH"),
  ].map((problem) => (problem.code === "PROTECTED_PATH" ? { ...problem, hint } : problem));
  for (const folder of file === undefined || problems.length > 0 ? [] : ancestorsOf(file)) {
    const isInTheWay = (await context.session.objects.at(record.base).entry(folder)) !== null;
    if (!isInTheWay || record.tasks.some((other) => filesOfTask(other).includes(folder))) continue;
    const message = `The path ${file} leads through ${folder}, which is a link, a submodule or a file.`;
    problems.push({ code: "INVALID_PATH", file, message, hint: "Give the file's real path in this repository." });
  }
  return problems.map((problem) => ({ ...problem, at, line }));
}

/**
 * Goes through the tasks as if each did what it says. Adds warnings to the record, and returns the problems that would
 * stop the build.
 */
async function predictProblems({ context, target }: PlanRequest, record: BuildRecord): Promise<Problem[]> {
  const hasGenerator = chooseGenerator(context) !== undefined;
  const exists = new Map<string, boolean>();
  const problems: Problem[] = [];
  for (const task of record.tasks.filter((one) => !changesNoFile(one))) {
    const { id, action, file, line } = task;
    const refuse = (problem: Problem): void => void problems.push({ ...problem, at: id, line });
    const faults = await pathProblems(context, record, task);
    faults.forEach(refuse);
    if (faults.length > 0) continue;
    const isThere =
      file !== undefined && (exists.get(file) ?? (await context.session.objects.at(record.base).exists(file)));
    if (file !== undefined) record.warnings.push(...mismatchOf(task, isThere));
    const isFirst = file !== undefined && !exists.has(file);
    if (file !== undefined) exists.set(file, action !== "DELETE");
    if (hasGenerator || !needsCode(task)) continue;
    const problem = templateProblem(task, isThere && !(isFirst && (await holdsTemplate(context, record.base, task))));
    if (problem) refuse(problem);
  }

  const { autoCommit = true, dirty = context.config.dirty ?? "refuse" } = record.settings;
  const blocked =
    autoCommit && dirty === "refuse" ? await uncommittedAmong(context, target, unique(exists.keys())) : [];
  const hint = "Commit or stash that first, or use --dirty merge or --no-auto-commit.";
  return [
    ...problems,
    ...blocked.map((file): Problem => ({
      code: "UNCOMMITTED_CHANGES",
      file,
      message: `${file} has uncommitted changes, so the build could not land.`,
      hint,
    })),
  ];
}
