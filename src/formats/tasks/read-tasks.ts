import { refusal, refuseIfAny, type Problem } from "../../model/errors/errors.js";
import type { Task, TaskList } from "../../model/task.js";
import { linkTasks } from "./dependencies.js";
import { invalid, warn, type TaskDraft } from "./draft.js";
import { fenceProblems } from "./fences.js";
import { findTasks } from "./find-tasks.js";
import { plain, type MarkdownDocument } from "./markdown.js";
import { isKnownStatus } from "./status.js";
import { findStrays } from "./strays.js";
import { readYamlBlock } from "./yaml-block.js";

const NO_TASK_HINT =
  "Write each task as a yaml block with an id, a `### T-001: Title` heading, a table row, or `- [ ] T001 Title`.";

function duplicates(drafts: TaskDraft[]): Problem[] {
  const lines = new Map<string, number>();
  return drafts.flatMap(({ task: { id, line }, problems }) => {
    const first = lines.get(id);
    if (problems.some(({ message }) => message === "has no id")) return [];
    if (first !== undefined)
      return invalid(id, line - 1, `duplicate id: the task on line ${first} has it too`, "Give each task its own id.");
    lines.set(id, line);
    return [];
  });
}

function namesOf({ frontMatter, headings, lines }: MarkdownDocument): Pick<TaskList, "id" | "title"> {
  const entries = new Map(readYamlBlock({ content: frontMatter, line: -1 }, lines).values[0]?.entries);
  const heading = headings.find(({ level }) => level === 1)?.text;
  return { id: entries.get("id")?.text || undefined, title: entries.get("title")?.text || (heading && plain(heading)) };
}

function defaultTitle({ id, action, file, requirements, description }: Task): string {
  if (file !== undefined) return action === undefined ? file : `${action} ${file}`;
  return requirements[0] ?? (description.split("\n")[0] || id);
}

/**
 * Reads a task list in any dialect. No task is ever dropped. If something cannot be repaired, the list is refused with
 * all its problems.
 */
export function readTaskList(bytes: Buffer): TaskList {
  const { dialect, drafts, groups, warnings, markdown } = findTasks(bytes);

  const misplaced = fenceProblems(markdown);
  if (drafts.length === 0) {
    throw refusal(misplaced.length > 0 ? misplaced : [invalid("the task list", 0, "has no task", NO_TASK_HINT)]);
  }
  const strays = findStrays(markdown, drafts);
  const malformed = [
    ...misplaced,
    ...strays.problems,
    ...drafts.flatMap(({ problems }) => problems),
    ...duplicates(drafts),
  ];
  // A fence that ends in the wrong place hides tasks, which would then be reported as unknown.
  const unlinked = misplaced.length > 0 ? [] : linkTasks(drafts, groups, dialect);
  refuseIfAny([...malformed.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0)), ...unlinked]);

  for (const draft of drafts) {
    const [mark] = draft.marks;
    draft.task.title ||= defaultTitle(draft.task);
    if (mark && !isKnownStatus(mark.text)) warn(draft, mark.line, `the status "${mark.text}" counts as not done`);
  }
  const tasks = drafts.map(({ task }) => task);
  return {
    ...namesOf(markdown),
    tasks,
    warnings: [...warnings, ...strays.warnings, ...drafts.flatMap((draft) => draft.warnings)],
  };
}
