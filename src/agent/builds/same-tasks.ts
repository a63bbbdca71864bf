// A task is recognised by its text, because its id and its line change when the list is edited.
import { getOrCreate } from "../../base/collections.js";
import { isKnownStatus } from "../../formats/tasks/status.js";
import type { Task } from "../../model/task.js";

/** The parts of a task's text that only record progress or a place in the list. */
const BOOKKEEPING =
  /^[^\w\n]*(?:depends on|dependencies)[*_ ]*[:|].*$|\[[ xX~/-]\](?= )|(?<=^Part of )[\d.]+|\(depends on [^()]*\)/gim;
const STATUS = /^[^\w\n]*(?:status|state|done)[*_ ]*[:|][*_` ]*(.*)$/gim;

/** What a task asks for, as text that can be compared. */
function workOf(task: Task): string {
  const { title, action, file, otherFiles, description, requirements, gotchas, codeTemplate, validations } = task;
  const texts = [title, description, ...requirements, ...gotchas].map((text) =>
    text
      .replace(STATUS, (line, value: string) => (isKnownStatus(value) ? "" : line))
      .replace(BOOKKEEPING, "")
      .replace(/\s+/g, " ")
      .trim(),
  );
  const commands = validations.map(({ command, expected }) => [command, expected]);
  return JSON.stringify([texts, action, file, otherFiles, codeTemplate, commands]);
}

export function isSameWork(one: Task, other: Task): boolean {
  return workOf(one) === workOf(other);
}

/** Whether one task could be an edited version of the other. If not, it is another task, even if it has the same id. */
export function isAlike(one: Task, other: Task): boolean {
  return one.title === other.title || (one.file !== undefined && one.file === other.file);
}

/** The ways to tell that two tasks are the same, from the surest to the weakest. */
const MATCH_KEYS: ((task: Task) => unknown)[] = [
  (task) => [workOf(task), task.phase],
  workOf,
  ({ title, file }) => [title, file],
  ({ id }) => id,
];

/** Maps each task of `now` to the task of `before` that it is, or that it was edited from. */
export function pairTasks(before: Task[], now: Task[]): Map<Task, Task> {
  const pairs = new Map<Task, Task>();
  const inOrder = (tasks: Task[]): Task[] => tasks.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0));
  for (const keyOf of MATCH_KEYS) {
    const taken = new Set(pairs.values());
    const groups = new Map<string, { olds: Task[]; news: Task[] }>();
    const groupOf = (task: Task): { olds: Task[]; news: Task[] } =>
      getOrCreate(groups, JSON.stringify(keyOf(task)), () => ({ olds: [], news: [] }));
    for (const task of inOrder(before)) if (!taken.has(task)) groupOf(task).olds.push(task);
    for (const task of inOrder(now)) if (!pairs.has(task)) groupOf(task).news.push(task);
    for (const { olds, news } of groups.values()) {
      // Equal tasks are paired in order. If one of them was added or removed, the unticked ones are paired first.
      if (olds.length !== news.length) for (const list of [olds, news]) list.sort((a, b) => +a.isDone - +b.isDone);
      for (const [index, task] of news.entries()) if (olds[index]) pairs.set(task, olds[index]);
    }
  }
  return pairs;
}
