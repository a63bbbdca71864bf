// A resumed build follows its task list as that is now, and keeps the checkpoints that are still valid.
import { listSome } from "../../base/collections.js";
import {
  changesBetween,
  commitsBetween,
  moveBranch,
  tipOf,
  uncommittedAmong,
  type Context,
} from "../../engine/index.js";
import type { BuildRecord } from "../../model/build.js";
import { MfcError } from "../../model/errors/errors.js";
import { filesOfTask, type Task, type TaskList } from "../../model/task.js";
import { tasksOfMessage } from "./attempts.js";
import { readTasks } from "./load.js";
import { currentList } from "./own-target.js";
import { adoptReplay, replay } from "./replay.js";
import { isAlike, isSameWork, pairTasks } from "./same-tasks.js";
import type { BuildSession } from "./session.js";
import { branchOf, FINAL_ID, hasOpenQuestion, isFinished, lastAttempt } from "./summary.js";

interface Checkpoint {
  commit: string;
  /** Empty for a commit that the user made. */
  taskIds: string[];
  files: string[];
}

export async function checkpointsOf(context: Context, record: BuildRecord): Promise<Checkpoint[]> {
  const tip = await tipOf(context, branchOf(record));
  const checkpoints: Checkpoint[] = [];
  for (const { commit, message } of tip === null ? [] : await commitsBetween(context, record.base, tip)) {
    const changes = await changesBetween(context, checkpoints.at(-1)?.commit ?? record.base, commit);
    checkpoints.push({ commit, taskIds: tasksOfMessage(message), files: changes.map(({ path }) => path) });
  }
  return checkpoints;
}

/** The build's task list as it is now, or `undefined` if it cannot be read. */
async function listOf(context: Context, record: BuildRecord): Promise<TaskList | undefined> {
  const { specPath, target, listBranch = target } = record;
  const source = await currentList(context, record);
  if (typeof source !== "string")
    record.warnings.push(
      source
        ? `${listBranch.name} is not checked out, so ${specPath} was read as it is committed there.`
        : `The ${specPath} of ${listBranch.name} is not on the disk, so the build goes on with the tasks that it had.`,
    );
  return source === undefined
    ? undefined
    : readTasks(context, source, specPath).catch((error: unknown) => {
        if (!(error instanceof MfcError) || error.code !== "INPUT_UNREADABLE") throw error;
        return void record.warnings.push(`${error.message} The build goes on with the tasks that it had.`);
      });
}

/**
 * Gives the list's tasks the ids that the build already has for them, because attempts, answers and checkpoints refer
 * to those ids.
 */
function withKnownIds(record: BuildRecord, tasks: Task[]): Task[] {
  const known = [...record.tasks, ...record.skipped];
  const pairs = pairTasks(known, tasks);
  const isReplaced = known.length > 1 && ![...pairs].some(([task, old]) => isAlike(task, old));
  if (isReplaced && record.tasks.some(({ id }) => isFinished(record, id))) {
    throw new MfcError("BUILD_STATE", `${record.specPath} no longer has any task of build ${record.id}.`, {
      hint: `Put the build's list back and resume, or discard its work with \`git mfc build cancel ${record.id}\`.`,
    });
  }
  const used = new Set([...known.map(({ id }) => id), ...record.attempts.map(({ taskId }) => taskId)]);
  const ids = new Map<string, string>();
  for (const task of tasks) {
    const old = pairs.get(task);
    // If a ticked task shares only its id with an old task, it is another task, and the old one is not done.
    let id = old && (!task.isDone || isAlike(task, old)) ? old.id : undefined;
    for (let count = 1; id === undefined; count += 1) {
      const free = count === 1 ? task.id : `${task.id}~${count}`;
      if (!used.has(free)) used.add((id = free));
    }
    ids.set(task.id, id);
  }
  const renamed = [...ids].flatMap(([listed, id]) =>
    listed === id || id.startsWith("line-") ? [] : `${listed} as ${id}`,
  );
  if (renamed.length > 0)
    record.warnings.push(`Tasks keep their first ids, so this build refers to the list's ${listSome(renamed, 20)}.`);
  const idOf = (id: string): string => ids.get(id) ?? id;
  return tasks.map((task) => ({ ...task, id: idOf(task.id), dependsOn: task.dependsOn.map(idOf) }));
}

/**
 * Updates the record from the task list as it is now. Returns the ids of the tasks whose earlier attempts no longer
 * count.
 */
export async function rereadTasks(context: Context, record: BuildRecord): Promise<string[]> {
  const list = await listOf(context, record);
  if (!list) return [];
  record.warnings.push(...list.warnings);
  const tasks = withKnownIds(record, list.tasks);
  const { only } = record.settings;
  const before = new Map(record.tasks.map((task) => [task.id, task]));
  const checkpoints = await checkpointsOf(context, record);
  const edits: [id: string, what: string][] = [];
  const due: Task[] = [];
  const replacedIds = new Set<string>();
  for (const task of tasks.filter(({ id }) => only === undefined || id === only)) {
    const old = before.get(task.id);
    before.delete(task.id);
    if (!task.isDone || only !== undefined) {
      if (!old) edits.push([task.id, "is new"]);
      else if (!isSameWork(old, task)) edits.push([task.id, "was edited"]);
      if (old && !isAlike(old, task)) replacedIds.add(task.id);
      due.push(task);
    } else if (old) {
      // A tick either records what the build has done, or says that the user has done the task in their own way.
      const built = checkpoints.filter(({ taskIds }) => taskIds.includes(task.id)).flatMap(({ files }) => files);
      const isOwnWork = !isFinished(record, task.id) || (await isChangedByUser(context, record, built));
      if (isOwnWork) edits.push([task.id, "is ticked, so it is left to you"]);
      else due.push({ ...old, line: task.line, dependsOn: task.dependsOn });
      const unseen = isOwnWork ? await uncommittedAmong(context, record.target, filesOfTask(task)) : [];
      if (unseen.length > 0)
        record.warnings.push(`The build does not see your work in ${listSome(unseen)} until you commit it.`);
    }
  }
  edits.push(...Array.from(before.keys(), (id): [string, string] => [id, "is gone"]));
  record.tasks = due;
  record.skipped = tasks.filter(({ id }) => !due.some((task) => task.id === id));
  // An answer about one task does not apply to another task that has taken its id.
  record.answers = record.answers.filter(({ taskId }) => !replacedIds.has(taskId) && !before.has(taskId));
  for (const attempt of record.attempts)
    if (replacedIds.has(attempt.taskId)) attempt.question = attempt.targetCommit = undefined;
  const described = edits.map((edit) => edit.join(" "));
  if (edits.length > 0) record.warnings.push(`The task list has changed: ${listSome(described, 20)}.`);
  return edits.map(([id]) => id);
}

async function isChangedByUser(context: Context, record: BuildRecord, files: string[]): Promise<boolean> {
  const committed = await changesBetween(context, record.base, await tipOf(context, record.target));
  return (
    committed.some(({ path }) => files.includes(path)) ||
    (await uncommittedAmong(context, record.target, files)).length > 0
  );
}

/**
 * Marks the tasks `ids` to run again, with every task that depends on them. That means the tasks that declare a
 * dependency, and those whose later checkpoints changed the same files. Only the record changes.
 */
export async function outdateTasks(context: Context, record: BuildRecord, ids: string[]): Promise<void> {
  const outdated = new Set(ids);
  const checkpoints = ids.length > 0 ? await checkpointsOf(context, record) : [];
  for (const id of outdated) {
    // No other task was built on one that never finished, such as a new task, even if it now comes first.
    if (!isFinished(record, id)) continue;
    for (const task of record.tasks) if (task.dependsOn.includes(id)) outdated.add(task.id);
    for (const [at, { taskIds, files }] of checkpoints.entries()) {
      const later = taskIds.includes(id) ? checkpoints.slice(at + 1) : [];
      for (const other of later.filter((one) => one.files.some((file) => files.includes(file))))
        for (const taskId of other.taskIds) outdated.add(taskId);
    }
  }
  const again = record.tasks
    .map(({ id }) => id)
    .filter((id) => outdated.has(id) && !ids.includes(id) && isFinished(record, id));
  if (again.length > 0)
    record.warnings.push(`Each task that was built on outdated work runs again: ${listSome(again, 20)}.`);
  for (const id of outdated) withdrawQuestion(record, id);
  for (const attempt of record.attempts) if (outdated.has(attempt.taskId)) attempt.isOutdated = true;
}

/** Withdraws a task's open question. The generator will be asked again, so the question needs no answer. */
export function withdrawQuestion(record: BuildRecord, taskId: string): void {
  const last = lastAttempt(record, taskId);
  if (last && hasOpenQuestion(record, taskId)) last.question = undefined;
}

/**
 * Removes the checkpoints of outdated attempts from the build's branch. The record already says which they are, so this
 * can be repeated after a kill.
 */
export async function dropOutdated(session: BuildSession): Promise<void> {
  const { record } = session;
  const isOutdated = (id: string): boolean =>
    record.attempts.some(({ taskId }) => taskId === id) &&
    (id === FINAL_ID
      ? !record.attempts.some((one) => one.taskId === id && one.commit && !one.isOutdated)
      : !lastAttempt(record, id));
  if (!record.attempts.some((attempt) => attempt.isOutdated)) return;
  const checkpoints = await session.look((context) => checkpointsOf(context, record));
  const dropped = checkpoints.filter(({ taskIds }) => taskIds.some(isOutdated)).map(({ commit }) => commit);
  if (dropped.length === 0) return;
  const branch = branchOf(record);
  const { steps, failure } = await replay(session, record.base, { noVerify: true, dropped });
  const tip = steps.at(-1)?.commit ?? record.base;
  if (!failure && (await session.look((context) => moveBranch(context, branch, tip))))
    return adoptReplay(record, steps);
  const cause = failure ? `a commit of your own on it needs them: ${failure.error?.message}` : "it is checked out.";
  throw new MfcError("BUILD_STATE", `Cannot take the outdated checkpoints off ${branch.name}, since ${cause}`, {
    hint: `Switch to ${record.target.name}, and move any commit of your own there. Then resume.`,
  });
}
