import { required, unique } from "../../base/collections.js";
import { describeCycle, orderByLinks, type Link } from "../../model/dependency-order.js";
import type { Problem } from "../../model/errors/errors.js";
import { filesOfTask } from "../../model/task.js";
import { resolveDeclared } from "./declared.js";
import type { Dialect, TaskDraft, Group } from "./draft.js";

/** A task, and a task that must run before it. */
type Edge = [TaskDraft, TaskDraft];

/**
 * The most edges for each task between two parallel stages. Above that, the later stage's tasks depend only on its
 * first task.
 */
const MOST_EDGES_PER_TASK = 8;

function fileEdges(drafts: TaskDraft[]): Edge[] {
  const last = new Map<string, TaskDraft>();
  return drafts.flatMap((draft) =>
    filesOfTask(draft.task).flatMap((file): Edge[] => {
      const before = last.get(file);
      last.set(file, draft);
      return before ? [[draft, before]] : [];
    }),
  );
}

/** Each stage depends on the one before. A stage is one task, or a series of [P] tasks within a phase. */
function stageEdges(drafts: TaskDraft[], allowsParallel: boolean): Edge[] {
  const stages: TaskDraft[][] = [];
  for (const [at, draft] of drafts.entries()) {
    const before = drafts[at - 1];
    const joins = allowsParallel && draft.isParallel && before?.isParallel && before.task.phase === draft.task.phase;
    if (joins) stages.at(-1)?.push(draft);
    else stages.push([draft]);
  }
  return stages.flatMap((stage, at) => {
    const before = stages[at - 1] ?? [];
    const isWide = stage.length * before.length > MOST_EDGES_PER_TASK * (stage.length + before.length);
    return stage.flatMap((draft, place) =>
      (isWide && place > 0 ? stage.slice(0, 1) : before).map((other): Edge => [draft, other]),
    );
  });
}

function cycleProblem(cycle: TaskDraft[]): Problem {
  const { id, line } = required(cycle[0]).task;
  const message = `Circular dependency: ${describeCycle(cycle.map(({ task }) => task.id))}`;
  return { code: "CIRCULAR_DEPENDENCY", at: id, line, message, hint: "Remove one of these dependencies." };
}

/** Fills in every `dependsOn`, and returns the problems with the declared dependencies. */
export function linkTasks(drafts: TaskDraft[], groups: Group[], dialect: Dialect): Problem[] {
  const problems: Problem[] = [];
  const declared = resolveDeclared(drafts, groups, problems);
  const indexes = new Map(drafts.map((draft, index) => [draft, index]));
  const byId = new Map(drafts.map(({ task }, index) => [task.id, index]));
  const draftAt = (index: number): TaskDraft => required(drafts[index]);
  const dialectEdges = (list: TaskDraft[]): Edge[] =>
    dialect === "spec-kit" || dialect === "kiro" ? stageEdges(list, dialect === "spec-kit") : [];

  const links = declared.map((ids) => ids.map((id): Link => ({ to: required(byId.get(id)), weakness: 0 })));
  for (const [rank, edges] of [fileEdges(drafts), dialectEdges(drafts)].entries()) {
    for (const [draft, before] of edges) {
      links[required(indexes.get(draft))]?.push({ to: required(indexes.get(before)), weakness: rank + 1 });
    }
  }
  const { order, cycles } = orderByLinks(links);

  // The implied edges are now worked out again in an order that respects the declared ones, so that they form no cycle.
  // They are also added among the unfinished tasks alone, so that two tasks stay in order when one between them is
  // done.
  const ordered = order.map(draftAt);
  const open = ordered.filter(({ task }) => !task.isDone);
  for (const [index, { task }] of drafts.entries()) task.dependsOn = required(declared[index]);
  for (const list of [ordered, open]) {
    for (const [{ task }, before] of [...fileEdges(list), ...dialectEdges(list)]) task.dependsOn.push(before.task.id);
  }
  for (const { task } of drafts) task.dependsOn = unique(task.dependsOn);
  return [...problems, ...cycles.map((cycle) => cycleProblem(cycle.map(draftAt)))];
}
