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
export interface Draft {
  task: Task & { line: number };
  /** Dependencies as written. In a sentence, words that are not ids are passed over. */
  declared: { text: string; line: number; isSentence?: boolean }[];
  /** Its checkboxes and statuses. The first says whether it is done. */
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
  members: Draft[];
}

/** `index` is that of the task's first line, from 0, as with every `index` here. */
export function newDraft(id: string, title: string, index: number): Draft {
  const task = { ...newTask({ id, title, description: "" }), line: index + 1 };
  return { task, declared: [], marks: [], isParallel: false, problems: [], warnings: [] };
}

export function invalid(at: string, index: number, message: string, hint: string): Problem {
  return { code: "INVALID_TASKS", at, line: index + 1, message, hint };
}

export function warn(draft: Draft, index: number, message: string): void {
  draft.warnings.push(`${draft.task.id} (line ${index + 1}): ${message}`);
}

export function addDescription({ task }: Draft, text: string): void {
  if (text.trim() !== "") task.description += (task.description === "" ? "" : "\n") + text.trim();
}

/** What the ids of one series share: `T-` for `T-015a`, and nothing for `2.1`. */
export function seriesOf(id: string): string {
  return /^\D*/.exec(id)?.[0].toUpperCase() ?? "";
}
