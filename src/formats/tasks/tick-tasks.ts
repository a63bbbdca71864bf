import { encodeText } from "../../base/text.js";
import type { TaskDraft } from "./draft.js";
import { findTasks } from "./find-tasks.js";
import { doneMarker, saysDone } from "./status.js";

/** Marks tasks as done, in the list's own style, and changes no other byte. A task with no mark is left alone. */
export function tickTasks(bytes: Buffer, ids: string[]): Buffer {
  const { drafts, groups, source } = findTasks(bytes);
  const wanted = new Set(ids);
  const isWanted = ({ task }: TaskDraft): boolean => wanted.has(task.id);
  const finished = groups.filter(
    ({ members }) => members.some(isWanted) && members.every((member) => isWanted(member) || member.task.isDone),
  );
  const marks = [...drafts.filter(isWanted).flatMap((draft) => draft.marks), ...finished.map(({ mark }) => mark)];
  const finish = doneMarker(drafts.flatMap((draft) => draft.marks.map(({ text }) => text)));

  // In `parts`, lines and their endings alternate.
  const parts = source.text.split(/(\r\n|\r|\n)/);
  const open = new Map(
    marks.filter(({ text }) => !saysDone(text)).map((mark) => [`${mark.line}:${mark.column}`, mark]),
  );
  for (const { line, column, text } of [...open.values()].toSorted((a, b) => b.column - a.column)) {
    const old = parts[2 * line] ?? "";
    if (!old.startsWith(text, column)) continue;
    const [before, after] = [old.slice(0, column), old.slice(column + text.length)];
    const [left, right] = text === "" ? [/[:*]$/.test(before), after.startsWith("#")] : [];
    parts[2 * line] = `${before}${left ? " " : ""}${finish(text)}${right ? " " : ""}${after}`;
  }
  return encodeText({ ...source, text: parts.join("") });
}
