import type { Problem } from "../../model/errors/errors.js";
import { newTask, type Task } from "../../model/task.js";

export type Dialect = "yaml" | "headings" | "table" | "spec-kit" | "kiro" | "json";

/** Some text within one line. Lines and columns count from 0. */
export interface Span {
  line: number;
  column: number;
  text: string;
}

/** A task as it was parsed, before its dependencies are resolved. */
export interface TaskDraft {
  task: Task & { line: number };
  /** The dependencies as they were written. In a sentence, words that are not ids are ignored. */
  declared: { text: string; line: number; isSentence?: boolean }[];
  /** The task's checkboxes and statuses. The first says whether it is done. */
  marks: Span[];
  isParallel: boolean;
  /** These count only if the draft turns out to be a task. */
  problems: Problem[];
  warnings: string[];
}

/** A parent item in a Kiro list. It is ticked when all its members are done. */
export interface Group {
  id: string;
  mark: Span;
  members: TaskDraft[];
}

/** `index` is the task's first line. Every `index` in this folder counts from 0. */
export function newDraft(id: string, title: string, index: number): TaskDraft {
  const task = { ...newTask({ id, title, description: "" }), line: index + 1 };
  return { task, declared: [], marks: [], isParallel: false, problems: [], warnings: [] };
}

export function invalid(at: string, index: number, message: string, hint: string): Problem {
  return { code: "INVALID_TASKS", at, line: index + 1, message, hint };
}

export function warn(draft: TaskDraft, index: number, message: string): void {
  draft.warnings.push(`${draft.task.id} (line ${index + 1}): ${message}`);
}

export function addDescription({ task }: TaskDraft, text: string): void {
  if (text.trim() !== "") task.description += (task.description === "" ? "" : "\n") + text.trim();
}

/** The prefix that the ids of one series share. It is `T-` for `T-015a`, and empty for `2.1`. */
export function seriesOf(id: string): string {
  return /^\D*/.exec(id)?.[0].toUpperCase() ?? "";
}
