import type { DecodedText } from "../../base/text.js";
import { readUnicode } from "../unicode.js";
import { readCheckboxTasks } from "./checkbox-tasks.js";
import { seriesOf, type Dialect, type TaskDraft, type Group } from "./draft.js";
import { hasTaskFields } from "./heading-tasks.js";
import { readJsonTasks } from "./json-tasks.js";
import { parseMarkdown, type MarkdownDocument } from "./markdown.js";
import { saysDone } from "./status.js";
import { merge, readStructuredTasks } from "./structured-tasks.js";

interface Found {
  dialect: Dialect;
  drafts: TaskDraft[];
  groups: Group[];
  warnings: string[];
}

/**
 * Chooses the dialect. One that names actions or files wins over checkboxes, because such lists often have plain
 * checklists too.
 */
function choose(markdown: MarkdownDocument): Found {
  const structured = readStructuredTasks(markdown);
  const boxes = readCheckboxTasks(markdown);
  const ids = new Set(structured.drafts.map(({ task }) => task.id));
  const series = new Set([...ids].map(seriesOf));
  const strays = boxes.dialect === "unnumbered" ? [] : boxes.drafts.filter(({ task }) => !ids.has(task.id));
  const specKit = strays.filter(
    ({ task }) => /^T\d/.test(task.id) || (seriesOf(task.id) && series.has(seriesOf(task.id))),
  );
  const hasActions = structured.dialect === "yaml" || structured.drafts.some(({ task }) => task.action !== undefined);
  const isSure = hasActions || (structured.drafts.some(hasTaskFields) && specKit.length === 0);
  const areBoxesTasks = strays.length > 0 || (boxes.dialect !== "unnumbered" && structured.dialect === "table");
  // In a plain checklist, a heading such as "E2E Tests" only looks like a task.
  const start = structured.drafts[0]?.task.line ?? 0;
  const isChecklist =
    structured.dialect === "headings" && boxes.drafts.filter(({ task }) => task.line < start).length > ids.size;
  if (isSure || (ids.size > 0 && !areBoxesTasks && !isChecklist)) {
    const warnings = specKit.map(
      ({ task }) => `${task.id} (line ${task.line}): not read as a task, as this list's tasks are not checkboxes`,
    );
    // A list may tick its tasks in one place, and describe them in another.
    const byId = new Map(boxes.drafts.map((draft) => [draft.task.id, draft]));
    for (const draft of boxes.dialect === "spec-kit" ? structured.drafts : []) {
      const box = byId.get(draft.task.id);
      if (box) merge(draft, { ...box, warnings: [] });
    }
    return { ...structured, groups: [], warnings };
  }
  if (boxes.dialect !== "unnumbered") return { ...boxes, dialect: boxes.dialect, warnings: [] };
  return { ...boxes, dialect: "kiro", warnings: ["The checkboxes have no ids, so each is named after its line."] };
}

/**
 * Finds the tasks of a list as they are written, with their positions. Problems in a task are collected, not thrown.
 */
export function findTasks(bytes: Buffer): Found & { source: DecodedText; markdown: MarkdownDocument } {
  const source = readUnicode(bytes, { code: "INVALID_TASKS", name: "the task list" });
  const json = readJsonTasks(source.text);
  let markdown = parseMarkdown(json ? [] : source.text.split(/\r\n|\r|\n/));
  let found: Found = json ? { ...json, dialect: "json", groups: [] } : choose(markdown);
  const [wrapper, ...others] = [...markdown.fences.values()];
  if (
    found.drafts.length === 0 &&
    wrapper?.isClosed &&
    others.length === 0 &&
    /^(?:|md|markdown)$/.test(wrapper.language)
  ) {
    markdown = parseMarkdown(markdown.lines.map((line, at) => (at > wrapper.line && at < wrapper.end - 1 ? line : "")));
    found = choose(markdown);
  }
  for (const { task, marks } of found.drafts) task.isDone ||= saysDone(marks[0]?.text ?? "");
  return { ...found, source, markdown };
}
